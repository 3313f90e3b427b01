#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "check/differences.hpp"
#include "check/differentiable.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tanml/autodiff/random.hpp"

namespace tanml::autodiff {
namespace {

/// Random weights turn any results into one number that still feels each of their elements.
Var project(const std::vector<Var>& results, const Tape& tape, std::uint64_t stream) {
  Random random(0, stream);
  Var total = 0;
  for (const Var& result : results) {
    const Var rows = result.tasks().shared() ? result : stack_tasks(result);
    total = total + sum(rows * tape.constant(random.uniform_tensor(rows.shape(), 0.5, 1.5)));
  }
  return total;
}

/// What central differences leave on a well-scaled function: truncation and rounding, with room to spare.
/// An excused error counts as no less, so that a badly chosen step cannot make a check pass.
double usual_error(double step) {
  return 10 * (step * step + detail::machine_epsilon(Precision::float64) / step);
}

double gradient_error(const Differentiable& f, const detail::Differences& differences, double step,
                      double magnitude) {
  const std::vector<Tensor> gradient = f.gradient();
  double worst = 0;
  for (std::size_t argument = 0; argument < gradient.size(); ++argument) {
    ArgumentCheck check{.name = f.names[argument],
                        .gradient = gradient[argument],
                        .differences = differences.slopes(argument)};
    detail::measure_errors(check);
    if (!std::isfinite(check.relative_error)) return check.relative_error;
    worst = std::max(worst, std::min(check.relative_error, usual_error(step)));
    const double largest = detail::largest_entry(check);
    for (std::size_t position = 0; position < check.gradient.size(); ++position) {
      const double gap = std::abs(check.gradient[position] - check.differences[position]);
      if (gap > worst * largest && !differences.explain(argument, check, position, magnitude))
        worst = gap / largest;
    }
  }
  return worst;
}

}  // namespace

std::vector<double> check_derivatives(const MultiFunction& f, const std::vector<Tensor>& arguments,
                                      const CheckOptions& options) {
  constexpr std::string_view caller = "check_derivatives";
  detail::check_step(caller, options.step);

  // Each order is the gradient of a projection of the order before it.
  MultiFunction scalar = [&](const std::vector<Var>& x) { return project({f(x)}, x[0].tape(), 0); };
  // A derivative may be what is left of terms as large as a lower order, and then it rounds as they do.
  double magnitude = 0;
  std::vector<double> errors;
  for (std::size_t order = 1; order <= options.order; ++order) {
    const Differentiable compiled =
        detail::compile_differentiable(caller, scalar, arguments, options.device, Precision::float64);
    const detail::Differences differences(compiled, options.step, Scheme::central);
    if (!std::isfinite(differences.value())) break;
    magnitude = std::max(magnitude, std::abs(differences.value()));
    errors.push_back(gradient_error(compiled, differences, options.step, magnitude));
    scalar = [scalar, order](const std::vector<Var>& x) {
      return project(value_and_grad(scalar, x).gradients, x[0].tape(), order);
    };
  }
  // What is not finite has no derivatives, however finite the rules make them.
  errors.resize(options.order, std::numeric_limits<double>::infinity());
  return errors;
}

}  // namespace tanml::autodiff
