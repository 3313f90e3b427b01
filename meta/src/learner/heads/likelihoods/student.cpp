// Numbers: Student's t about the posterior mean, after a learned warp.
#include "learner/heads/head.hpp"
#include "learner/heads/likelihoods/student_t.hpp"
#include "learner/heads/likelihoods/warp.hpp"
#include "learner/heads/prototypes.hpp"
#include "learner/parts.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::meta::detail {
namespace {

constexpr const char* task_tails_name = "head.task_tails";
constexpr const char* row_tails_name = "head.row_tails";
constexpr const char* smear_name = "head.smear";
constexpr const char* error_name = "head.error";

Var as_matrix(const Var& x) { return reshape(x, {x.shape()[0], x.size() / x.shape()[0]}); }

/// What the support points say of the query, before the warp is undone.
struct Posterior {
  Var centre;
  Var squared_scale;
  Var freedom;
  Var support_loss;
};

/// Each prototype is the mean of a Student-t process: a Gaussian one, times a scale that varies by task.
/// Their mixture is summed up as one t distribution for each query row.
Posterior infer(const ParameterVars& parameters, const LikelihoodInput& input, const TaskPrior& prior,
                const Var& z) {
  const Var residuals = for_each_prototype(z - input.support.initial) - prior.shifts(input.support);
  // The algorithm has seen the support points, so only the residuals at θ0 can say how likely they are.
  const Var adaptation = input.support.adapted - input.support.initial;
  const TaskPrior::Conditioned process =
      prior.condition(autodiff::concatenate({as_matrix(residuals), adaptation}, 1));
  const std::size_t outputs = z.shape()[1];
  const std::size_t prototypes = residuals.shape()[2];
  const std::size_t columns = outputs * prototypes;

  const Var whitened = slice(process.whitened, 1, 0, columns);
  const Var misfits = sum(reshape(sum(square(whitened), 0), {outputs, prototypes}), 0);
  const Var count = sum(input.mask) * static_cast<double>(outputs);
  const Var task_freedom = 1 / (0.005 + 0.5 * sigmoid(parameters.at(task_tails_name)));
  const auto [weights, support_loss] = prior.weigh(student_loss(misfits, count, task_freedom));

  const Var corrections = matmul(transpose(process.cross), process.whitened);
  const Var shifts = prior.shifts(input.query);
  const Var centres = shifts + reshape(slice(corrections, 1, 0, columns), shifts.shape());
  const Var centre = blend(centres, weights);
  const Var disagreement = blend(square(centres - for_each_prototype(centre)), weights);
  const Var task_scale = (task_freedom + sum(weights * misfits)) / (task_freedom + count);
  return {.centre = centre + input.query.adapted - slice(corrections, 1, columns, columns + outputs),
          .squared_scale = task_scale * process.variance + disagreement,
          .freedom = 1 / (1 / (task_freedom + count) + 0.5 * sigmoid(parameters.at(row_tails_name))),
          .support_loss = support_loss + static_cast<double>(outputs) * process.log_determinant};
}

class Student final : public Likelihood {
 public:
  explicit Student(bool warps) : warps_(warps) {}

  ParameterSpecs parameter_specs(const HeadSizes& sizes, bool /*has_process*/) const override {
    ParameterSpecs specs{{task_tails_name, scalar_spec(-1.5)},
                         {row_tails_name, scalar_spec(-2.5)},
                         {interval_width_name, scalar_spec(0)},
                         {smear_name, scalar_spec(0)},
                         {error_name, {.start = Tensor::full({sizes.outputs}, 0)}}};
    if (warps_) specs.merge(Warp::parameter_specs(sizes.outputs));
    return specs;
  }

  Var adaptation_targets(const ParameterVars& parameters, const Var& y) const override {
    return warp_of(parameters).apply(y);
  }

  bool has_intervals() const override { return true; }

  Forecast forecast(const ParameterVars& parameters, const LikelihoodInput& input,
                    const TaskPrior& prior) const override {
    const Warp warp = warp_of(parameters);
    const Posterior posterior = infer(parameters, input, prior, warp.apply(input.y));
    const Var mean = warp.restore(posterior.centre, exp(parameters.at(smear_name)) * posterior.squared_scale);
    const Var half_width = exp(parameters.at(interval_width_name)) *
                           student_95th_percentile(posterior.freedom) * sqrt(posterior.squared_scale);
    const auto loss = [warp, posterior, mean, half_width,
                       error = parameters.at(error_name)](const PointVars& query) {
      const Var squared_offset = square(warp.apply(query.y) - posterior.centre);
      const Var row_loss = student_loss(squared_offset / posterior.squared_scale, 1, posterior.freedom) +
                           0.5 * log(posterior.squared_scale) - warp.log_slope(query.y);
      // The likelihood alone would neglect the mean of a long tail, which is what a squared error asks for.
      const Var squared_error = 0.5 * square(query.y - mean) * exp(-2 * error) + error;
      // Least where one row in ten lies outside the interval, whatever the shape of the distribution.
      const Var miss = 0.1 * log(half_width) + 0.5 * log(maximum(squared_offset / square(half_width), 1));
      return sum(query.mask() * sum(0.7 * row_loss + 0.3 * squared_error + 0.1 * miss, 1));
    };
    return {.mean = mean,
            .lower = warp.restore(posterior.centre - half_width),
            .upper = warp.restore(posterior.centre + half_width),
            .loss = loss,
            .support_loss = posterior.support_loss -
                            sum(reshape(input.mask, {input.mask.size(), 1}) * warp.log_slope(input.y))};
  }

 private:
  Warp warp_of(const ParameterVars& parameters) const { return warps_ ? Warp(parameters) : Warp(); }

  bool warps_;
};

}  // namespace

extern const LikelihoodRow student_row{.name = "student",
                                       .make = [](const BayesianHead& options) -> LikelihoodPtr {
                                         return std::make_shared<Student>(options.warp);
                                       },
                                       .suits = [](const TaskData& data) { return data.classes == 0; }};

}  // namespace tanml::meta::detail
