#include "gradcheck/closed_form.hpp"

#include <algorithm>
#include <functional>

namespace tanml::apps::gradcheck {
namespace {

using Vector = std::vector<long double>;

/// (2/n) Xᵀ(Xθ − y) is the gradient of the loss. Without y it is the Hessian times θ.
Vector loss_gradient(const meta::Points& points, const Vector& theta, bool with_targets) {
  Vector gradient(theta.size());
  for (std::size_t row = 0; row < points.size(); ++row) {
    const auto x = points.x.values<double>().subspan(row * theta.size(), theta.size());
    long double residual = with_targets ? -points.y[row] : 0;
    for (std::size_t i = 0; i < theta.size(); ++i) residual += x[i] * theta[i];
    for (std::size_t i = 0; i < theta.size(); ++i)
      gradient[i] += 2 * residual * x[i] / static_cast<long double>(points.size());
  }
  return gradient;
}

}  // namespace

autodiff::Tensor closed_form(const std::vector<meta::Task>& tasks, const autodiff::Tensor& start,
                             double alpha) {
  const Vector theta0(start.values<double>().begin(), start.values<double>().end());
  const auto descend = [&](Vector from, const Vector& slope) {
    for (std::size_t i = 0; i < from.size(); ++i) from[i] -= alpha * slope[i];
    return from;
  };
  Vector total(theta0.size());
  for (const meta::Task& task : tasks) {
    const Vector outer =
        loss_gradient(task.query, descend(theta0, loss_gradient(task.support, theta0, true)), true);
    const Vector term = descend(outer, loss_gradient(task.support, outer, false));
    std::transform(total.begin(), total.end(), term.begin(), total.begin(), std::plus<>());
  }
  return {start.shape(), std::vector<double>(total.begin(), total.end())};
}

}  // namespace tanml::apps::gradcheck
