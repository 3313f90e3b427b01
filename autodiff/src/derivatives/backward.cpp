#include "derivatives/backward.hpp"

#include <algorithm>
#include <utility>

namespace tanml::autodiff::detail {
namespace {

/// Undoes broadcasting.
Var sum_to(Var x, const Shape& shape) {
  while (x.shape().size() > shape.size()) x = sum(x, 0);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) x = sum(x, static_cast<int>(axis), Keep::yes);
  }
  return x;
}

class BackwardPass {
 public:
  BackwardPass(const std::vector<Seed>& seeds, const std::vector<Var>& leaves)
      : graph_(Access::graph(leaves.front())) {
    std::vector<NodeId> roots;
    roots.reserve(seeds.size());
    for (const Seed& seed : seeds) roots.push_back(Access::id(seed.value));
    active_ = find_active(*graph_, ids_of(leaves), roots);
    for (const Var& leaf : leaves) leaves_[Access::id(leaf)];
    for (const Seed& seed : seeds) {
      if (active_[Access::id(seed.value)]) adjoint_of(Access::id(seed.value)).add(seed.adjoint);
    }
    // A node's readers all come after it, so the last one's adjoint is complete.
    while (!pending_.empty()) {
      auto last = pending_.extract(std::prev(pending_.end()));
      propagate(Access::var(graph_, last.key()), last.mapped());
    }
  }

  Accumulator take(const Var& leaf) { return std::move(leaves_.at(Access::id(leaf))); }

 private:
  Accumulator& adjoint_of(NodeId id) {
    const auto leaf = leaves_.find(id);
    return leaf != leaves_.end() ? leaf->second : pending_[id];
  }

  void propagate(const Var& y, Accumulator& accumulator) {
    const Node& node = node_of(y);
    if (node.op == Op::loop)
      return add_terms(node, pull_back_loop(y, loop_results_.at(Access::id(y)), active_inputs(node)));
    const auto adjoint = accumulator.finish(y);
    if (!adjoint) return;
    if (node.op == Op::loop_result) {
      pending_[node.inputs[0]];
      loop_results_[node.inputs[0]].emplace(node.argument, *adjoint);
    } else if (node.op == Op::custom) {
      add_terms(node, pull_back_custom(y, *adjoint, active_inputs(node)));
    } else if (node.op == Op::concatenate) {
      const std::vector<Var> parts = pull_back_concatenation(y, adjoint->value);
      for (std::size_t input = 0; input < parts.size(); ++input) {
        if (active_[node.inputs[input]]) adjoint_of(node.inputs[input]).add({parts[input], adjoint->guarded});
      }
    } else {
      for (std::size_t input = 0; input < node.inputs.size(); ++input) {
        if (active_[node.inputs[input]] && differentiable(node, input)) propagate_to(input, y, *adjoint);
      }
    }
  }

  void propagate_to(std::size_t input, const Var& y, const Adjoint& adjoint) {
    const Node& node = node_of(y);
    Accumulator& accumulator = adjoint_of(node.inputs[input]);
    const Adjoint term = pull_back(y, adjoint, input);
    if (node.op == Op::slice) return accumulator.add_slice(term, node.axis, node.argument);
    if (node.op == Op::gather) return accumulator.add_rows(term, input_of(y, 1));
    accumulator.add({sum_to(term.value, input_of(y, input).shape()), term.guarded});
  }

  std::vector<bool> active_inputs(const Node& node) const {
    std::vector<bool> active(node.inputs.size());
    for (std::size_t input = 0; input < active.size(); ++input) active[input] = active_[node.inputs[input]];
    return active;
  }

  void add_terms(const Node& node, const std::multimap<std::size_t, Adjoint>& terms) {
    for (const auto& [input, term] : terms) adjoint_of(node.inputs[input]).add(term);
  }

  std::shared_ptr<Graph> graph_;
  std::vector<bool> active_;
  std::map<NodeId, Accumulator> leaves_;
  std::map<NodeId, Accumulator> pending_;
  std::map<NodeId, std::map<std::size_t, Adjoint>> loop_results_;
};

}  // namespace

std::vector<Accumulator> backward(const std::vector<Seed>& seeds, const std::vector<Var>& leaves) {
  BackwardPass pass(seeds, leaves);
  std::vector<Accumulator> adjoints;
  adjoints.reserve(leaves.size());
  for (const Var& leaf : leaves) adjoints.push_back(pass.take(leaf));
  return adjoints;
}

}  // namespace tanml::autodiff::detail
