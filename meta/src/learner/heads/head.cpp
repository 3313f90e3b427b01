#include "learner/heads/head.hpp"

#include <fmt/core.h>

#include <cmath>

#include "learner/heads/process.hpp"
#include "learner/heads/prototypes.hpp"
#include "learner/heads/student.hpp"
#include "learner/heads/warp.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::meta::detail {
namespace {

constexpr std::size_t most_prototypes = 256;

constexpr const char* task_tails_name = "head.task_tails";
constexpr const char* row_tails_name = "head.row_tails";
constexpr const char* smear_name = "head.smear";
constexpr const char* error_name = "head.error";
constexpr const char* reach_name = "head.reach";
constexpr const char* gain_name = "head.gain";

void check_options(const BayesianHead& options, const HeadSizes& sizes) {
  if (options.prototypes == 0 || options.prototypes > most_prototypes) {
    throw Error(
        fmt::format("prototypes is {}, but must be from 1 to {}", options.prototypes, most_prototypes));
  }
  if (options.time_input && *options.time_input >= sizes.inputs) {
    throw Error(
        fmt::format("time_input is {}, but the inputs are 0 to {}", *options.time_input, sizes.inputs - 1));
  }
}

Var as_matrix(const Var& x) { return reshape(x, {x.shape()[0], x.size() / x.shape()[0]}); }

/// What the support points say of the query, before the warp is undone.
struct Posterior {
  Var centre;
  Var squared_scale;
  Var freedom;
  Var surprise;
};

/// Each prototype is the mean of a Student-t process: a Gaussian one, times a scale that varies by task.
/// Their mixture is summed up as one t distribution for each query row.
Posterior infer(const BayesianHead& options, const ParameterVars& parameters, const HeadInput& input,
                const Var& z) {
  const Prototypes prototypes(parameters, options.prototypes);
  const Var residuals = for_each_prototype(z - input.support.initial) - prototypes.shifts(input.support);
  // The algorithm has seen the support points, so only the residuals at θ0 can say how likely they are.
  const Var adaptation = input.support.adapted - input.support.initial;
  const Conditioned process =
      condition(options, parameters, input, autodiff::concatenate({as_matrix(residuals), adaptation}, 1));
  const std::size_t outputs = z.shape()[1];
  const std::size_t columns = outputs * options.prototypes;

  const Var whitened = slice(process.whitened, 1, 0, columns);
  const Var misfits = sum(reshape(sum(square(whitened), 0), {outputs, options.prototypes}), 0);
  const Var count = sum(input.mask) * static_cast<double>(outputs);
  const Var task_freedom = 1 / (0.005 + 0.5 * sigmoid(parameters.at(task_tails_name)));
  const auto [weights, surprise] = prototypes.match(student_surprise(misfits, count, task_freedom));

  const Var corrections = matmul(transpose(process.cross), process.whitened);
  const Var shifts = prototypes.shifts(input.query);
  const Var centres = shifts + reshape(slice(corrections, 1, 0, columns), shifts.shape());
  const Var centre = blend(centres, weights);
  const Var disagreement = blend(square(centres - for_each_prototype(centre)), weights);
  const Var task_scale = (task_freedom + sum(weights * misfits)) / (task_freedom + count);
  return {.centre = centre + input.query.adapted - slice(corrections, 1, columns, columns + outputs),
          .squared_scale = task_scale * process.variance + disagreement,
          .freedom = 1 / (1 / (task_freedom + count) + 0.5 * sigmoid(parameters.at(row_tails_name))),
          .surprise = surprise + static_cast<double>(outputs) * process.log_determinant};
}

}  // namespace

Var mask_of(const PointVars& points) { return points.weights > 0; }

