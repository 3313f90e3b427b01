// Smooth bends: σ² exp(−d²/2), where the distance d has a length for each input.
#include "learner/heads/head.hpp"
#include "learner/heads/input_maps.hpp"
#include "learner/parts.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::meta::detail {
namespace {

class Bends final : public CovarianceTerm {
 public:
  ParameterSpecs parameter_specs(const HeadSizes& sizes, Random& random) const override {
    ParameterSpecs specs{{"head.bends", scalar_spec(-1.2)}};
    add_input_scales("bend_rates", 0, sizes, random, specs);
    return specs;
  }

  Var kernel(const ParameterVars& parameters, const Activations& a, const Activations& b) const override {
    const Var from = scaled_inputs("bend_rates", parameters, a);
    return exp(2 * parameters.at("head.bends") -
               0.5 * squared_gaps(from, scaled_inputs("bend_rates", parameters, b)));
  }

  Var variance(const ParameterVars& parameters, const Activations& /*rows*/) const override {
    return exp(2 * parameters.at("head.bends"));
  }
};

}  // namespace

extern const TermRow bends_row{
    .name = "bends",
    .make = [](const BayesianHead& /*options*/) -> CovarianceTermPtr { return std::make_shared<Bends>(); }};

}  // namespace tanml::meta::detail
