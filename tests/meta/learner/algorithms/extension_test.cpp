// What a user can supply from outside the library.
#include <doctest/doctest.h>

#include <cmath>

#include "support/devices.hpp"
#include "support/messages.hpp"
#include "support/tasks.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tanml/meta/adapter.hpp"
#include "tanml/meta/trainer.hpp"

using namespace tanml;
using namespace tanml::meta;

namespace {

/// f(x, θ) = θx, from θ = 1.
class Slope final : public Predictor {
 public:
  std::size_t inputs() const override { return 1; }
  std::size_t outputs() const override { return 1; }
  std::vector<Tensor> initial_layers(Random& /*random*/) const override { return {Tensor({1}, {1})}; }
  Var predict(const Layers& theta, const Var& x) const override { return x * theta[0]; }
};

/// θ = shift + θ0, whatever the task.
class Shift final : public Algorithm {
 public:
  Parameters initial_parameters(const Setup& /*setup*/, Random& /*random*/) const override {
    return {{"shift", Tensor({1}, {2})}};
  }
  Adapted adapt(const Episode& episode) const override {
    return {.theta = {episode.theta0()[0] + episode.parameters().at("shift")}};
  }
};

/// 1 for equal descriptors, and otherwise 0.
class Match final : public kernels::Kernel {
 public:
  Var matrix(const kernels::Comparison& descriptors, const std::vector<Var>& /*parameters*/) const override {
    return equal(squared_distances(descriptors.batch, descriptors.reference), 0);
  }
};

Points point(double x, double y) { return {Tensor({1, 1}, {x}), Tensor({1}, {y})}; }

}  // namespace

TEST_CASE("the meta-gradient of a quadratic is 0.64, and 0.8 without the Hessian") {
  const std::vector<Task> tasks{{.support = point(1, 0), .query = point(std::sqrt(0.5), 0)}};
  for (const auto& device : test::cpu_devices()) {
    for (const bool hessian_free : {false, true}) {
      const Learner learner{std::make_shared<Slope>(),
                            make_maml({.alpha = 0.1, .hessian_free = hessian_free})};
      Trainer trainer(learner, tasks, {}, {.device = device});
      CHECK(trainer.gradient().at("theta0.0").item() == doctest::Approx(hessian_free ? 0.8 : 0.64));
    }
  }
}

TEST_CASE("a user's predictor, algorithm and loss work together") {
  const auto absolute_error = [](const Var& predictions, const Var& targets) {
    return sum(abs(predictions - targets), 1);
  };
  const std::vector<Task> tasks{{.query = point(2, 1)}, {.query = point(1, 0)}};
  Trainer trainer({std::make_shared<Slope>(), std::make_shared<Shift>(), absolute_error}, tasks, {}, {});
  CHECK(trainer.objective() == 5 + 3);
  CHECK(trainer.gradient().at("shift").item() == 2 + 1);
}

TEST_CASE("a user's kernel and descriptor choose the training task to copy") {
  const auto support_loss = [](const Episode& episode) {
    return std::vector<Var>{episode.support_loss(episode.theta0())};
  };
  const Learner learner{std::make_shared<Slope>(),
                        make_tanml({.kernel = std::make_shared<Match>(), .descriptor = support_loss})};
  const std::vector<Task> tasks{{point(1, 2), point(1, 2)}, {point(1, 4), point(1, 4)}};
  Trainer trainer(learner, tasks, {}, {.initial = {{"psi.0", Tensor({2, 1}, {10, 20})}}});
  Adapter adapter(learner, trainer.parameters());
  CHECK(adapter.describe(point(1, 4)).at(0).item() == 9);
  CHECK(adapter.predict(point(1, 4), Tensor({1, 1}, {3})).mean.item() == 60);
}

TEST_CASE("a layer that is a matrix comes back whole, for one task or for several") {
  class Matrix final : public Predictor {
    std::size_t inputs() const override { return 1; }
    std::size_t outputs() const override { return 1; }
    std::vector<Tensor> initial_layers(Random& /*random*/) const override {
      return {Tensor::full({2, 3}, 0)};
    }
    Var predict(const Layers& theta, const Var& x) const override { return x * sum(theta[0]); }
  };
  Adapter adapter({std::make_shared<Matrix>(), make_maml({.alpha = 0.5})},
                  {{"theta0.0", Tensor::full({2, 3}, 0)}});
  CHECK(adapter.adapt(point(1, 4)).at(0) == Tensor::full({2, 3}, 4, autodiff::Precision::float32));
  CHECK(adapter.adapt_all(std::vector<Task>{{point(1, 4), {}}, {point(1, 7), {}}}).at(0)(1, 1, 2) == 7);
}

TEST_CASE("a loss of the wrong shape is refused, with both shapes") {
  const auto column = [](const Var& predictions, const Var& targets) {
    return square(predictions - targets);
  };
  const Learner learner{std::make_shared<Slope>(), make_maml(), column};
  CHECK_FAILS(Trainer(learner, test::sine_tasks(2, 3, 3), {}, {}),
              "the loss has shape (3, 1), but must have (3)");
}