Parameters initial_head(const BayesianHead& options, const HeadSizes& sizes, Random& random) {
  check_options(options, sizes);
  Parameters parameters = Prototypes::initial(options.prototypes, sizes, random);
  if (options.classes) {
    if (!options.process) return parameters;
    parameters[gain_name] = Tensor::full({}, 0);
  } else {
    parameters[task_tails_name] = Tensor::full({}, -1.5);
    parameters[row_tails_name] = Tensor::full({}, -2.5);
    parameters[reach_name] = Tensor::full({}, 0);
    parameters[smear_name] = Tensor::full({}, 0);
    parameters[error_name] = Tensor::full({sizes.outputs}, 0);
    if (options.warp) parameters.merge(Warp::initial(sizes.outputs));
  }
  parameters.merge(initial_process(options, sizes, random));
  return parameters;
}

bool has_intervals(const Learner& learner) {
  const auto* head = std::get_if<BayesianHead>(&learner.head);
  return head != nullptr && !head->classes;
}

void scale_intervals(Parameters& parameters, double factor) {
  Tensor& reach = parameters.at(reach_name);
  reach = Tensor::full({}, reach.item() + std::log(factor), reach.precision());
}

Forecast forecast_numbers(const BayesianHead& options, const ParameterVars& parameters,
                          const HeadInput& input) {
  const Warp warp(parameters);
  const Posterior posterior = infer(options, parameters, input, warp.apply(input.y));
  const Var mean = warp.restore(posterior.centre, exp(parameters.at(smear_name)) * posterior.squared_scale);
  const Var reach = exp(parameters.at(reach_name)) * student_95th_percentile(posterior.freedom) *
                    sqrt(posterior.squared_scale);
  const auto loss = [warp, posterior, mean, reach,
                     error = parameters.at(error_name)](const PointVars& query) {
    const Var squared_offset = square(warp.apply(query.y) - posterior.centre);
    const Var surprise = student_surprise(squared_offset / posterior.squared_scale, 1, posterior.freedom) +
                         0.5 * log(posterior.squared_scale) - warp.log_slope(query.y);
    // The likelihood alone would neglect the mean of a long tail, which is what a squared error asks for.
    const Var squared_error = 0.5 * square(query.y - mean) * exp(-2 * error) + error;
    // Least where one row in ten lies beyond the reach, whatever the shape of the distribution.
    const Var miss = 0.1 * log(reach) + 0.5 * log(maximum(squared_offset / square(reach), 1));
    return sum(mask_of(query) * sum(0.7 * surprise + 0.3 * squared_error + 0.1 * miss, 1));
  };
  return {.mean = mean,
          .lower = warp.restore(posterior.centre - reach),
          .upper = warp.restore(posterior.centre + reach),
          .loss = loss,
          .surprise = posterior.surprise -
                      sum(reshape(input.mask, {input.mask.size(), 1}) * warp.log_slope(input.y))};
}

Forecast forecast_classes(const BayesianHead& options, const ParameterVars& parameters,
                          const HeadInput& input) {
  const Prototypes prototypes(parameters, options.prototypes);
  const Var shifts = prototypes.shifts(input.support);
  const Var labels = input.y * reshape(input.mask, {input.mask.size(), 1});
  const Var log_chances = log_softmax(for_each_prototype(input.support.initial) + shifts, 1);
  const auto [weights, surprise] =
      prototypes.match(-sum(sum(for_each_prototype(labels) * log_chances, 0), 0));

  Var logits = input.query.adapted + blend(prototypes.shifts(input.query), weights);
  if (options.process) {
    // One Newton step towards the mode of a Gaussian-process classifier, with a learned curvature.
    const Var residuals = input.y - softmax(input.support.adapted + blend(shifts, weights), 1);
    const Conditioned process = condition(options, parameters, input, residuals);
    logits = logits + 4 * exp(parameters.at(gain_name)) * matmul(transpose(process.cross), process.whitened);
  }
  const auto loss = [logits](const PointVars& query) {
    return sum(mask_of(query) * cross_entropy(logits, query.y));
  };
  return {.mean = logits, .loss = loss, .surprise = surprise};
}

}  // namespace tanml::meta::detail
