#include "plan/needs.hpp"

#include <algorithm>
#include <queue>

namespace tanml::autodiff::detail {
namespace {

Needs needs_within(const Graph& graph, const std::vector<NodeId>& roots, const std::set<NodeId>& boundary);

std::shared_ptr<const LoopNeeds> needs_of_loop(const Graph& graph, const Node& node,
                                               std::set<std::size_t> results) {
  const Loop& loop = loop_of(node);
  std::set<NodeId> captures;
  for (std::size_t input = loop.first_capture(); input < node.inputs.size(); ++input) {
    NodeId id = node.inputs[input];
    while (is_free(graph[id]) && !graph[id].inputs.empty()) id = graph[id].inputs[0];
    if (!is_free(graph[id])) captures.insert(id);
  }
  std::set<NodeId> boundary = captures;
  boundary.insert(loop.variables.begin(), loop.variables.end());

  LoopNeeds needs{.results = std::move(results)};
  needs.results.insert({0, loop.proceed.value_or(0)});
  for (std::size_t count = 0; count != needs.results.size();) {
    count = needs.results.size();
    std::vector<NodeId> roots;
    for (const std::size_t index : needs.results) roots.push_back(loop.results[index]);
    needs.body = needs_within(graph, roots, boundary);
    for (std::size_t carry = 0; carry < loop.carries; ++carry) {
      if (needs.body.given.contains(loop.variables[carry])) needs.results.insert(carry);
    }
  }

  needs.inputs.push_back(node.inputs[loop.steps_input()]);
  for (std::size_t input = 0; input < loop.variables.size(); ++input) {
    if (input < loop.carries ? needs.results.contains(input)
                             : needs.body.given.contains(loop.variables[input]))
      needs.inputs.push_back(node.inputs[input]);
  }
  std::ranges::set_intersection(captures, needs.body.given, std::back_inserter(needs.inputs));
  return std::make_shared<const LoopNeeds>(std::move(needs));
}

Needs needs_within(const Graph& graph, const std::vector<NodeId>& roots, const std::set<NodeId>& boundary) {
  Needs needs;
  std::map<NodeId, std::set<std::size_t>> loop_results;
  // From the last node back, so that all the results that are read of a loop are known when it is reached.
  std::priority_queue<NodeId> pending(roots.begin(), roots.end());
  while (!pending.empty()) {
    const NodeId id = pending.top();
    while (!pending.empty() && pending.top() == id) pending.pop();
    const Node& node = graph[id];
    if (node.op == Op::input || boundary.contains(id)) {
      needs.given.insert(id);
      continue;
    }
    if (node.op == Op::loop_variable)
      throw Error(
          "compile: a value from inside a loop's body is used outside it; make it a carry or an output");
    needs.nodes.push_back(id);
    if (node.op == Op::loop_result) loop_results[node.inputs[0]].insert(node.argument);
    if (node.op == Op::loop) needs.loops[id] = needs_of_loop(graph, node, loop_results.at(id));
    for (const NodeId input : needs.inputs_of(graph, id)) pending.push(input);
  }
  std::ranges::reverse(needs.nodes);
  return needs;
}

}  // namespace

std::span<const NodeId> Needs::inputs_of(const Graph& graph, NodeId id) const {
  return graph[id].op == Op::loop ? loops.at(id)->inputs : computed_from(graph[id]);
}

Needs find_needs(const Graph& graph, const std::vector<NodeId>& roots) {
  return needs_within(graph, roots, {});
}

bool is_free(const Node& node) {
  constexpr std::array free{Op::constant, Op::identity,  Op::stop_gradient, Op::custom,
                            Op::reshape,  Op::broadcast, Op::per_task};
  return std::ranges::find(free, node.op) != free.end();
}

}  // namespace tanml::autodiff::detail
