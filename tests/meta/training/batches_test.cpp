#include <array>
#include <barrier>
#include <thread>

#include "support/messages.hpp"
#include "support/tasks.hpp"
#include "tanml/autodiff/check.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tanml/meta/trainer.hpp"

namespace tanml::meta {
namespace {

using autodiff::Precision;

/// Every task at every iteration: on this rank, every so-manyth.
TrainOptions full_batch(const std::vector<Task>& tasks, const Ranks& ranks = {}) {
  Batches batches{.draw = [tasks](std::size_t /*iteration*/, std::size_t slot) { return tasks[slot]; },
                  .landmark = [](std::size_t /*iteration*/, std::size_t slot) { return slot; }};
  for (std::size_t i = ranks.rank; i < tasks.size(); i += ranks.count)
    batches.slots.push_back({i, 1, tasks[i].support.size(), tasks[i].query.size()});
  return {.iterations = 20,
          .batches = batches,
          .ranks = ranks,
          .device = autodiff::cpu_device({.threads = 1}),
          .precision = Precision::float64};
}

void check_close(const Parameters& actual, const Parameters& expected) {
  REQUIRE(actual.size() == expected.size());
  for (const auto& [name, value] : expected)
    CHECK(autodiff::relative_error(actual.at(name), value, 1) < 1e-9);
}

TEST_CASE("with every task a landmark and a full batch the objective and gradient are the exact method's") {
  const std::vector<Task> tasks = test::sine_tasks(37, 2, 9);
  std::vector<AlgorithmPtr> algorithms = test::all_algorithms();
  algorithms.push_back(make_tanml({.regularizer = Regularizer::l2, .per_layer = false}));
  algorithms.push_back(make_normalised_tanml({.most_references = 37}));
  for (const AlgorithmPtr& algorithm : algorithms) {
    Trainer exact(test::small_learner(algorithm), tasks, {}, {.precision = Precision::float64});
    Trainer batched(test::small_learner(algorithm), tasks, {}, full_batch(tasks));
    exact.step(3);  // Ψ may start at 0.
    batched.set_parameters(exact.parameters());
    CHECK(batched.objective() == doctest::Approx(exact.objective()).epsilon(1e-9));
    check_close(batched.gradient(), exact.gradient());
  }
}

/// Every task has a penalty, and a training task a second one that needs its own row.
class Penalised final : public Algorithm {
 public:
  Adapted adapt(const Episode& episode) const override {
    const Layers& theta = episode.theta0();
    Var penalty = episode.support_loss(theta) + sum(square(theta[0]));
    if (episode.training()) penalty += square(episode.own_row(slice(theta[1], 0, 0, 5)));
    return {.theta = theta, .penalty = penalty};
  }
};

/// Its only penalty is one that every task has.
class PulledToSupport final : public Algorithm {
 public:
  Adapted adapt(const Episode& episode) const override {
    return {.theta = episode.theta0(), .penalty = episode.support_loss(episode.theta0())};
  }
};

TEST_CASE("a penalty counts once for a task of a batch, as for a fixed one, with landmarks or without") {
  const std::vector<Task> tasks = test::sine_tasks(5, 2, 9);
  const auto compare = [&](const AlgorithmPtr& algorithm, std::size_t landmarks) {
    Trainer exact(test::small_learner(algorithm), tasks, {}, {.precision = Precision::float64});
    Trainer batched(test::small_learner(algorithm), std::span(tasks).first(landmarks), {}, full_batch(tasks));
    CHECK(batched.objective() == doctest::Approx(exact.objective()).epsilon(1e-9));
    check_close(batched.gradient(), exact.gradient());
  };
  compare(std::make_shared<Penalised>(), 5);
  compare(std::make_shared<PulledToSupport>(), 0);
  compare(std::make_shared<PulledToSupport>(), 2);
  compare(make_reptile({.steps = 2}), 0);
}

TEST_CASE("three ranks train the model that one does") {
  constexpr std::size_t count = 3;
  const std::vector<Task> tasks = test::sine_tasks(20, 2, 5);
  const Learner learner = test::small_learner(make_tanml({.kernel = kernels::gaussian_kernel(0.5)}));
  const auto train = [&](const Ranks& ranks) {
    TrainOptions options = full_batch(tasks, ranks);
    options.splits = Splits::random;
    return Trainer(learner, std::span(tasks).first(6), {}, options).train();
  };

  std::array<std::vector<double>, count> shares;
  std::array<Parameters, count> results;
  std::barrier all_there(count);
  const auto be_rank = [&](std::size_t rank) {
    results[rank] = train({rank, count, [&](std::span<double> values) {
                             shares[rank].assign(values.begin(), values.end());
                             all_there.arrive_and_wait();
                             for (std::size_t i = 0; i < values.size(); ++i)
                               values[i] = shares[0][i] + shares[1][i] + shares[2][i];
                             all_there.arrive_and_wait();
                           }});
  };
  { const std::array threads{std::jthread(be_rank, 0), std::jthread(be_rank, 1), std::jthread(be_rank, 2)}; }
  check_close(results[0], train({}));
  CHECK(results[2] == results[0]);
}

TEST_CASE("training moves only what is marked movable and keeps fixed references") {
  const std::vector<Task> tasks = test::sine_tasks(8, 4, 4);
  const Learner learner = test::small_learner(make_tanml());
  TrainOptions options = full_batch(tasks);
  const Parameters start = Trainer(learner, tasks, {}, options).parameters();
  for (const auto& [name, value] : start) {
    if (name.starts_with("reference")) options.references[name] = value;
  }
  options.movable["psi.2"] = Tensor::full(start.at("psi.2").shape(), 0);
  options.movable["psi.2"].values<double>()[8] = 1;
  const Parameters end = Trainer(learner, std::vector<Task>(8), {}, options).train();
  CHECK(end.at("reference.1") == start.at("reference.1"));
  for (std::size_t i = 0; i < 12; ++i) CHECK((end.at("psi.2")[i] != start.at("psi.2")[i]) == (i == 8));
}

TEST_CASE("batches that cannot work are refused") {
  const std::vector<Task> tasks = test::sine_tasks(4, 4, 4);
  TrainOptions options = full_batch(tasks);
  CHECK_FAILS(Trainer(test::small_learner(make_tanml()), {}, {}, options),
              "needs training tasks as landmarks");
  options.batches->slots[2].query_rows = 3;
  CHECK_FAILS(Trainer(test::small_learner(make_maml()), {}, {}, options),
              "slot 2 has 4 support and 4 query points, but there is room for 4 and 3");
  CHECK_FAILS(Trainer(test::small_learner(make_maml()), tasks, {}, {.ranks = {.count = 2}}), "need batches");
}

TEST_CASE("a large batch that several threads draw gives the bits of one that is drawn in turn") {
  const std::vector<Task> tasks = test::sine_tasks(1500, 3, 3);
  const auto train = [&](bool thread_safe, std::size_t faulty) {
    Batches batches{.draw =
                        [&](std::size_t iteration, std::size_t slot) {
                          if (slot >= faulty) throw Error("slot " + std::to_string(slot));
                          return tasks[(iteration + slot) % tasks.size()];
                        },
                    .thread_safe = thread_safe};
    for (std::size_t slot = 0; slot < 1100; ++slot)
      batches.slots.push_back({.number = slot, .support_rows = 3, .query_rows = 3});
    return Trainer(test::small_learner(make_maml()), {}, {},
                   {.iterations = 3, .batches = batches, .device = autodiff::cpu_device({.threads = 2})})
        .train();
  };
  CHECK((train(true, SIZE_MAX) == train(false, SIZE_MAX)));
  CHECK_FAILS(train(true, 500), "slot 500");
}

}  // namespace
}  // namespace tanml::meta
