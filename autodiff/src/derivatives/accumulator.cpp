#include "derivatives/accumulator.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace tanml::autodiff::detail {

void Accumulator::add(const Adjoint& term) {
  guarded_ = guarded_ || term.guarded;
  const auto alike = [&](const Var& total) { return total.tasks() == term.value.tasks(); };
  if (const auto total = std::find_if(totals_.begin(), totals_.end(), alike); total != totals_.end()) {
    *total = *total + term.value;
  } else {
    totals_.push_back(term.value);
  }
}

void Accumulator::add_slice(const Adjoint& term, std::size_t axis, std::size_t begin) {
  guarded_ = guarded_ || term.guarded;
  slices_.push_back({.axis = axis, .begin = begin, .value = term.value});
}

void Accumulator::add_rows(const Adjoint& term, const Var& positions) {
  guarded_ = guarded_ || term.guarded;
  rows_.push_back({.values = term.value, .positions = positions});
}

std::vector<Accumulator::Rows> Accumulator::take_rows() { return std::exchange(rows_, {}); }

std::optional<Adjoint> Accumulator::finish(const Var& x) {
  scatter_rows(x);
  std::stable_sort(slices_.begin(), slices_.end(), [](const Slice& a, const Slice& b) {
    return std::tie(a.axis, a.begin) < std::tie(b.axis, b.begin);
  });
  while (!slices_.empty()) add({.value = join_disjoint_slices(x)});
  std::optional<Var> whole;
  for (const Var& total : totals_) {
    const Var term = total.tasks() == x.tasks() ? total : sum_tasks(total);
    whole = whole ? *whole + term : term;
  }
  if (!whole) return std::nullopt;
  return Adjoint{.value = *whole, .guarded = guarded_};
}

void Accumulator::scatter_rows(const Var& x) {
  // A few stay apart, since the compiler does better with a scatter whose positions it can see.
  constexpr std::size_t few = 4;
  const bool joins = rows_.size() > few;
  std::vector<Var> values;
  std::vector<Var> positions;
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    values.push_back(rows_[i].values);
    positions.push_back(rows_[i].positions);
    if (joins && i + 1 < rows_.size() && rows_[i + 1].values.tasks() == values.back().tasks()) continue;
    add({.value = scatter(concatenate(values, 0), concatenate(positions, 0), x.shape()[0])});
    values.clear();
    positions.clear();
  }
  rows_.clear();
}

Var Accumulator::join_disjoint_slices(const Var& x) {
  const std::size_t axis = slices_.front().axis;
  std::vector<Var> parts;
  std::size_t begin = 0;
  std::size_t end = 0;
  const auto pad_to = [&](std::size_t position) {
    Shape gap = x.shape();
    gap[axis] = position - end;
    if (position > end) parts.push_back(lifted(broadcast(lifted(0, x.tape()), gap), x.tape(), x.tasks()));
  };
  std::vector<Slice> overlapping;
  for (const Slice& slice : slices_) {
    const std::size_t slice_end = slice.begin + slice.value.shape()[slice.axis];
    if (slice.axis == axis && slice.begin >= end) {
      pad_to(slice.begin);
      parts.push_back(slice.value);
      begin = slice.begin;
      end = slice_end;
    } else if (slice.axis == axis && slice.begin == begin && slice_end == end) {
      parts.back() = parts.back() + slice.value;
    } else {
      overlapping.push_back(slice);
    }
  }
  pad_to(x.shape()[axis]);
  slices_ = std::move(overlapping);
  return concatenate(parts, static_cast<int>(axis));
}

}  // namespace tanml::autodiff::detail
