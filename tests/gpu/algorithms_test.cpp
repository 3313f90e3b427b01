// Training and prediction, which know nothing of the device.
#include "devices.hpp"
#include "reference/meta_cases.hpp"
#include "support/tasks.hpp"
#include "tanml/autodiff/check.hpp"
#include "tanml/meta/adapter.hpp"
#include "tanml/meta/model.hpp"
#include "tanml/meta/trainer.hpp"

using namespace tanml;
using autodiff::Device;
using autodiff::Precision;
using test::OpenDevice;

namespace {

void check_reference_cases(const OpenDevice& open) { test::check_meta_cases(open({}), Precision::float64); }

void check_training(const OpenDevice& open) {
  const std::vector<meta::Task> tasks = test::sine_tasks(20, 3, 4);
  const Device device = open({});
  for (const meta::AlgorithmPtr& algorithm : test::all_algorithms()) {
    const auto train_and_predict = [&](const Device& on) {
      const meta::Learner learner{.predictor = meta::make_mlp({.widths = {1, 8, 1}}), .algorithm = algorithm};
      meta::Trainer trainer(learner, tasks, {}, {.device = on});
      trainer.step(12);
      return meta::Adapter(learner, trainer.parameters(), on)
          .predict(tasks[0].support, tasks[0].query.x)
          .mean;
    };
    CHECK(autodiff::relative_error(train_and_predict(device), train_and_predict(autodiff::cpu_device())) <=
          1e-3);
  }
}

void check_default_recipe(const OpenDevice& open) {
  std::vector<meta::NamedPoints> tasks;
  for (const meta::Task& task : test::sine_tasks(8, 4, 4))
    tasks.push_back({std::to_string(tasks.size()), task.support});
  const meta::Table table({.task = "task", .targets = {"y"}, .features = {"x"}}, tasks);
  const auto error_on = [&](const Device& device) {
    const meta::RunOptions run{.device = device};
    return meta::Model::train(table, {.iterations = 2}, run)
        .evaluate(table, {}, run)
        .front()
        .overall.model.rmse;
  };
  CHECK(error_on(open({})) == doctest::Approx(error_on(autodiff::cpu_device())).epsilon(1e-2).scale(0));
}

}  // namespace

TEST_ON_BOTH("the reference cases pass in float64", Cubins::no, check_reference_cases)
TEST_ON_BOTH("each algorithm trains and predicts as it does on the CPU", Cubins::yes, check_training)
TEST_ON_BOTH("the default recipe trains and predicts as it does on the CPU", Cubins::no, check_default_recipe)

TEST_CASE("the reference cases pass in float32 by the paths for large shapes (on a GPU)" *
          doctest::test_suite("gpu")) {
  test::on_gpu([](const OpenDevice& open) {
    test::check_meta_cases(open(test::everything_large()), Precision::float32);
  });
}
