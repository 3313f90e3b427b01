#include "experiments/runner/results.hpp"

#include <cmath>

#include "experiments/methods.hpp"
#include "support/messages.hpp"
#include "support/tasks.hpp"

namespace tanml::apps::experiments {
namespace {

TEST_CASE("a run that diverges is counted and shown") {
  const Method wild = as_method("wild", {test::small_learner(meta::make_maml({.alpha = 1e30}))});
  const Draw tasks{.training = test::sine_tasks(4, 4, 4), .test = test::sine_tasks(4, 4, 4)};
  const Outcome diverged = attempt_method(wild, tasks, {.iterations = 5});
  CHECK(!diverged.score);

  Results results{.experiment = {.tables = {{"1", "Table", {{"setting"}}, {{wild, {0.5}}}}}}};
  results.cells[{"setting", "wild"}].runs = {{.score = 1}, diverged, {.score = 3}};
  // Student's t for one degree of freedom is 12.71.
  CHECK_CONTAINS(results.text(), "2.00 ± 12.71, 1 diverged (0.5)");
  CHECK_CONTAINS(results.method(), "The paper's figure is in brackets.");
  CHECK_CONTAINS(results.json(), "\"diverged\": 1");
}

TEST_CASE("the interval of a single run's accuracy is over its test tasks") {
  const auto label = [](std::size_t number) { return meta::one_hot(std::vector{number}, 2); };
  Draw tasks;
  for (const std::size_t number : {0, 0, 0, 1}) tasks.test.push_back({.query = {label(0), label(number)}});
  const Predict first_class = [&](std::span<const meta::Task> asked) {
    return std::vector<meta::Prediction>(asked.size(), {.mean = label(0)});
  };
  const Method method{"first class", [&](const Trial&) { return Fitted{first_class}; }};
  Outcome outcome = attempt_method(method, tasks, {.metric = Metric::accuracy});
  outcome.seconds = 42;

  Results results{.experiment = {.tables = {{.settings = {{"setting"}}, .rows = {{method}}, .timed = true}}}};
  results.cells[{"setting", "first class"}].runs = {outcome};
  // The standard error is 25, and Student's t for three degrees of freedom is 3.182.
  CHECK(results.rows(results.experiment.tables[0])[1] == TextRow{"first class", "75.0 ± 79.6", "42"});
  CHECK(results.method().find("paper") == std::string::npos);
}

TEST_CASE("ordering by clusters makes each a block and puts an outlier last") {
  const std::vector<double> places{0, 50, 5, 0.2, 5.1, 0.1, 5.3};
  std::vector<double> similarity;
  for (const double a : places) {
    for (const double b : places) similarity.push_back(-std::abs(a - b));
  }
  const std::vector<std::size_t> order = report::cluster_order(similarity, places.size());
  for (const std::size_t i : {0, 1, 3, 4}) CHECK(std::abs(places[order[i]] - places[order[i + 1]]) < 1);
  CHECK(order.back() == 1);
}

}  // namespace
}  // namespace tanml::apps::experiments
