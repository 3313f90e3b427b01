#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "support/messages.hpp"
#include "support/tasks.hpp"
#include "tanml/autodiff/ops.hpp"
#include "training/optimiser.hpp"
#include "training/tasks/fresh_splits.hpp"

namespace tanml::meta {
namespace {

using doctest::Approx;

struct DrawnRows {
  std::vector<double> support;
  std::vector<double> query;
};

/// The rows, counted from 1, that 100 iterations draw from a task of so many, which has some padding.
std::vector<DrawnRows> draws(std::size_t rows, Splits splits) {
  Tensor numbers = Tensor::full({rows + 3, 1}, 0);
  std::iota(numbers.values<double>().begin(), numbers.values<double>().end(), 1);
  autodiff::Store store;
  store.set("iteration", Tensor::full({}, 0));
  const autodiff::Tape tape;
  const Var x = tape.constant(numbers);
  const Var iteration = tape.input("iteration", {});
  const auto [support, query] =
      detail::draw_split({x, x, flatten(x) <= static_cast<double>(rows)}, Reduction::sum,
                         {.splits = splits, .iteration = iteration});
  autodiff::Plan plan = store.compile({{"support", flatten(support.x) * support.weights},
                                       {"query", flatten(query.y) * query.weights},
                                       {"iteration", iteration + 1}});
  const auto read = [&](const char* name) {
    const Tensor values = store.get(name);
    std::vector<double> taken(values.values<float>().begin(), values.values<float>().end());
    std::erase(taken, 0);
    return taken;
  };
  std::vector<DrawnRows> all(100);
  for (DrawnRows& drawn : all) {
    plan.run();
    drawn = {read("support"), read("query")};
  }
  return all;
}

TEST_CASE("a fresh split takes no row twice and no padding and keeps the order if asked") {
  for (const Splits splits : {Splits::random, Splits::ordered}) {
    for (const std::size_t rows : {1, 2, 3, 10, 47, 60, 400}) {
      CAPTURE(rows);
      std::set<double> seen;
      std::size_t in_order = 0;
      for (const auto& [support, query] : draws(rows, splits)) {
        std::vector<double> both = support;
        both.insert(both.end(), query.begin(), query.end());
        const auto used = static_cast<double>(std::min<std::size_t>(rows, 48));
        CHECK(!query.empty());
        CHECK(std::abs(static_cast<double>(support.size()) - used / 2) <= 0.2 * used + 0.5);
        CHECK(std::set(both.begin(), both.end()).size() == both.size());
        in_order += std::is_sorted(both.begin(), both.end()) ? 1 : 0;
        seen.insert(both.begin(), both.end());
      }
      CHECK(*seen.rbegin() <= static_cast<double>(rows));
      CHECK(seen.size() * 10 >= rows * 9);
      CHECK((in_order == 100) == (splits == Splits::ordered || rows == 1));
    }
  }
}

TEST_CASE("Adam clips the norm over all parameters and follows the cosine") {
  // With no memory and ε = 1, a step is g / (|g| + 1).
  const detail::Optimiser adam({.adam = {.learning_rate = 1,
                                         .beta1 = 0,
                                         .beta2 = 0,
                                         .epsilon = 1,
                                         .schedule = Schedule::cosine,
                                         .clip_norm = 5}},
                               {{"a", {}}, {"b", {}}});
  autodiff::Store store;
  for (const auto& [name, shape] : adam.state()) store.set(name, Tensor::full(shape, 0));
  const Var zero = autodiff::Tape().constant(Tensor::full({}, 0));
  store.compile(adam.step({{"a", zero}, {"b", zero}}, {{"a", zero + 30}, {"b", zero - 40}}, zero + 1.0 / 3))
      .run();
  CHECK(store.get("a").item() == Approx(-0.75 * 3 / 4));
  CHECK(store.get("b").item() == Approx(0.75 * 4 / 5));
}

TEST_CASE("normalised TANML leaves a training task out of its own regression") {
  // Two tasks, y = 1 and y = 5 at x = 1, under f(x) = θx. Each can only take the other's ψ.
  const auto task = [](double y) {
    return Task{{Tensor({1, 1}, {1}), Tensor({1}, {y})}, {Tensor({1, 1}, {1}), Tensor({1}, {y})}};
  };
  const Learner learner{.predictor = make_mlp({.widths = {1, 1}, .bias = false}),
                        .algorithm = make_normalised_tanml()};
  Trainer trainer(learner, std::vector{task(1), task(5)}, {},
                  {.initial = {{"theta0.0", Tensor({1}, {1})}, {"psi.0", Tensor({2, 1}, {2, 3})}}});
  CHECK(trainer.objective() == Approx(std::pow(1 + 3 - 1, 2) + std::pow(1 + 2 - 5, 2)));
}

TEST_CASE("a final step after no adaptation is MAML") {
  const std::vector<Task> tasks = test::sine_tasks(4, 3, 3);
  const auto objective = [&](const AlgorithmPtr& algorithm) {
    return Trainer(test::small_learner(algorithm), tasks, {}, {}).objective();
  };
  CHECK(objective(with_final_step(make_maml({.steps = 0}))) ==
        Approx(objective(make_maml({.alpha = std::exp(-5)}))));
}

TEST_CASE("a run with fresh splits and a schedule and shrinkage resumes to the same bits") {
  Learner learner = test::small_learner(make_normalised_tanml());
  learner.head = BayesianHead{};
  const std::vector<Task> tasks = test::sine_tasks(5, 2, 6);
  const TrainOptions options{.iterations = 12,
                             .adam = {.schedule = Schedule::cosine, .clip_norm = 1},
                             .splits = Splits::random,
                             .uncertain = {"theta0"}};
  Trainer first(learner, tasks, {}, options);
  first.step(5);
  Trainer second(learner, tasks, {}, options);
  second.restore(first.checkpoint());
  CHECK(second.train() == first.train());
}

}  // namespace
}  // namespace tanml::meta
