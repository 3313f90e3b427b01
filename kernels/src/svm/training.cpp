#include "svm/training.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "m_kernels/profile.hpp"
#include "numerics/points.hpp"

namespace tanml::kernels {
namespace detail {

void check_q(std::size_t q) {
  if (q < 1 || q > 3) throw Error(fmt::format("q is {}, but must be 1, 2 or 3", q));
}

Matrix checked_problem(const Tensor& x, Values y, const SvmOptions& options) {
  check_q(options.q);
  Matrix points = checked_points(x, "x");
  check_values(y, points.rows(), "y");
  if (y.empty()) throw Error("there are no points to train on");
  if (options.risk == Risk::hinge) {
    const auto positive = static_cast<std::size_t>(std::count(y.begin(), y.end(), 1.0));
    const auto negative = static_cast<std::size_t>(std::count(y.begin(), y.end(), -1.0));
    if (positive == 0 || negative == 0 || positive + negative != y.size()) {
      throw Error(
          fmt::format("the hinge risk needs both 1 and -1 as targets, and nothing else, but of {} targets {} "
                      "are 1 and {} are -1",
                      y.size(), positive, negative));
    }
  }
  return points;
}

std::optional<Machine> fit(const DualForm& form, const Matrix& x, const Vector& y,
                           const SvmOptions& options) {
  const double penalty = options.c / static_cast<double>(y.size());
  const auto solution =
      options.risk == Risk::ridge ? solve_ridge(form, y, penalty) : solve_hinge(form, y, penalty);
  if (!solution || !std::isfinite(solution->bias + solution->alpha.sum())) return std::nullopt;
  return Machine{.kernel = options.kernel,
                 .q = options.q,
                 .x = to_tensor(x),
                 .alpha = {std::begin(solution->alpha), std::end(solution->alpha)},
                 .bias = solution->bias};
}

}  // namespace detail

Machine train_svm(const Tensor& x, std::span<const double> y, const SvmOptions& options) {
  using namespace detail;
  const Matrix points = checked_problem(x, y, options);
  check(options.kernel);
  if (!(std::isfinite(options.c) && options.c > 0))
    throw Error(fmt::format("C is {}, but must be above 0", options.c));
  check_memory(options.kernel, options.q, points.rows(), points.columns(), options.max_bytes);

  std::optional<Machine> machine =
      fit(DualForm(options.kernel, options.q, points), points, to_vector(y), options);
  if (!machine) {
    throw Error(fmt::format(
        "rounding errors keep the machine from converging at C = {}: lower C, nu or the degree", options.c));
  }
  return std::move(*machine);
}

}  // namespace tanml::kernels
