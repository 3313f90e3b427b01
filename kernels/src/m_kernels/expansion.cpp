#include "m_kernels/expansion.hpp"

#include <fmt/format.h>

#include "m_kernels/profile.hpp"
#include "numerics/exponentials.hpp"

namespace tanml::kernels::detail {

Expansion::Expansion(const MKernel& kernel, const Matrix& x, Values alpha, std::size_t order)
    : kernel_(kernel), tuples_(multiset_tuples(kernel, x, order)) {
  weights_.reserve(tuples_.columns());
  for_each_multiset(x.rows(), order, [&](std::span<const std::size_t> members) {
    double weight = orderings(members);
    for (const std::size_t member : members) weight *= alpha[member];
    weights_.push_back(weight);
  });
}

double Expansion::operator()(const Tuple& rest) const {
  const std::size_t dimensions = tuples_.rows() - 1;
  if (rest.product.size() != dimensions) {
    throw Error(fmt::format("a point has {} coordinates, but the machine's have {}", rest.product.size(),
                            dimensions));
  }
  if (is_exponential(kernel_)) {
    Vector coefficients(1.0, dimensions + 1);
    coefficients[std::slice(0, dimensions, 1)] = rest.product;
    return sum_exponentials(tuples_, weights_, coefficients, rest.own_terms, kernel_.nu);
  }
  Vector values(weights_.size());
  kernel_values(kernel_, tuples_, rest, values);
  return dot(weights_, values);
}

}  // namespace tanml::kernels::detail
