#include <fmt/format.h>

#include <limits>

#include "m_kernels/expansion.hpp"
#include "m_kernels/monomials.hpp"
#include "m_kernels/profile.hpp"
#include "numerics/points.hpp"
#include "svm/training.hpp"

namespace tanml::kernels {
namespace {

using namespace detail;

constexpr double max_listed_weights = 1e6;

/// The points whose α is not 0.
struct Support {
  Matrix x;
  std::vector<double> alpha{};
};

Support checked_support(const Machine& machine) {
  check(machine.kernel);
  check_q(machine.q);
  const Matrix x = checked_points(machine.x, "the machine's x");
  check_values(machine.alpha, x.rows(), "alpha");
  check_memory(machine.kernel, machine.q, x.rows(), x.columns(), std::numeric_limits<std::size_t>::max());
  Support support{Matrix(0, x.columns())};
  for (std::size_t i = 0; i < x.rows(); ++i) {
    if (machine.alpha[i] == 0) continue;
    support.x.add_row(x.row(i));
    support.alpha.push_back(machine.alpha[i]);
  }
  return support;
}

/// τₖ² (Σᵢ αᵢ ϑₖ(xᵢ))^(2q − 1) for each feature k.
Vector coefficients(const Monomials& monomials, const Support& support, std::size_t q) {
  Vector moments(monomials.size());
  for (std::size_t i = 0; i < support.x.rows(); ++i)
    add_scaled(moments, support.alpha[i], monomials(support.x.row(i)));
  return to_vector(monomials.squared_weights()) * std::pow(moments, static_cast<double>(2 * q - 1));
}

}  // namespace

std::vector<double> Machine::predict(const Tensor& points) const {
  const Support support = checked_support(*this);
  const Matrix rows = checked_points(points, "the input");
  if (rows.columns() != support.x.columns()) {
    throw Error(
        fmt::format("the input has {} columns, but the machine has {}", rows.columns(), support.x.columns()));
  }

  std::vector<double> values(rows.rows(), bias);
  if (Cost(kernel, q, alpha.size(), rows.columns()).explicit_features) {
    const Monomials monomials(kernel, rows.columns());
    const Vector weights = coefficients(monomials, support, q);
    for (std::size_t i = 0; i < rows.rows(); ++i) values[i] += dot(weights, monomials(rows.row(i)));
  } else {
    const Expansion expansion(kernel, support.x, support.alpha, 2 * q - 1);
    for (std::size_t i = 0; i < rows.rows(); ++i) values[i] += expansion(tuple_of(kernel, {rows.row(i)}));
  }
  return values;
}

std::vector<Weight> Machine::weights() const {
  const Support support = checked_support(*this);
  if (Monomials::count(kernel, support.x.columns()) > max_listed_weights) return {};
  const Monomials monomials(kernel, support.x.columns());
  const Vector values = coefficients(monomials, support, q);
  std::vector<Weight> list;
  for (std::size_t k = 0; k < monomials.size(); ++k) list.push_back({monomials.inputs(k), values[k]});
  return list;
}

}  // namespace tanml::kernels
