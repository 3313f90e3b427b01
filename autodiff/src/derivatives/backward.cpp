#include "derivatives/backward.hpp"

#include <algorithm>
#include <optional>
#include <tuple>

#include "tanml/autodiff/ops.hpp"

namespace tanml::autodiff::detail {
namespace {

/// `number` in a shape, on the tape and task axis of `like`.
Var filled(const Var& like, const Shape& shape, double number) {
  const Var shared = broadcast(like.tape().constant(Tensor({}, {number})), shape);
  return like.tasks().shared() ? shared : per_task(shared, like.tasks());
}

/// Undoes broadcasting.
Var sum_to(Var x, const Shape& shape) {
  while (x.shape().size() > shape.size()) x = sum(x, 0);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) x = sum(x, static_cast<int>(axis), Keep::yes);
  }
  return x;
}

/// The contributions to one value's adjoint. With none it is a zero that is never recorded.
class Accumulator {
 public:
  void add(const Adjoint& term) {
    guarded_ = guarded_ || term.guarded;
    const auto alike = [&](const Var& total) { return total.tasks() == term.value.tasks(); };
    if (const auto total = std::find_if(totals_.begin(), totals_.end(), alike); total != totals_.end()) {
      *total = *total + term.value;
    } else {
      totals_.push_back(term.value);
    }
  }

  void add_slice(const Adjoint& term, std::size_t axis, std::size_t begin) {
    guarded_ = guarded_ || term.guarded;
    slices_.push_back({.axis = axis, .begin = begin, .value = term.value});
  }

  std::optional<Adjoint> finish(const Var& x) {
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

 private:
  struct Slice {
    std::size_t axis;
    std::size_t begin;
    Var value;
  };

  /// Joining slices is far cheaper than padding each with zeros and adding them up.
  Var join_disjoint_slices(const Var& x) {
    const std::size_t axis = slices_.front().axis;
    std::vector<Var> parts;
    std::size_t begin = 0;
    std::size_t end = 0;
    const auto pad_to = [&](std::size_t position) {
      Shape gap = x.shape();
      gap[axis] = position - end;
      if (position > end) parts.push_back(filled(x, gap, 0));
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

  std::vector<Var> totals_;  // One for each task axis, so that its tasks are summed only once.
  std::vector<Slice> slices_;
  bool guarded_ = false;
};

class BackwardPass {
 public:
  BackwardPass(const Var& y, const std::vector<Var>& arguments)
      : graph_(Access::graph(arguments.front())),
        first_(Access::id(arguments.front())),
        active_(std::max(Access::id(y), Access::id(arguments.back())) + 1 - first_),
        adjoints_(active_.size()) {
    for (const Var& argument : arguments) active_[Access::id(argument) - first_] = true;
    const NodeId after_arguments = Access::id(arguments.back()) + 1;
    if (!Access::graph(y) || Access::id(y) < first_) return;

    for (NodeId id = after_arguments; id <= Access::id(y); ++id) {
      const Node& node = (*graph_)[id];
      for (std::size_t input = 0; input < node.inputs.size(); ++input) {
        if (flows(node, input)) active_[id - first_] = true;
      }
    }
    adjoints_[Access::id(y) - first_].add({.value = filled(y, y.shape(), 1)});
    for (NodeId id = Access::id(y); id >= after_arguments; --id) propagate(Access::var(graph_, id));
  }

  Var gradient(const Var& argument) {
    const auto adjoint = adjoints_[Access::id(argument) - first_].finish(argument);
    return adjoint ? adjoint->value : filled(argument, argument.shape(), 0);
  }

 private:
  bool flows(const Node& node, std::size_t input) const {
    const NodeId id = node.inputs[input];
    return id >= first_ && active_[id - first_] && differentiable(node, input);
  }

  void propagate(const Var& y) {
    const auto adjoint = adjoints_[Access::id(y) - first_].finish(y);
    if (!adjoint) return;
    const Node& node = node_of(y);
    for (std::size_t input = 0; input < node.inputs.size(); ++input) {
      if (!flows(node, input)) continue;
      const Var x = input_of(y, input);
      Accumulator& accumulator = adjoints_[Access::id(x) - first_];
      Adjoint term = pull_back(y, *adjoint, input);
      if (node.op == Op::slice) {
        accumulator.add_slice(term, node.axis, node.argument);
        continue;
      }
      term.value = sum_to(term.value, x.shape());
      accumulator.add(term);
    }
  }

  std::shared_ptr<Graph> graph_;
  NodeId first_;              // No earlier node can depend on the arguments.
  std::vector<bool> active_;  // Whether a node depends on them.
  std::vector<Accumulator> adjoints_;
};

}  // namespace

std::vector<Var> backward(const Var& y, const std::vector<Var>& arguments) {
  BackwardPass pass(y, arguments);
  std::vector<Var> gradients;
  gradients.reserve(arguments.size());
  for (const Var& argument : arguments) gradients.push_back(pass.gradient(argument));
  return gradients;
}

}  // namespace tanml::autodiff::detail
