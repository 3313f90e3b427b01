#include <fmt/format.h>

#include "tanml/autodiff/ops.hpp"
#include "tape/graph.hpp"
#include "tape/low_rank.hpp"

namespace tanml::autodiff {

using detail::Op;
using detail::record;

namespace {

bool is_square(const Shape& shape) { return shape.size() == 2 && shape[0] == shape[1]; }

bool is_vector_or_matrix(const Shape& shape) { return shape.size() == 1 || shape.size() == 2; }

Error shape_error(std::string_view operation, const Var& a, const Var& b, std::string_view need) {
  return Error{fmt::format("{}: got shapes {} and {}, but needs {}", operation, to_string(a.shape()),
                           to_string(b.shape()), need)};
}

}  // namespace

Var detail::centred(const Var& rows, const Var& around) { return rows - stop_gradient(mean(around, 0)); }

Var matmul(const Var& a, const Var& b) {
  const Shape left = a.shape();
  const Shape right = b.shape();
  if (!is_vector_or_matrix(left) || !is_vector_or_matrix(right) || left.back() != right.front()) {
    throw shape_error("matmul", a, b, "(m, k) and (k, n), where m or n may be absent");
  }
  if (left.size() == 2 && right.size() == 2) {
    if (const auto cheaper = detail::multiply_by_factors(a, b)) return *cheaper;
  }
  const std::size_t inner = left.back();
  const std::size_t rows = a.size() / inner;
  const std::size_t columns = b.size() / inner;
  Shape result(left.begin(), left.end() - 1);
  result.insert(result.end(), right.begin() + 1, right.end());
  return reshape(record({.op = Op::matmul, .shape = {rows, columns}},
                        {reshape(a, {rows, inner}), reshape(b, {inner, columns})}),
                 result);
}

Var squared_distances(const Var& a, const Var& b) {
  if (a.shape().size() != 2 || b.shape().size() != 2 || a.shape()[1] != b.shape()[1]) {
    throw shape_error("squared_distances", a, b, "(m, d) and (r, d)");
  }
  const Var left = detail::centred(a, b);
  const Var right = detail::centred(b, b);
  const bool narrow = b.shape()[1] < b.shape()[0];  // The factor goes on the smaller matrix.
  const Var products = narrow ? matmul(-2 * left, transpose(right)) : -2 * matmul(left, transpose(right));
  const Var partial = products + sum(square(right), 1);
  return record({.op = Op::finish_distances, .shape = partial.shape()},
                {partial, sum(square(left), 1, Keep::yes), a, b});
}

Var cholesky(const Var& a) {
  if (!is_square(a.shape()))
    throw Error(fmt::format("cholesky: shape {} is not square", to_string(a.shape())));
  return record({.op = Op::cholesky, .shape = a.shape()}, {a});
}

Var solve_triangular(const Var& lower, const Var& b, Transposed transposed) {
  if (!is_square(lower.shape()) || !is_vector_or_matrix(b.shape()) || b.shape()[0] != lower.shape()[0]) {
    throw shape_error("solve_triangular", lower, b, "(n, n) and (n, k), where k may be absent");
  }
  const Shape matrix{b.shape()[0], b.size() / b.shape()[0]};
  const Var solution = record(
      {.op = Op::solve_triangular, .shape = matrix, .argument = transposed == Transposed::yes ? 1U : 0U},
      {lower, reshape(b, matrix)});
  return reshape(solution, b.shape());
}

}  // namespace tanml::autodiff
