// Parts of a user's own, which need only the public headers.
#include <cmath>

#include "support/messages.hpp"
#include "support/tasks.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tanml/meta/adapter.hpp"
#include "tanml/meta/head.hpp"
#include "tanml/meta/trainer.hpp"

namespace tanml::meta {
namespace {

/// Adds a learned share of the support's mean residual.
class LevelHead : public Head {
 public:
  ParameterSpecs parameter_specs(const HeadSizes& /*sizes*/, Random& /*random*/) const override {
    return {{"level.share", {.start = Tensor::full({}, 0), .rate = 0.02}}};
  }

  Forecast forecast(const ParameterVars& parameters, const HeadInput& input) const override {
    const auto& [x, y, weights] = input.support;
    const Var level = matmul(weights, y - input.activations(x).adapted);
    const Var mean = input.activations(input.x).adapted + parameters.at("level.share") * level;
    return {.mean = mean, .loss = [mean](const PointVars& query) {
              return sum(query.weights * squared_error(mean, query.y));
            }};
  }
};

class PromisesIntervals final : public LevelHead {
 public:
  bool has_intervals() const override { return true; }
};

/// Forecasts 5 for every row of every task.
class ConstantHead final : public Head {
 public:
  Forecast forecast(const ParameterVars& /*parameters*/, const HeadInput& input) const override {
    const Var mean = input.x.tape().constant(Tensor::full({input.x.shape()[0], 1}, 5));
    return {.mean = mean, .loss = [mean](const PointVars& query) { return sum(square(mean - query.y)); }};
  }
};

/// Gives a vector where a column is due, which would broadcast to a square.
class VectorTerm final : public CovarianceTerm {
 public:
  explicit VectorTerm(bool as_basis) : as_basis_(as_basis) {}

  ParameterSpecs parameter_specs(const HeadSizes& /*sizes*/, Random& /*random*/) const override { return {}; }
  std::optional<Var> basis(const ParameterVars& /*parameters*/, const Activations& rows) const override {
    return as_basis_ ? flatten(rows.x) : rows.x;
  }
  Var variance(const ParameterVars& /*parameters*/, const Activations& rows) const override {
    return flatten(rows.x);
  }

 private:
  bool as_basis_;
};

/// The product of the inputs, or by mistake its transpose. It leaves `variance` to the library.
class ProductTerm final : public CovarianceTerm {
 public:
  explicit ProductTerm(bool transposed) : transposed_(transposed) {}

  ParameterSpecs parameter_specs(const HeadSizes& /*sizes*/, Random& /*random*/) const override { return {}; }
  Var kernel(const ParameterVars& /*parameters*/, const Activations& a, const Activations& b) const override {
    return transposed_ ? matmul(b.x, transpose(a.x)) : matmul(a.x, transpose(b.x));
  }

 private:
  bool transposed_;
};

class DeclaresNothing final : public LevelHead {
 public:
  ParameterSpecs parameter_specs(const HeadSizes& /*sizes*/, Random& /*random*/) const override { return {}; }
};

/// A level of variance 4 in each task, as a random effect or as a constant kernel.
class LevelTerm final : public CovarianceTerm {
 public:
  explicit LevelTerm(bool as_kernel) : as_kernel_(as_kernel) {}

  ParameterSpecs parameter_specs(const HeadSizes& /*sizes*/, Random& /*random*/) const override {
    return {{"level.deviation", {.start = Tensor::full({}, 2)}}};
  }
  std::optional<Var> basis(const ParameterVars& parameters, const Activations& rows) const override {
    if (as_kernel_) return std::nullopt;
    return broadcast(parameters.at("level.deviation"), {rows.x.shape()[0], 1});
  }
  Var kernel(const ParameterVars& parameters, const Activations& a, const Activations& /*b*/) const override {
    return variance(parameters, a);
  }
  Var variance(const ParameterVars& parameters, const Activations& /*rows*/) const override {
    return as_kernel_ ? square(parameters.at("level.deviation")) : Var(0);
  }

 private:
  bool as_kernel_;
};

/// The Gaussian process's own mean, give or take one deviation.
class Normal : public Likelihood {
 public:
  bool has_intervals() const override { return true; }

