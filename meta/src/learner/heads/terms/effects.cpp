// Random effects: a level, a slope on each input, and a few learned curves.
#include "learner/heads/head.hpp"
#include "learner/heads/input_maps.hpp"
#include "learner/parts.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::meta::detail {
namespace {

class Effects final : public CovarianceTerm {
 public:
  ParameterSpecs parameter_specs(const HeadSizes& sizes, Random& random) const override {
    constexpr std::size_t curves = 4;
    ParameterSpecs specs{{"head.level", scalar_spec(-0.7)}};
    add_linear_map("curves", curves, 0.05, sizes, random, specs);
    specs["effects.curves.levels"] = map_weights({curves}, 0.05, random);
    add_input_scales("slopes", -1.2, sizes, random, specs);
    return specs;
  }

  std::optional<Var> basis(const ParameterVars& parameters, const Activations& rows) const override {
    const Var level = broadcast(exp(parameters.at("head.level")), {rows.x.shape()[0], 1});
    const Var slopes = scaled_inputs("slopes", parameters, rows);
    const Var curves = linear_map("curves", parameters, rows) + parameters.at("effects.curves.levels");
    return autodiff::concatenate({level, slopes, curves}, 1);
  }
};

}  // namespace

extern const TermRow effects_row{
    .name = "effects",
    .make = [](const BayesianHead& /*options*/) -> CovarianceTermPtr { return std::make_shared<Effects>(); }};

}  // namespace tanml::meta::detail
