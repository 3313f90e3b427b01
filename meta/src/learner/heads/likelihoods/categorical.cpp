// Classes: the softmax of logits.
#include "learner/heads/head.hpp"
#include "learner/heads/prototypes.hpp"
#include "learner/parts.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::meta::detail {
namespace {

class Categorical final : public Likelihood {
 public:
  ParameterSpecs parameter_specs(const HeadSizes& /*sizes*/, bool has_process) const override {
    return has_process ? ParameterSpecs{{gain_name, scalar_spec(0)}} : ParameterSpecs{};
  }

  Forecast forecast(const ParameterVars& parameters, const LikelihoodInput& input,
                    const TaskPrior& prior) const override {
    const Var shifts = prior.shifts(input.support);
    const Var labels = input.y * reshape(input.mask, {input.mask.size(), 1});
    const Var log_chances = log_softmax(for_each_prototype(input.support.initial) + shifts, 1);
    const auto [weights, support_loss] =
        prior.weigh(-sum(sum(for_each_prototype(labels) * log_chances, 0), 0));

    Var logits = input.query.adapted + blend(prior.shifts(input.query), weights);
    if (prior.has_process()) {
      // One Newton step towards the mode of a Gaussian-process classifier, with a learned curvature.
      const Var residuals = input.y - softmax(input.support.adapted + blend(shifts, weights), 1);
      const TaskPrior::Conditioned process = prior.condition(residuals);
      logits =
          logits + 4 * exp(parameters.at(gain_name)) * matmul(transpose(process.cross), process.whitened);
    }
    const auto loss = [logits](const PointVars& query) {
      return sum(query.mask() * cross_entropy(logits, query.y));
    };
    return {.mean = logits, .loss = loss, .support_loss = support_loss};
  }

 private:
  static constexpr const char* gain_name = "head.gain";
};

}  // namespace

extern const LikelihoodRow categorical_row{
    .name = "categorical",
    .make = [](const BayesianHead& /*options*/) -> LikelihoodPtr { return std::make_shared<Categorical>(); },
    .suits = [](const TaskData& data) { return data.classes > 0; }};

}  // namespace tanml::meta::detail