  Forecast forecast(const ParameterVars& /*parameters*/, const LikelihoodInput& input,
                    const TaskPrior& prior) const override {
    const TaskPrior::Conditioned process = prior.condition(input.y - input.support.adapted);
    const Var mean = input.query.adapted + matmul(transpose(process.cross), process.whitened);
    return {
        .mean = mean,
        .lower = mean - sqrt(process.variance),
        .upper = mean + sqrt(process.variance),
        .loss = [mean](const PointVars& query) { return sum(query.weights * squared_error(mean, query.y)); }};
  }
};

class DeniesIntervals final : public Normal {
 public:
  bool has_intervals() const override { return false; }
};

Learner headed(decltype(Learner::head) head) {
  return {.predictor = make_mlp({.widths = {1, 1}}),
          .algorithm = make_maml({.steps = 0}),
          .head = std::move(head)};
}

Points level_points(double level, std::size_t rows) {
  return {Tensor::full({rows, 1}, 0), Tensor::full({rows, 1}, level)};
}

TEST_CASE("a user's head is trained at the rate that it declares, and then predicts") {
  const Learner learner = headed(std::make_shared<LevelHead>());
  std::vector<Task> tasks;
  for (const double level : {-2, -1, 1, 2})
    tasks.push_back({level_points(level, tasks.size() + 1), level_points(level, 2)});
  TrainOptions options{.iterations = 400};
  follow_specs(learner, {{Rate::theta0, 0}}, options);
  Trainer trainer(learner, tasks, {}, options);
  const Parameters start = trainer.parameters();
  trainer.step();
  // Adam's first step is as long as its rate.
  CHECK(trainer.parameters().at("level.share").item() == doctest::Approx(0.02));

  const Parameters learned = trainer.train();
  CHECK(learned.at("theta0.0") == start.at("theta0.0"));
  CHECK(Adapter(learner, learned).predict(level_points(7, 3), Tensor::full({1, 1}, 0)).mean.item() ==
        doctest::Approx(7).epsilon(1e-3));
}

TEST_CASE("a user's likelihood and covariance term give the posterior of a normal level") {
  for (const bool as_kernel : {false, true}) {
    const Learner learner = headed(BayesianHead{.prototypes = 1,
                                                .process = false,
                                                .likelihood = std::make_shared<Normal>(),
                                                .terms = {std::make_shared<LevelTerm>(as_kernel)}});
    const Parameters start{{"theta0.0", Tensor::full({2}, 0)}, {"head.noise", Tensor::full({}, 0)}};
    Trainer trainer(learner, test::sine_tasks(2, 3, 3), {}, {.initial = start});
    const Prediction prediction =
        Adapter(learner, trainer.parameters()).predict(level_points(13, 3), Tensor::full({1, 1}, 0));
    // Three rows with noise of variance 1 leave the level a variance of 1 / (1/4 + 3) = 4/13.
    CHECK(prediction.mean.item() == doctest::Approx(12).epsilon(1e-3));
    CHECK(prediction.upper.item() == doctest::Approx(12 + std::sqrt(1 + 4.0 / 13)).epsilon(1e-3));
  }
}

TEST_CASE("a forecast that is the same for all tasks reaches each of them") {
  Adapter adapter(headed(std::make_shared<ConstantHead>()), {{"theta0.0", Tensor::full({2}, 0)}});
  for (const Prediction& prediction : adapter.predict(test::sine_tasks(16, 3, 3)))
    CHECK(prediction.mean == Tensor::full({3, 1}, 5));
}

TEST_CASE("a term's variance is its kernel's diagonal unless it says otherwise") {
  const Activations rows{.x = autodiff::Tape().constant(Tensor({2, 1}, {2, 3}))};
  CHECK(evaluate(ProductTerm(false).variance({}, rows)) == Tensor({2, 1}, {4, 9}));
}

TEST_CASE("a part that breaks its promises is refused") {
  const auto train = [](const Learner& learner) {
    return Trainer(learner, test::sine_tasks(2, 3, 3), {}, {});
  };
  const auto term = std::make_shared<LevelTerm>(false);
  CHECK_FAILS(train(headed(std::make_shared<PromisesIntervals>())), "both bounds if has_intervals() is true");
  CHECK_FAILS(train(headed(std::make_shared<DeclaresNothing>())), "The parameters are: theta0.0");
  const std::vector<Task> uneven{{level_points(1, 3), level_points(1, 2)}};
  CHECK_FAILS(Trainer(headed(BayesianHead{.terms = {std::make_shared<ProductTerm>(true)}}), uneven, {}, {}),
              "kernel has shape (2, 3), but must have (3, 2)");
  CHECK_FAILS(train(headed(HeadPtr())), "head is a null pointer");
  CHECK_FAILS(train(headed(BayesianHead{.terms = {nullptr}})), "term is a null pointer");
  CHECK_FAILS(train(headed(BayesianHead{.terms = {term, term}})),
              "two parts of the learner have a parameter named \"level.deviation\"");
  CHECK_FAILS(train(headed(BayesianHead{.terms = {std::make_shared<VectorTerm>(true)}})),
              "basis has shape (3), but must have (3, 1)");
  CHECK_FAILS(train(headed(BayesianHead{.terms = {std::make_shared<VectorTerm>(false)}})),
              "variance has shape (3), but must have (3, 1)");
  CHECK_FAILS(
      train(headed(BayesianHead{.process = false, .likelihood = std::make_shared<DeniesIntervals>()})),
      "only a likelihood that has intervals");
}

}  // namespace
}  // namespace tanml::meta
