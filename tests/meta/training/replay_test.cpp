#include <doctest/doctest.h>

#include "allocations.hpp"
#include "support/tasks.hpp"
#include "tanml/meta/adapter.hpp"
#include "tanml/meta/trainer.hpp"

using namespace tanml;
using namespace tanml::meta;

TEST_CASE("a replayed iteration allocates nothing") {
  for (const AlgorithmPtr& algorithm : test::all_algorithms()) {
    Trainer trainer(test::small_learner(algorithm), test::sine_tasks(100, 3, 9), {},
                    {.device = autodiff::cpu_device({.threads = 2})});
    const std::size_t before = test::allocations();
    trainer.plan().run(10);
    CHECK(before > 0);
    CHECK(test::allocations() == before);
  }
}

TEST_CASE("60,000 iterations allocate no more than 10") {
  const auto allocations_of = [](std::size_t iterations) {
    Trainer trainer({make_mlp({.widths = {1, 1}}), make_maml()}, test::sine_tasks(2, 2, 2), {}, {});
    const std::size_t before = test::allocations();
    trainer.step(iterations);
    return test::allocations() - before;
  };
  CHECK(allocations_of(60'000) == allocations_of(10));
}

TEST_CASE("an adapter compiles nothing for a task like one that it has seen") {
  const Learner learner = test::small_learner(make_tanml());
  Adapter adapter(learner, Trainer(learner, test::sine_tasks(5, 4, 4), {}, {}).parameters());
  const Task first = test::sine_tasks(1, 24, 24)[0];
  const Task second = test::sine_tasks(1, 19, 19)[0];
  adapter.predict(first.support, first.query.x);
  const std::size_t before = test::allocations();
  adapter.predict(second.support, second.query.x);
  CHECK(test::allocations() - before < 100);
}
