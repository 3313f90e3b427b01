// The meaning of every operation, in the plainest loops.
#include "reference/evaluate_node.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "tanml/autodiff/backend/program.hpp"
#include "tanml/autodiff/backend/scalar.hpp"

namespace tanml::autodiff::detail {
namespace {

/// One task's part of an input.
template <class T>
struct Argument {
  Shape shape;
  std::span<const T> values;

  T operator()(std::size_t row, std::size_t column) const { return values[row * shape[1] + column]; }
};

template <class T>
using Arguments = std::vector<Argument<T>>;

template <class T>
void map(const Node& node, Op op, const Arguments<T>& in, std::span<T> out) {
  std::vector<Strides> strides;
  for (const auto& argument : in) strides.push_back(stretched(row_major(argument.shape), node.shape));
  for (std::size_t position = 0; position < out.size(); ++position) {
    std::array<T, 3> x{};
    for (std::size_t i = 0; i < in.size(); ++i) x[i] = in[i].values[locate(position, node.shape, strides[i])];
    out[position] = formulas::apply(op, x[0], x[1], x[2], node.argument);
  }
}

template <class T>
void reduce(const Node& node, const Argument<T>& x, std::span<T> out) {
  const Op combine = combiner(node.op);
  const Strides strides = row_major(x.shape);
  for (std::size_t position = 0; position < out.size(); ++position) {
    const std::size_t first = locate(position, node.shape, strides);
    T total = x.values[first];
    for (std::size_t k = 1; k < x.shape[node.axis]; ++k) {
      total = formulas::apply<T>(combine, total, x.values[first + k * strides[node.axis]], 0, 0);
    }
    out[position] = total;
  }
}

/// out(i, j) = Σₖ term(i, j, k)
template <class T, class Term>
void contract(const Shape& shape, std::size_t terms, std::span<T> out, Term term) {
  for (std::size_t i = 0; i < shape[0]; ++i) {
    for (std::size_t j = 0; j < shape[1]; ++j) {
      for (std::size_t k = 0; k < terms; ++k) out[i * shape[1] + j] += term(i, j, k);
    }
  }
}

template <class T>
void cholesky(const Argument<T>& a, std::span<T> out) {
  const std::size_t n = a.shape[0];
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      T rest = a(i, j);
      for (std::size_t k = 0; k < j; ++k) rest -= out[i * n + k] * out[j * n + k];
      out[i * n + j] = i == j ? std::sqrt(rest) : rest / out[j * n + j];
    }
  }
}

template <class T>
void solve_triangular(const Argument<T>& lower, const Argument<T>& b, bool transposed, std::span<T> out) {
  const std::size_t n = b.shape[0];
  const std::size_t columns = b.shape[1];
  const auto row = [&](std::size_t step) { return transposed ? n - 1 - step : step; };
  for (std::size_t column = 0; column < columns; ++column) {
    for (std::size_t step = 0; step < n; ++step) {
      const std::size_t i = row(step);
      T rest = b(i, column);
      for (std::size_t solved = 0; solved < step; ++solved) {
        const std::size_t k = row(solved);
        rest -= (transposed ? lower(k, i) : lower(i, k)) * out[k * columns + column];
      }
      out[i * columns + column] = rest / lower(i, i);
    }
  }
}

template <class T>
void transpose_or_slice(const Node& node, const Argument<T>& x, std::span<T> out) {
  Strides strides = row_major(x.shape);
  const std::size_t first = node.op == Op::slice ? node.argument * strides[node.axis] : 0;
  if (node.op == Op::transpose) std::swap(strides[node.axis], strides[node.argument]);
  for (std::size_t position = 0; position < out.size(); ++position) {
    out[position] = x.values[first + locate(position, node.shape, strides)];
  }
}

