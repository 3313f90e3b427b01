#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "compiler/passes.hpp"

namespace tanml::autodiff::detail {

/// Where a node's elements are. A value that is the same for every task stays shared, whatever its node says.
struct View {
  Shape shape{};
  Operand operand{};
  TaskAxis tasks{};

  View with(Shape new_shape, Strides strides) const;
  View transposed(std::size_t first = 0, std::size_t second = 1) const;
  View part(std::size_t axis, std::size_t begin, const Shape& part_shape) const;
  View stretched_to(const Shape& to) const { return with(to, stretched(operand.strides, to)); }
};

/// Appends instructions to a draft, unless an equal one is there already or the result is known.
class Emitter {
 public:
  explicit Emitter(Draft& draft) : draft_(draft) {}

  View constant(const Tensor& value);
  View number(double value);
  View array(const std::shared_ptr<Array>& array, TaskAxis tasks);

  /// The operands are stretched to the shape.
  View map(Op op, const Shape& shape, std::vector<View> operands, std::uint64_t argument = 0);
  /// The axis stays, with length 1.
  View reduce(Op op, const View& x, std::size_t axis);
  View product(const View& a, const View& b);
  View reshape(const View& x, const Shape& shape);
  View concatenate(const std::vector<View>& parts, std::size_t axis, const Shape& shape, TaskAxis tasks);

  /// A contiguous copy, in a temporary on the given task axis.
  View copy(const View& x, TaskAxis tasks);
  /// x itself if it is contiguous and on that axis, or else a copy.
  View contiguous(const View& x, TaskAxis tasks);
  void write(const View& x, const View& to);

  /// Gives the instruction a new contiguous output. Unless the caller has set the output's strides, the
  /// first loops are the axes of `shape`, and any others are reduced.
  View emit(Instruction instruction, const Shape& shape, TaskAxis result_tasks);

 private:
  struct Hash {
    std::size_t operator()(const Instruction& instruction) const;
  };

  View temporary(const Shape& shape, TaskAxis tasks);
  std::optional<double> known(const View& x) const;
  std::optional<View> simplify(Op op, const std::vector<View>& operands, std::uint64_t argument);

  Draft& draft_;
  std::unordered_map<Instruction, BufferId, Hash> results_;
  std::unordered_map<Instruction, BufferId, Hash> joins_;
  std::unordered_map<std::uint64_t, BufferId> numbers_;
  std::unordered_map<const Array*, BufferId> arrays_;
};

}  // namespace tanml::autodiff::detail
