#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "tape/graph.hpp"

namespace tanml::autodiff::detail {

/// The derivative of the final result with respect to one value.
struct Adjoint {
  Var value;
  /// It came through a select, so a zero in it must cancel even a NaN or infinity. That costs a little time.
  bool guarded = false;
};

/// The contributions to one value's adjoint. With none it is a zero that is never recorded. Those that cover
/// a part are joined at the end, which is far cheaper than padding each with zeros and adding them up.
class Accumulator {
 public:
  /// What came back through a gather.
  struct Rows {
    Var values;
    Var positions;
  };

  void add(const Adjoint& term);
  void add_slice(const Adjoint& term, std::size_t axis, std::size_t begin);
  void add_rows(const Adjoint& term, const Var& positions);

  bool empty() const { return totals_.empty() && slices_.empty() && rows_.empty(); }
  bool guarded() const { return guarded_; }
  /// Leaves those contributions to the caller.
  std::vector<Rows> take_rows();
  std::optional<Adjoint> finish(const Var& x);

 private:
  struct Slice {
    std::size_t axis;
    std::size_t begin;
    Var value;
  };

  Var join_disjoint_slices(const Var& x);
  void scatter_rows(const Var& x);

  std::vector<Var> totals_;  // One for each task axis, so that its tasks are summed only once.
  std::vector<Slice> slices_;
  std::vector<Rows> rows_;
  bool guarded_ = false;
};

}  // namespace tanml::autodiff::detail
