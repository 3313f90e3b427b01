// The covariance is the sum of
//   effects  a level, a slope on each input, and a few learned curves, each with a random weight in each task
//   drift    exp(−d), which is rough, as a time series is
//   bends    exp(−d²/2), which is smooth
//   noise
// where d is a distance with a length for each input. The sizes of the last three vary with the inputs.
#include "learner/heads/process.hpp"

#include <cmath>

#include "learner/parts.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::meta::detail {
namespace {

using autodiff::concatenate;
using autodiff::Keep;

constexpr std::size_t curves = 4;
/// As a share of a row's variance. It keeps float32's Cholesky factor finite where inputs repeat.
constexpr double jitter = 1e-5;
constexpr double least_noise = 1e-7;
/// Keeps the derivative of a distance finite at 0.
constexpr double least_squared_distance = 1e-6;
/// The inputs change the logarithm of a standard deviation by less than this.
constexpr double most_log_change = 3;

Tensor number(double value) { return Tensor::full({}, value); }

/// What the covariance needs of some rows. All of it is 0 for padding.
struct Embedded {
  Var effects;    ///< (n, 1 + inputs + curves)
  Var amplitude;  ///< (n, 1): of the drift and the bends.
  Var drift_x;
  Var bends_x;
  Var variance;  ///< (n, 1): without the noise.
  Var noise;     ///< (n, 1)
};

class Covariance {
 public:
  Covariance(const BayesianHead& options, const ParameterVars& parameters)
      : time_input_(options.time_input), parameters_(&parameters) {}

  Var noise(const Fitted& rows) const { return square(size("noise") * change("noise", rows)) + least_noise; }

  Embedded embed(const Fitted& rows, const Var& mask) const {
    const Var level = broadcast(size("level"), {rows.x.shape()[0], 1});
    const Var effects = concatenate({level, rows.x * for_each_input("slopes"),
                                     linear("curves", rows) + at("effects.curves.levels")},
                                    1) *
                        mask;
    const Var amplitude = change("amplitude", rows) * mask;
    const Var variance = sum(square(effects), 1, Keep::yes) + square(amplitude) * stationary(0, 0);
    return {.effects = effects,
            .amplitude = amplitude,
            .drift_x = time_input_ ? slice(rows.x, 1, *time_input_, *time_input_ + 1) * size("drift_rates")
                                   : rows.x * for_each_input("drift_rates"),
            .bends_x = rows.x * for_each_input("bend_rates"),
            .variance = variance,
            .noise = (noise(rows) + jitter * variance) * mask};
  }

  Var between(const Embedded& a, const Embedded& b) const {
    const Var shape = stationary(distances(a.drift_x, b.drift_x), distances(a.bends_x, b.bends_x));
    return matmul(a.effects, transpose(b.effects)) + a.amplitude * transpose(b.amplitude) * shape;
  }

 private:
  static Var distances(const Var& a, const Var& b) {
    return a.shape()[1] == 1 ? square(a - transpose(b)) : squared_distances(a, b);
  }

  Var stationary(const Var& drift, const Var& bends) const {
    return exp(2 * at("head.drift") - sqrt(drift + least_squared_distance)) +
           exp(2 * at("head.bends") - 0.5 * bends);
  }

  const Var& at(const std::string& name) const { return parameters_->at(name); }
  Var size(const std::string& name) const { return exp(at("head." + name)); }
  Var for_each_input(const std::string& name) const {
    return exp(at("head." + name) + at("relevance." + name));
  }

  Var linear(const std::string& name, const Fitted& rows) const {
    const Var direct = matmul(rows.x, at("effects." + name + ".inputs"));
    return rows.features ? direct + matmul(*rows.features, at("effects." + name + ".features")) : direct;
  }

  Var change(const std::string& name, const Fitted& rows) const {
    return exp(most_log_change * tanh(linear(name, rows) / most_log_change));
  }

  std::optional<std::size_t> time_input_;
  const ParameterVars* parameters_;
};

}  // namespace

Parameters initial_process(const BayesianHead& options, const HeadSizes& sizes, Random& random) {
  Parameters parameters{{"head.noise", number(-1)}};
  const auto add_linear = [&](const std::string& name, std::size_t columns, double size) {
    const auto weights = [&](std::size_t rows) {
      return random.normal_tensor({rows, columns}, size / std::sqrt(static_cast<double>(rows)));
    };
    parameters["effects." + name + ".inputs"] = weights(sizes.inputs);
    if (sizes.features > 0) parameters["effects." + name + ".features"] = weights(sizes.features);
  };
  add_linear("noise", 1, 0.01);
  if (!options.process) return parameters;
  add_linear("amplitude", 1, 0.01);
  add_linear("curves", curves, 0.05);
  parameters["effects.curves.levels"] = random.normal_tensor({curves}, 0.05);

  const double per_input = -0.5 * std::log(static_cast<double>(sizes.inputs));
  const auto add_for_each_input = [&](const std::string& name, double value) {
    parameters["head." + name] = number(value + per_input);
    parameters["relevance." + name] = random.normal_tensor({sizes.inputs}, 0.1);
  };
  parameters["head.level"] = number(-0.7);
  parameters["head.drift"] = number(-1.2);
  parameters["head.bends"] = number(-1.2);
  add_for_each_input("slopes", -1.2);
  add_for_each_input("bend_rates", 0);
  if (options.time_input) {
    parameters["head.drift_rates"] = number(0);
  } else {
    add_for_each_input("drift_rates", -0.7);
  }
  return parameters;
}

Conditioned condition(const BayesianHead& options, const ParameterVars& parameters, const HeadInput& input,
                      const Var& residuals) {
  const Covariance covariance(options, parameters);
  const autodiff::Tape tape = input.mask.tape();
  const std::size_t rows = input.mask.size();
  const std::size_t queries = input.query.x.shape()[0];
  const Var mask = reshape(input.mask, {rows, 1});
  if (!options.process) {
    const Var deviation = sqrt(covariance.noise(input.support));
    return {.whitened = residuals * (mask / deviation),
            .cross = tape.constant(Tensor::full({rows, queries}, 0)),
            .variance = covariance.noise(input.query),
            .log_determinant = sum(mask * log(deviation))};
  }
  const Embedded support = covariance.embed(input.support, mask);
  const Embedded query = covariance.embed(input.query, 1);
  // Padding gets a row and a column of the identity, and so has no effect on the rest.
  const Var diagonal = tape.constant(identity_matrix(rows));
  const Var factor = cholesky(covariance.between(support, support) + diagonal * (support.noise + (1 - mask)));
  // One solve for both has a cheaper derivative than two.
  const Var solved =
      solve_triangular(factor, concatenate({covariance.between(support, query), residuals * mask}, 1));
  const Var cross = slice(solved, 1, 0, queries);
  const Var explained = reshape(sum(square(cross), 0), {queries, 1});
  return {.whitened = slice(solved, 1, queries, solved.shape()[1]),
          .cross = cross,
          .variance = maximum(query.variance - explained, 0) + query.noise,
          .log_determinant = sum(log(sum(factor * diagonal, 1)))};
}

}  // namespace tanml::meta::detail