template <class T>
void concatenate(const Node& node, const Arguments<T>& parts, std::span<T> out) {
  const Strides strides = row_major(node.shape);
  std::size_t first = 0;
  for (const auto& part : parts) {
    for (std::size_t position = 0; position < part.values.size(); ++position) {
      out[first + locate(position, part.shape, strides)] = part.values[position];
    }
    first += part.shape[node.axis] * strides[node.axis];
  }
}

template <class T>
void gather_or_scatter(const Node& node, const Argument<T>& x, const Argument<T>& positions,
                       std::span<T> out) {
  const bool gathers = node.op == Op::gather;
  const std::size_t width = out.size() / node.shape[0];
  for (std::size_t i = 0; i < positions.values.size(); ++i) {
    const std::size_t row = to_word(positions.values[i]);
    if (row >= (gathers ? x.shape[0] : node.shape[0])) continue;
    for (std::size_t j = 0; j < width; ++j)
      out[(gathers ? i : row) * width + j] += x.values[(gathers ? row : i) * width + j];
  }
}

/// `out` starts as zeros.
template <class T>
void evaluate_for_task(const Node& node, const Arguments<T>& in, std::span<T> out) {
  switch (node.op) {
    case Op::stop_gradient:
    case Op::custom:
    case Op::debug_print:
    case Op::broadcast:
    case Op::per_task:
      return map(node, Op::identity, in, out);
    case Op::sum:
    case Op::max:
    case Op::min:
      return reduce(node, in[0], out);
    case Op::matmul:
      return contract(node.shape, in[0].shape[1], out,
                      [&](auto i, auto j, auto k) { return in[0](i, k) * in[1](k, j); });
    case Op::finish_distances:
      return contract(node.shape, in[2].shape[1], out, [&](auto i, auto j, auto k) {
        const T difference = in[2](i, k) - in[3](j, k);
        return difference * difference;
      });
    case Op::cholesky:
      return cholesky(in[0], out);
    case Op::solve_triangular:
      return solve_triangular(in[0], in[1], node.argument != 0, out);
    case Op::transpose:
    case Op::slice:
      return transpose_or_slice(node, in[0], out);
    case Op::concatenate:
      return concatenate(node, in, out);
    case Op::gather:
    case Op::scatter:
      return gather_or_scatter(node, in[0], in[1], out);
    default:
      return map(node, node.op, in, out);
  }
}

template <class T>
void fill(const Graph& graph, const Node& node, const std::vector<const Tensor*>& inputs, std::span<T> out) {
  if (node.op == Op::reshape || node.op == Op::stack_tasks || node.op == Op::unstack_tasks ||
      node.op == Op::sum_tasks) {
    // The elements keep their order. Only a sum over tasks wraps around.
    const auto in = inputs[0]->values<T>();
    std::copy_n(in.begin(), out.size(), out.begin());
    for (std::size_t position = out.size(); position < in.size(); ++position)
      out[position % out.size()] += in[position];
    return;
  }
  const std::size_t size = element_count(node.shape);
  for (std::size_t task = 0; task < out.size() / size; ++task) {
    Arguments<T> in;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const Node& input = graph[node.inputs[i]];
      const std::size_t count = element_count(input.shape);
      in.push_back(
          {input.shape, inputs[i]->values<T>().subspan(input.tasks.shared() ? 0 : task * count, count)});
    }
    evaluate_for_task(node, in, out.subspan(task * size, size));
  }
}

}  // namespace

Tensor evaluate_node(const Graph& graph, NodeId id, const std::vector<const Tensor*>& inputs,
                     Precision precision) {
  const Node& node = graph[id];
  if (node.op == Op::constant) return node.value->to(precision);
  Tensor result =
      Tensor::full(ArrayType{.shape = node.shape, .tasks = node.tasks.size()}.full_shape(), 0, precision);
  with_scalar(precision, [&]<class T>(T) { fill(graph, node, inputs, result.values<T>()); });
  return result;
}

}  // namespace tanml::autodiff::detail
