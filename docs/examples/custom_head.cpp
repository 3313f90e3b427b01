// A head of one's own, on parallel lines y = level + x.
#include <tanml/autodiff/ops.hpp>
#include <tanml/meta/adapter.hpp>
#include <tanml/meta/head.hpp>
#include <tanml/meta/trainer.hpp>

#include <iostream>

using namespace tanml;
using namespace tanml::meta;

/// Adds a learned share of the support's mean residual to each prediction.
class LevelHead final : public Head {
 public:
  ParameterSpecs parameter_specs(const HeadSizes& /*sizes*/, Random& /*random*/) const override {
    return {{"level.share", {.start = Tensor::full({}, 0), .rate = 0.02}}};
  }

  Forecast forecast(const ParameterVars& parameters, const HeadInput& input) const override {
    const PointVars& support = input.support;
    const Var level = matmul(support.weights, support.y - input.activations(support.x).adapted);
    const Var mean = input.activations(input.x).adapted + parameters.at("level.share") * level;
    const auto loss = [mean](const PointVars& query) {
      return sum(query.weights * squared_error(mean, query.y));
    };
    return {.mean = mean, .loss = loss};
  }
};

Points at_level(double level, double x0, double x1) {
  return {.x = Tensor({2, 1}, {x0, x1}), .y = Tensor({2, 1}, {level + x0, level + x1})};
}

int main() {
  std::vector<Task> tasks;
  for (int level = -3; level <= 3; ++level)
    tasks.push_back({.support = at_level(level, -1, 1), .query = at_level(level, -2, 2)});

  const Learner learner{.predictor = make_mlp({.widths = {1, 1}}),
                        .algorithm = make_maml({.steps = 0}),
                        .head = std::make_shared<LevelHead>()};
  TrainOptions options{.iterations = 4000};
  follow_specs(learner, {{Rate::theta0, 0.01}}, options);

  Adapter adapter(learner, Trainer(learner, tasks, /*validation=*/{}, options).train());
  std::cout.precision(3);
  std::cout << "at level 10, y(3) is " << adapter.predict(at_level(10, 0, 1), Tensor({1, 1}, {3})).mean.item()
            << '\n';
}
