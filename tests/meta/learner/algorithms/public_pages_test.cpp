// Reptile, ANIL, iMAML and ProtoNet, and the parts of Episode and Algorithm that they rest on.
#include "support/messages.hpp"
#include "support/tasks.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tanml/meta/adapter.hpp"
#include "tanml/meta/trainer.hpp"

namespace tanml::meta {
namespace {

constexpr auto exactly = autodiff::Precision::float64;

/// y = θx, with no bias.
PredictorPtr through_origin(std::size_t inputs = 1) {
  return make_mlp({.widths = {inputs, 1}, .bias = false});
}

Points points_at(std::vector<double> x, std::vector<double> y) {
  const autodiff::Shape column{x.size(), 1};
  return {Tensor(column, std::move(x)), Tensor(column, std::move(y))};
}

/// Predicts the mean of the support's targets, and is trained to bring θ0 to the sum of the query's.
class SupportMean final : public Algorithm {
 public:
  Adapted adapt(const Episode& episode) const override { return {.theta = episode.theta0()}; }
  Var predict(const Episode& episode, const Layers& /*theta*/, const Var& x) const override {
    const PointVars& support = episode.support();
    return 0 * x + sum(flatten(support.y) * support.mask()) / sum(support.mask());
  }
  Var objective(const Episode& /*episode*/, const Layers& theta, const Query& query) const override {
    return sum(square(theta[0] - sum(flatten(query.points.y) * query.points.mask())));
  }
};

TEST_CASE("an algorithm sees the support without its padding, and validation ignores its own objective") {
  const Learner learner{through_origin(), std::make_shared<SupportMean>()};
  const std::vector<Task> tasks{{points_at({1, 1, 1}, {1, 2, 6}), points_at({1, 1}, {4, 6})}};
  Trainer trainer(learner, tasks, tasks, {.iterations = 1, .initial = {{"theta0.0", Tensor({1}, {7})}}});
  CHECK(trainer.objective() == 9);
  std::optional<double> validated;
  Adapter adapter(learner, trainer.train([&](const Progress& progress) {
    validated = progress.validation_loss;
    return true;
  }));
  CHECK(adapter.predict(tasks)[0].mean[0] == 3);
  CHECK(validated == 5);  // (1² + 3²) / 2
  CHECK(adapter.losses(tasks) == std::vector{5.0});
}

TEST_CASE("iMAML's meta-gradient for a linear predictor is its closed form") {
  // With H = 2XᵀX / n + λI: θ = H⁻¹(2Xᵀy / n + λθ0), and the gradient is λH⁻¹ ∇L(query, θ).
  constexpr std::size_t inputs = 4;
  constexpr double rows = 6;
  constexpr double lambda = 1.5;
  Random random(3);
  const auto draw = [&] { return Points{random.normal_tensor({6, inputs}), random.normal_tensor({6})}; };
  const std::vector<Task> tasks{{draw(), draw()}};
  const Learner learner{through_origin(inputs), make_imaml({.steps = 40, .lambda = lambda, .cg_steps = 6})};
  Trainer trainer(learner, tasks, {}, {.precision = exactly});

  const autodiff::Tape tape;
  const auto& [support, query] = tasks[0];
  const Var x = tape.constant(support.x);
  const Var identity = tape.constant(one_hot(std::vector<std::size_t>{0, 1, 2, 3}, inputs));
  const Var hessian = 2 / rows * matmul(transpose(x), x) + lambda * identity;
  const Var theta = solve(hessian, 2 / rows * matmul(tape.constant(support.y), x) +
                                       lambda * tape.constant(trainer.parameters().at("theta0.0")));
  const Var asked = tape.constant(query.x);
  const Var slope = 2 / rows * matmul(matmul(asked, theta) - tape.constant(query.y), asked);
  CHECK(autodiff::relative_error(trainer.gradient().at("theta0.0"),
                                 evaluate(lambda * solve(hessian, slope))) < 1e-9);
}

TEST_CASE("iMAML's gradient reaches frozen layers and a head through the minimum") {
  const Learner learner{
      .predictor = make_mlp({.widths = {1, 3, 1}, .activation = Activation::tanh, .frozen_layers = {0}}),
      .algorithm = make_imaml({.steps = 16, .lambda = 10, .cg_steps = 4}),
      .head = BayesianHead{.prototypes = 1, .process = false}};
  Trainer trainer(learner, test::sine_tasks(2, 3, 3), {}, {.precision = exactly});
  CHECK(check_gradient(trainer).relative_error < 1e-6);
}

TEST_CASE("iMAML adapts where its first step is far too long, and leaves an empty support at the start") {
  const Learner learner{through_origin(), make_imaml({.alpha = 1, .steps = 20, .lambda = 2})};
  Adapter adapter(learner, {{"theta0.0", Tensor({1}, {1})}});
  CHECK(adapter.adapt(points_at({30}, {90}))[0].item() == doctest::Approx((2 * 2700 + 2) / (2 * 900 + 2.0)));
  CHECK(adapter.adapt({})[0].item() == 1);
  const std::vector<Task> tasks{{.query = points_at({1}, {0})}, {points_at({1}, {1}), points_at({1}, {1})}};
  CHECK(Trainer(learner, tasks, {}, {.initial = {{"theta0.0", Tensor({1}, {1})}}})
            .gradient()
            .at("theta0.0")
            .item() == doctest::Approx(2));
}

TEST_CASE("Reptile under plain descent at the rate εα moves θ0 a share ε of the way to θ") {
  const std::vector<Task> tasks{{points_at({1}, {3}), points_at({1}, {-50})}};
  Trainer trainer({through_origin(), make_reptile({.alpha = 0.25, .steps = 2})}, tasks, {},
                  {.initial = {{"theta0.0", Tensor({1}, {-1})}}, .sgd = autodiff::Sgd{.rate = 0.5 * 0.25}});
  trainer.step();
  CHECK(trainer.parameters().at("theta0.0").item() == doctest::Approx(0.5));  // θ goes −1, 1, 2.
}

TEST_CASE("ANIL is MAML with all but the last layer frozen") {
  const std::vector<Task> tasks = test::sine_tasks(5, 2, 4);
  Trainer anil(test::small_learner(make_anil({.alpha = 0.1, .steps = 2})), tasks, {}, {.precision = exactly});
  Trainer maml(
      {make_mlp({.widths = {1, 8, 8, 1}, .frozen_layers = {0, 1}}), make_maml({.alpha = 0.1, .steps = 2})},
      tasks, {}, {.precision = exactly});
  for (const auto& [name, gradient] : maml.gradient())
    CHECK(autodiff::relative_error(anil.gradient().at(name), gradient) < 1e-12);
}

TEST_CASE("ANIL adapts a shortcut and the output layer, and no layer that the features depend on") {
  const auto with_frozen = [](std::vector<std::size_t> frozen) {
    return Learner{make_mlp({.widths = {1, 2, 1},
                             .activation = Activation::tanh,
                             .shortcut = true,
                             .frozen_layers = std::move(frozen)}),
                   make_anil()};
  };
  const std::vector<Task> tasks = test::sine_tasks(2, 6, 6);
  const Parameters start = Trainer(with_frozen({}), tasks, {}, {}).parameters();
  const std::vector<Tensor> theta = Adapter(with_frozen({}), start).adapt(tasks[0].support);
  CHECK(theta[0] == start.at("theta0.0"));
  CHECK(theta[1] != start.at("theta0.1"));
  CHECK(theta[2] != start.at("theta0.2"));
  CHECK_FAILS(Trainer(with_frozen({1, 2}), tasks, {}, {}), "there is none that is not frozen");
}

TEST_CASE("a capped step stops at the minimum where a plain one would explode, and is else the plain one") {
  for (const auto make : {make_anil, make_reptile}) {
    Adapter adapter({through_origin(), make({.alpha = 0.25, .steps = 2, .capped = true})},
                    {{"theta0.0", Tensor({1}, {1})}});
    CHECK(adapter.adapt(points_at({100}, {300}))[0].item() == doctest::Approx(3));
    CHECK(adapter.adapt(points_at({1}, {5}))[0].item() == 4);
    CHECK(adapter.adapt({})[0].item() == 1);
  }
}

TEST_CASE(
    "ProtoNet scores by the distance to a class's mean, and never predicts a class that has no support") {
  // The one feature is relu(x).
  const Learner learner{make_mlp({.widths = {1, 1, 3}, .bias = false}),
                        make_protonet({.learns_scale = false}), cross_entropy};
  Adapter adapter(learner, {{"theta0.0", Tensor({1}, {1})}, {"theta0.1", Tensor::full({3}, 9)}});
  const Points support{Tensor({3, 1}, {5, 7, 10}), one_hot(std::vector<std::size_t>{0, 0, 2}, 3)};
  const Tensor logits = adapter.predict(support, Tensor({1, 1}, {1})).mean;
  CHECK(logits[0] == doctest::Approx(-25));
  CHECK(logits[2] == doctest::Approx(-81));
  CHECK(logits[1] < logits[2]);
}

TEST_CASE("options and predictors that these algorithms cannot use are refused") {
  CHECK_FAILS(make_reptile({.alpha = 0}), "must be above 0");
  CHECK_FAILS(make_anil({.alpha = -1}), "alpha is -1");
  CHECK_FAILS(make_imaml({.lambda = 0}), "lambda is 0");
  CHECK_FAILS(make_imaml({.cg_steps = 0}), "cg_steps is 0");
  CHECK_FAILS(make_multi_step_meta_sgd(1001), "at most 1000");
  CHECK_FAILS(Trainer(test::small_learner(make_protonet()), test::sine_tasks(2, 2, 2), {}, {}),
              "ProtoNet needs classes");
  const Points classes{Tensor({1, 1}, {1}), Tensor({1, 2}, {1, 0})};
  CHECK_FAILS(
      Trainer({make_mlp({.widths = {1, 2}}), make_protonet()}, std::vector<Task>{{classes, classes}}, {}, {}),
      "needs a predictor that has features");
}

}  // namespace
}  // namespace tanml::meta
