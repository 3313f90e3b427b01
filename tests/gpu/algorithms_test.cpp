// Training and prediction, which know nothing of the device.
#include "devices.hpp"
#include "reference/meta_cases.hpp"
#include "support/tasks.hpp"
#include "tanml/autodiff/check.hpp"
#include "tanml/meta/adapter.hpp"
#include "tanml/meta/images.hpp"
#include "tanml/meta/model.hpp"
#include "tanml/meta/trainer.hpp"

using namespace tanml;
using autodiff::Device;
using autodiff::Precision;
using test::OpenDevice;

namespace {

void check_reference_cases(const OpenDevice& open) { test::check_meta_cases(open({}), Precision::float64); }

double error_against_cpu(const meta::Learner& learner, const std::vector<meta::Task>& tasks,
                         const Device& device) {
  const auto train_and_predict = [&](const Device& on) {
    meta::Trainer trainer(learner, tasks, {}, {.device = on});
    trainer.step(12);
    return meta::Adapter(learner, trainer.parameters(), on).predict(tasks[0].support, tasks[0].query.x).mean;
  };
  return autodiff::relative_error(train_and_predict(device), train_and_predict(autodiff::cpu_device()));
}

meta::Learner one_layer(const meta::AlgorithmPtr& algorithm) {
  return {.predictor = meta::make_mlp({.widths = {1, 8, 1}}), .algorithm = algorithm};
}

void check_training(const OpenDevice& open) {
  const Device device = open({}, {.specialise_after = 4});
  for (const meta::AlgorithmPtr& algorithm : test::all_algorithms())
    CHECK(error_against_cpu(one_layer(algorithm), test::sine_tasks(20, 4, 4), device) <= 1e-3);
}

void check_unequal_tasks(const OpenDevice& open) {
  std::vector<meta::AlgorithmPtr> algorithms = test::all_algorithms();
  algorithms.insert(algorithms.end(), {meta::make_multi_step_meta_sgd(2), meta::make_reptile(),
                                       meta::make_anil(), meta::make_imaml(), meta::make_normalised_tanml()});
  const Device device = open({});
  for (const meta::AlgorithmPtr& algorithm : algorithms)
    CHECK(error_against_cpu(one_layer(algorithm), test::sine_tasks(36, 1, 6), device) <= 1e-3);
}

void check_default_recipe(const OpenDevice& open) {
  const meta::Table table = test::sine_table(10, 4, 12);
  const auto error_on = [&](const Device& device) {
    const meta::RunOptions run{.device = device};
    return meta::Model::train(table, {.iterations = 2}, run)
        .evaluate(table, {}, run)
        .front()
        .overall.model.rmse;
  };
  CHECK(error_on(open({})) == doctest::Approx(error_on(autodiff::cpu_device())).epsilon(1e-2).scale(0));
}

/// Enough rows for the history's batch to grow twice.
void check_many_predictions(const OpenDevice& open) {
  const meta::Model model = meta::Model::train(test::sine_table(20, 4, 12), {.iterations = 20});
  const meta::Table table = test::sine_table(200, 8, 16);
  const auto error_on = [&](const Device& device) {
    return model.evaluate(table, {}, {.device = device}).front().overall.model.rmse;
  };
  CHECK(error_on(open({})) == doctest::Approx(error_on(autodiff::cpu_device())).epsilon(1e-5).scale(0));
}

void check_images(const OpenDevice& open) {
  autodiff::Random random(1);
  std::vector<meta::ImageClass> classes;
  for (const char* name : {"a", "b", "c"})
    classes.push_back({name, random.uniform_tensor({3, 8, 8, 1}, 0, 1)});
  // Fewer tasks than multiprocessors, whose larger instructions then spread.
  const Device device = open({.task_work = 256});
  using Kind = meta::AlgorithmKind;
  for (const std::optional<Kind>& algorithm : {std::optional<Kind>(), {Kind::protonet}, {Kind::maml}}) {
    meta::Settings settings{.algorithm = algorithm, .hidden = {{4, 4}}, .iterations = 2};
    settings.batch = settings.ways = 2;
    settings.image_size = 8;
    const auto chances_on = [&](const Device& on) {
      return meta::ImageModel::train(classes, settings, {.device = on})
          .predict(std::span(classes).first(2), classes[2].images, {.device = on});
    };
    CHECK(autodiff::relative_error(chances_on(device), chances_on(autodiff::cpu_device())) <= 1e-2);
  }
}

}  // namespace

TEST_ON_BOTH("the reference cases pass in float64", Cubins::no, check_reference_cases)
TEST_ON_BOTH("each algorithm trains and predicts as it does on the CPU", Cubins::yes, check_training)
TEST_ON_BOTH("each algorithm does so on tasks of unequal size", Cubins::no, check_unequal_tasks)
TEST_ON_BOTH("a model from the CPU predicts many rows alike", Cubins::no, check_many_predictions)
TEST_ON_BOTH("image models train and predict as they do on the CPU", Cubins::no, check_images)
TEST_ON_BOTH("the default recipe trains and predicts as it does on the CPU", Cubins::no, check_default_recipe)

TEST_CASE("the reference cases pass in float32 by the paths for large shapes (on a GPU)" *
          doctest::test_suite("gpu")) {
  test::on_gpu([](const OpenDevice& open) {
    test::check_meta_cases(open(test::everything_large()), Precision::float32);
  });
}
