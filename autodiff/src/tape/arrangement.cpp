#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "tanml/autodiff/ops.hpp"
#include "tape/graph.hpp"
#include "tape/low_rank.hpp"

namespace tanml::autodiff {

using detail::checked_axis;
using detail::Op;
using detail::record;

namespace {

void check_rows(std::string_view operation, const Var& x, const Var& positions, std::size_t rows) {
  if (x.shape().empty() || positions.shape().size() != 1) {
    throw Error(fmt::format("{}: needs rows and a vector of positions, but got shapes {} and {}", operation,
                            to_string(x.shape()), to_string(positions.shape())));
  }
  if (rows > std::size_t{1} << 24) {
    throw Error(fmt::format("{}: {} rows are more than the 2^24 that float32 can count", operation, rows));
  }
}

}  // namespace

Var reshape(const Var& x, const Shape& shape) {
  if (element_count(shape) != x.size()) {
    throw Error(
        fmt::format("reshape: shapes {} and {} differ in size", to_string(x.shape()), to_string(shape)));
  }
  return shape == x.shape() ? x : record({.op = Op::reshape, .shape = shape}, {x});
}

Var flatten(const Var& x) { return reshape(x, {x.size()}); }

Var broadcast(const Var& x, const Shape& shape) {
  const Shape from = x.shape();
  const auto fits = [](std::size_t old_length, std::size_t length) {
    return old_length == length || old_length == 1;
  };
  if (from.size() > shape.size() || !std::equal(from.rbegin(), from.rend(), shape.rbegin(), fits)) {
    throw Error(fmt::format("broadcast: shape {} does not stretch to {}", to_string(from), to_string(shape)));
  }
  return shape == from ? x : record({.op = Op::broadcast, .shape = shape}, {x});
}

Var transpose(const Var& x, int first, int second) {
  Shape shape = x.shape();
  const auto [low, high] =
      std::minmax({checked_axis("transpose", shape, first), checked_axis("transpose", shape, second)});
  if (low == high || detail::node_of(x).symmetric) return x;
  if (detail::made_by(x, Op::transpose) && detail::node_of(x).axis == low &&
      detail::node_of(x).argument == high) {
    return detail::input_of(x, 0);
  }
  std::swap(shape[low], shape[high]);
  return record({.op = Op::transpose, .shape = shape, .axis = low, .argument = high}, {x});
}

Var slice(const Var& x, int axis, std::size_t begin, std::size_t end) {
  Shape shape = x.shape();
  const std::size_t cut = checked_axis("slice", shape, axis);
  if (begin >= end || end > shape[cut]) {
    throw Error(fmt::format("slice: [{}, {}) is not a range within axis {} of shape {}", begin, end, axis,
                            to_string(shape)));
  }
  if (end - begin == shape[cut]) return x;
  if (const auto part = detail::slice_by_parts(x, begin, end)) return *part;
  shape[cut] = end - begin;
  return record({.op = Op::slice, .shape = shape, .axis = cut, .argument = begin}, {x});
}

Var at(const Var& x, std::size_t position) {
  const Shape shape = x.shape();
  if (shape.empty() || position >= shape[0])
    throw Error(
        fmt::format("at: shape {} has no row {}", to_string(shape), static_cast<std::ptrdiff_t>(position)));
  return reshape(slice(x, 0, position, position + 1), detail::prefixed({}, shape, 1));
}

Var concatenate(const std::vector<Var>& parts, int axis) {
  if (parts.empty()) throw Error("concatenate: there is nothing to join");
  Shape shape = parts.front().shape();
  const std::size_t joined = checked_axis("concatenate", shape, axis);
  if (parts.size() == 1) return parts.front();
  std::size_t total = 0;
  for (const Var& part : parts) {
    const Shape own = part.shape();
    if (own.size() == shape.size()) shape[joined] = own[joined];
    if (own != shape) {
      throw Error(fmt::format("concatenate: shapes {} and {} differ beside axis {}",
                              to_string(parts.front().shape()), to_string(own), axis));
    }
    total += own[joined];
  }
  shape[joined] = total;
  return record({.op = Op::concatenate, .shape = shape, .axis = joined}, parts);
}

Var stack(const std::vector<Var>& parts) {
  if (parts.empty()) throw Error("stack: there is nothing to join");
  const Tape tape = detail::common_tape("stack", parts);
  std::vector<Var> rows;
  rows.reserve(parts.size());
  for (const Var& part : parts) {
    if (part.shape() != parts[0].shape())
      throw Error(fmt::format("stack: shapes {} and {} differ", to_string(parts[0].shape()),
                              to_string(part.shape())));
    rows.push_back(reshape(detail::lifted(part, tape), detail::prefixed({1}, part.shape())));
  }
  return concatenate(rows, 0);
}

Var gather(const Var& x, const Var& positions) {
  Shape shape = x.shape();
  check_rows("gather", x, positions, shape.empty() ? 0 : shape[0]);
  shape[0] = positions.size();
  return record({.op = Op::gather, .shape = shape}, {x, positions});
}

Var scatter(const Var& x, const Var& positions, std::size_t rows) {
  Shape shape = x.shape();
  check_rows("scatter", x, positions, rows);
  if (shape[0] != positions.size()) {
    throw Error(fmt::format("scatter: got {} rows but {} positions", shape[0], positions.size()));
  }
  shape[0] = rows;
  return record({.op = Op::scatter, .shape = shape}, {x, positions});
}

}  // namespace tanml::autodiff
