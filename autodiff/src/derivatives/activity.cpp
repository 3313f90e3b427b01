// A value is active if it has a derivative with respect to a leaf. The backward pass visits no others.
#include "derivatives/backward.hpp"

namespace tanml::autodiff::detail {
namespace {

void spread(const Graph& graph, const std::vector<NodeId>& nodes, std::vector<bool>& active);

/// Marks the variables and body of a loop whose inputs are marked, and says which of its results are active.
std::vector<bool> spread_through_loop(const Graph& graph, const Node& node, std::vector<bool>& active) {
  const Loop& loop = loop_of(node);
  for (std::size_t i = 0; i < loop.variables.size(); ++i) active[loop.variables[i]] = active[node.inputs[i]];
  const std::vector<NodeId> body = graph.between(loop.variables, loop.results);
  // A carry that starts as a constant may come to depend on an active value.
  for (bool settled = false; !settled;) {
    spread(graph, body, active);
    settled = true;
    for (std::size_t carry = 0; carry < loop.carries; ++carry) {
      if (active[loop.variables[carry]] || !active[loop.results[carry]]) continue;
      active[loop.variables[carry]] = true;
      settled = false;
    }
  }
  std::vector<bool> results(loop.results.size());
  for (std::size_t i = 0; i < results.size(); ++i)
    results[i] = active[i < loop.carries ? loop.variables[i] : loop.results[i]];
  return results;
}

void spread(const Graph& graph, const std::vector<NodeId>& nodes, std::vector<bool>& active) {
  std::map<NodeId, std::vector<bool>> loop_results;
  for (const NodeId id : nodes) {
    const Node& node = graph[id];
    bool reached = false;
    for (std::size_t input = 0; input < node.inputs.size(); ++input)
      reached = reached || (active[node.inputs[input]] && differentiable(node, input));
    if (reached && node.op == Op::loop) loop_results[id] = spread_through_loop(graph, node, active);
    if (reached && node.op == Op::loop_result) reached = loop_results.at(node.inputs[0])[node.argument];
    active[id] = reached;
  }
}

}  // namespace

std::vector<bool> find_active(const Graph& graph, const std::vector<NodeId>& leaves,
                              const std::vector<NodeId>& roots) {
  std::vector<bool> active(graph.size());
  for (const NodeId leaf : leaves) active[leaf] = true;
  spread(graph, graph.between(leaves, roots), active);
  return active;
}

std::vector<bool> find_active_in_loop(const Var& loop, const std::vector<bool>& active_inputs) {
  const Graph& graph = *Access::graph(loop);
  const Node& node = node_of(loop);
  std::vector<bool> active(graph.size());
  for (std::size_t input = 0; input < node.inputs.size(); ++input)
    active[node.inputs[input]] = active_inputs[input];
  spread_through_loop(graph, node, active);
  return active;
}

}  // namespace tanml::autodiff::detail
