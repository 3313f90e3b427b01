// Drift: σ² exp(−d), which is rough, as a time series is. d is along time, or else has a length for each
// input.
#include "learner/heads/head.hpp"
#include "learner/heads/input_maps.hpp"
#include "learner/parts.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::meta::detail {
namespace {

class Drift final : public CovarianceTerm {
 public:
  explicit Drift(std::optional<std::size_t> time_input) : time_input_(time_input) {}

  ParameterSpecs parameter_specs(const HeadSizes& sizes, Random& random) const override {
    ParameterSpecs specs{{"head.drift", scalar_spec(-1.2)}};
    if (time_input_) {
      specs["head.drift_rates"] = scalar_spec(0);
    } else {
      add_input_scales("drift_rates", -0.7, sizes, random, specs);
    }
    return specs;
  }

  Var kernel(const ParameterVars& parameters, const Activations& a, const Activations& b) const override {
    const Var from = position(parameters, a);
    return decayed(parameters, squared_gaps(from, position(parameters, b)));
  }

  Var variance(const ParameterVars& parameters, const Activations& /*rows*/) const override {
    return decayed(parameters, 0);
  }

 private:
  static Var decayed(const ParameterVars& parameters, const Var& squared_distance) {
    constexpr double least = 1e-6;  // Keeps the derivative of the distance finite at 0.
    return exp(2 * parameters.at("head.drift") - sqrt(squared_distance + least));
  }

  Var position(const ParameterVars& parameters, const Activations& rows) const {
    if (!time_input_) return scaled_inputs("drift_rates", parameters, rows);
    return slice(rows.x, 1, *time_input_, *time_input_ + 1) * exp(parameters.at("head.drift_rates"));
  }

  std::optional<std::size_t> time_input_;
};

}  // namespace

extern const TermRow drift_row{.name = "drift", .make = [](const BayesianHead& options) -> CovarianceTermPtr {
                                 return std::make_shared<Drift>(options.time_input);
                               }};

}  // namespace tanml::meta::detail
