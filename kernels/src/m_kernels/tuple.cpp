#include "m_kernels/tuple.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "m_kernels/profile.hpp"
#include "numerics/points.hpp"

namespace tanml::kernels::detail {
namespace {

void add_point(const MKernel& kernel, Values point, Tuple& tuple) {
  for (std::size_t d = 0; d < point.size(); ++d) tuple.product[d] *= point[d];
  tuple.own_terms += own_term(kernel, point);
}

}  // namespace

Tuple tuple_of(const MKernel& kernel, std::initializer_list<Values> points) {
  Tuple tuple{Vector(1.0, points.begin()->size())};
  for (const Values point : points) {
    if (point.size() != tuple.product.size()) {
      throw Error(
          fmt::format("a kernel got points of {} and of {} coordinates", tuple.product.size(), point.size()));
    }
    add_point(kernel, point, tuple);
  }
  return tuple;
}

Tuple even_tuple_of(const MKernel& kernel, const Tensor& points) {
  const Matrix rows = checked_points(points, "an m-kernel's input");
  if (rows.rows() == 0 || rows.rows() % 2 != 0) {
    throw Error(fmt::format("an m-kernel got {} points, but takes 2, 4, 6 or any even number", rows.rows()));
  }
  Tuple tuple{Vector(1.0, rows.columns())};
  for (std::size_t i = 0; i < rows.rows(); ++i) add_point(kernel, rows.row(i), tuple);
  return tuple;
}

double kernel_value(const MKernel& kernel, const Tuple& points) {
  return profile(kernel, points.product.sum() + points.own_terms);
}

double multiset_count(std::size_t count, std::size_t size) {
  double ways = 1;
  for (std::size_t i = 0; i < size; ++i)
    ways = ways * static_cast<double>(count + i) / static_cast<double>(i + 1);
  return ways;
}

void for_each_multiset(std::size_t count, std::size_t size,
                       const std::function<void(std::span<const std::size_t>)>& visit) {
  if (count == 0) return;
  std::vector<std::size_t> members(size, 0);
  while (members.front() < count) {
    visit(members);
    std::size_t place = size - 1;
    for (; place > 0 && members[place] == members[place - 1]; --place) members[place] = 0;
    ++members[place];
  }
}

double orderings(std::span<const std::size_t> members) {
  double ways = 1;
  double run = 1;
  for (std::size_t i = 1; i < members.size(); ++i) {
    run = members[i] == members[i - 1] ? run + 1 : 1;
    ways = ways * static_cast<double>(i + 1) / run;
  }
  return ways;
}

Matrix multiset_tuples(const MKernel& kernel, const Matrix& points, std::size_t size) {
  const std::size_t dimensions = points.columns();
  Matrix tuples(dimensions + 1, static_cast<std::size_t>(multiset_count(points.rows(), size)));
  Tuple tuple{Vector(dimensions)};
  std::size_t column = 0;
  for_each_multiset(points.rows(), size, [&](std::span<const std::size_t> members) {
    tuple.product = 1;
    tuple.own_terms = 0;
    for (const std::size_t member : members) add_point(kernel, points.row(member), tuple);
    for (std::size_t d = 0; d < dimensions; ++d) tuples(d, column) = tuple.product[d];
    tuples(dimensions, column++) = tuple.own_terms;
  });
  return tuples;
}

void kernel_values(const MKernel& kernel, const Matrix& tuples, const Tuple& rest, std::span<double> values) {
  std::fill(values.begin(), values.end(), rest.own_terms);
  for (std::size_t row = 0; row < tuples.rows(); ++row) {
    add_scaled(values, row < rest.product.size() ? rest.product[row] : 1,
               tuples.row(row).first(values.size()));
  }
  apply_profile(kernel, values);
}

}  // namespace tanml::kernels::detail
