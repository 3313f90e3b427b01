#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "tanml/autodiff/ops.hpp"
#include "tape/factored_rows.hpp"
#include "tape/graph.hpp"
#include "tape/low_rank.hpp"

namespace tanml::autodiff {

using detail::Op;
using detail::prefixed;
using detail::record;

namespace {

bool is_square(const Shape& shape) { return shape.size() == 2 && shape[0] == shape[1]; }

bool is_vector_or_matrix(const Shape& shape) { return shape.size() == 1 || shape.size() == 2; }

Error shape_error(std::string_view operation, const Var& a, const Var& b, std::string_view need) {
  return Error{fmt::format("{}: got shapes {} and {}, but needs {}", operation, to_string(a.shape()),
                           to_string(b.shape()), need)};
}

/// The axes before those of the matrices, broadcast. There are none if the operands do not fit each other.
std::optional<Shape> batch_axes(const Shape& left, const Shape& right) {
  if (left.empty() || right.empty() || left.back() != right[right.size() - (right.size() > 1 ? 2 : 1)])
    return std::nullopt;
  Shape batch;
  for (std::size_t from_end = std::max(left.size(), right.size()); from_end > 2; --from_end) {
    const auto length = [&](const Shape& shape) {
      return from_end > shape.size() ? 1 : shape[shape.size() - from_end];
    };
    if (length(left) != length(right) && length(left) != 1 && length(right) != 1) return std::nullopt;
    batch.push_back(std::max(length(left), length(right)));
  }
  return batch;
}

/// The products of (count, m, k) and (count, k, n), as the tasks of a new axis: one operation for any count.
Var multiply_as_tasks(const Var& a, const Var& b) {
  const TaskAxis tasks = a.tasks().shared() ? b.tasks() : a.tasks();
  if (!b.tasks().shared() && b.tasks() != tasks)
    throw Error("matmul: the operands are on different task axes");
  const std::size_t count = a.shape()[0];
  const TaskAxis products = a.tape().task_axis(count * std::max<std::size_t>(tasks.size(), 1));
  const auto spread = [&](const Var& x) {
    const Var all = tasks.shared() ? x : stack_tasks(x.tasks().shared() ? per_task(x, tasks) : x);
    return unstack_tasks(reshape(all, prefixed({products.size()}, x.shape(), 1)), products);
  };
  const Var all = stack_tasks(matmul(spread(a), spread(b)));
  return tasks.shared() ? all
                        : unstack_tasks(reshape(all, prefixed({tasks.size(), count}, all.shape(), 1)), tasks);
}

/// The same products, each an operation of its own.
Var multiply_in_turn(const Var& a, const Var& b) {
  std::vector<Var> products(a.shape()[0]);
  for (std::size_t index = 0; index < products.size(); ++index)
    products[index] = matmul(at(a, index), at(b, index));
  return stack(products);
}

Var batched_matmul(const Var& a, const Var& b, const Shape& batch) {
  const Shape left = a.shape();
  const Shape right = b.shape();
  const std::size_t k = left.back();
  if (right.size() <= 2) {
    return reshape(matmul(reshape(a, {a.size() / k, k}), b),
                   prefixed({left.begin(), left.end() - 1}, right, 1));
  }
  if (left.size() == 1) return matmul(transpose(b), a);
  if (left.size() == 2) return transpose(matmul(transpose(b), transpose(a)));

  const std::size_t m = left[left.size() - 2];
  const std::size_t n = right.back();
  const std::size_t count = element_count(batch);
  const auto in_a_row = [&](const Var& x, const Shape& matrix) {
    return reshape(broadcast(x, prefixed(batch, matrix)), prefixed({count}, matrix));
  };
  // In turn, products run about three times as fast, unless they are tiny. But each takes time to compile.
  const std::size_t most_in_turn = m * k * n >= std::size_t{16} * 16 * 16 ? 128 : 8;
  const auto multiply = count <= most_in_turn ? multiply_in_turn : multiply_as_tasks;
  return reshape(multiply(in_a_row(a, {m, k}), in_a_row(b, {k, n})), prefixed(batch, {m, n}));
}

Var finish_distances(const Var& partial, const Var& norms, const Var& a, const Var& b) {
  return record({.op = Op::finish_distances, .shape = partial.shape()}, {partial, norms, a, b});
}

}  // namespace

Var detail::centred(const Var& rows, const Var& around) { return rows - stop_gradient(mean(around, 0)); }

Var matmul(const Var& a, const Var& b) {
  const Shape left = a.shape();
  const Shape right = b.shape();
  const std::optional<Shape> batch = batch_axes(left, right);
  if (!batch) {
    throw shape_error("matmul", a, b,
                      "(m, k) and (k, n), where m or n may be absent and any axes before them broadcast");
  }
  if (!batch->empty()) return batched_matmul(a, b, *batch);
  if (left.size() == 2 && right.size() == 2) {
    if (const auto cheaper = detail::multiply_by_factors(a, b)) return *cheaper;
    if (detail::made_by(b, Op::transpose) && detail::is_same(a, detail::input_of(b, 0))) {
      if (const auto cheaper = detail::gram_by_factors(a)) return *cheaper;
    }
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
  if (const auto gram = detail::is_same(a, b) ? detail::gram_by_factors(a) : std::nullopt) {
    const Var norms = sum(square(a), 1, Keep::yes);
    const Var partial = transpose(norms) - 2 * *gram;
    // Only the factors are differentiated. The rows themselves serve where a distance cancels.
    const Var rough = partial + norms;
    return rough + stop_gradient(finish_distances(partial, norms, a, b) - rough);
  }
  const Var left = detail::centred(a, b);
  const Var right = detail::centred(b, b);
  const bool narrow = b.shape()[1] < b.shape()[0];  // The factor goes on the smaller matrix.
  const Var products = narrow ? matmul(-2 * left, transpose(right)) : -2 * matmul(left, transpose(right));
  const Var partial = products + sum(square(right), 1);
  return finish_distances(partial, sum(square(left), 1, Keep::yes), a, b);
}

Var cholesky(const Var& a) {
  if (!is_square(a.shape()))
    throw Error(
        fmt::format("cholesky: shape {} is not square, or is more than one matrix", to_string(a.shape())));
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
