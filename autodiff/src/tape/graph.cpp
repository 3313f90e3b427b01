#include "tape/graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <tuple>
#include <utility>

namespace tanml::autodiff::detail {
namespace {

bool crosses_tasks(Op op) {
  return op == Op::per_task || op == Op::sum_tasks || op == Op::stack_tasks || op == Op::unstack_tasks ||
         op == Op::loop || op == Op::loop_result || op == Op::custom;
}

TaskAxis common_axis(Op op, const std::vector<Var>& inputs) {
  TaskAxis axis;
  for (const Var& input : inputs) {
    const TaskAxis own = input.tasks();
    if (own.shared()) continue;
    if (!axis.shared() && own != axis) {
      throw Error(fmt::format("{}: the operands are on different task axes, of {} and {} tasks", name_of(op),
                              axis.size(), own.size()));
    }
    axis = own;
  }
  return axis;
}

bool is_symmetric(const Graph& graph, const Node& node) {
  if (node.shape.size() != 2 || node.shape[0] != node.shape[1] || node.op == Op::identity) return false;
  const std::vector<NodeId>& in = node.inputs;
  const auto transposes = [&](NodeId a, NodeId b) {
    return graph[a].op == Op::transpose && graph[a].inputs[0] == b;
  };
  if (node.op == Op::finish_distances) return in[2] == in[3];
  if (node.op == Op::matmul || node.op == Op::add || node.op == Op::multiply) {
    if (transposes(in[0], in[1]) || transposes(in[1], in[0])) return true;
  }
  return is_elementwise(node.op) && std::all_of(in.begin(), in.end(), [&](NodeId id) {
           return graph[id].symmetric || element_count(graph[id].shape) == 1;
         });
}

/// Tells 0 from −0, and finds a NaN equal to itself.
std::uint64_t bits_of(const Tensor& values, std::size_t position) {
  return std::bit_cast<std::uint64_t>(values[position]);
}

std::size_t hash_of(const Node& node) {
  std::size_t hash = std::hash<std::string>()(node.name);
  const auto mix = [&](std::uint64_t word) { hash = (hash ^ word ^ (word >> 32)) * 0x100000001b3; };
  mix(static_cast<std::uint64_t>(node.op));
  mix(node.argument);
  std::for_each(node.shape.begin(), node.shape.end(), mix);
  std::for_each(node.inputs.begin(), node.inputs.end(), mix);
  for (std::size_t position = 0; node.value && position < node.value->size(); ++position)
    mix(bits_of(*node.value, position));
  return hash;
}

bool same(const Node& a, const Node& b) {
  const auto fields = [](const Node& node) {
    return std::tie(node.op, node.shape, node.tasks, node.axis, node.argument, node.name, node.payload,
                    node.inputs);
  };
  if (fields(a) != fields(b)) return false;
  for (std::size_t position = 0; a.value && position < a.value->size(); ++position) {
    if (bits_of(*a.value, position) != bits_of(*b.value, position)) return false;
  }
  return true;
}

}  // namespace

NodeId Graph::append(Node node) {
  if (element_count(node.shape) == 0) {
    throw Error(fmt::format("{}: shape {} has no elements", name_of(node.op), to_string(node.shape)));
  }
  if (!node.tasks.shared() && std::find(axes_.begin(), axes_.end(), node.tasks) == axes_.end()) {
    throw Error(fmt::format("{}: the task axis belongs to another tape", name_of(node.op)));
  }
  if (nodes_.size() == std::numeric_limits<NodeId>::max())
    throw Error("a tape holds at most 2^32 operations");
  const auto id = static_cast<NodeId>(nodes_.size());
  if (node.op != Op::identity && node.op != Op::loop_variable) {
    const std::size_t hash = hash_of(node);
    for (auto [entry, end] = by_hash_.equal_range(hash); entry != end; ++entry) {
      if (same(nodes_[entry->second], node)) return entry->second;
    }
    by_hash_.emplace(hash, id);
  }
  nodes_.push_back(std::move(node));
  return id;
}

TaskAxis Graph::add_axis(std::size_t tasks) {
  return axes_.emplace_back(Access::axis(static_cast<std::uint32_t>(axes_.size() + 1), tasks));
}

std::vector<NodeId> Graph::between(const std::vector<NodeId>& sources,
                                   const std::vector<NodeId>& roots) const {
  if (sources.empty() || roots.empty()) return {};
  // No node before the first source can depend on one.
  const NodeId first = std::ranges::min(sources);
  const NodeId end = std::max(std::ranges::max(sources), std::ranges::max(roots)) + 1;
  std::vector<bool> needed(end);
  std::vector<bool> depends(end);
  for (const NodeId source : sources) depends[source] = true;
  for (const NodeId root : roots) needed[root] = true;
  std::vector<NodeId> ancestors;
  for (NodeId id = end; id-- > first;) {
    if (!needed[id] || depends[id]) continue;
    ancestors.push_back(id);
    for (const NodeId input : nodes_[id].inputs) needed[input] = true;
  }
  std::ranges::reverse(ancestors);
  std::vector<NodeId> found;
  for (const NodeId id : ancestors) {
    depends[id] =
        std::ranges::any_of(nodes_[id].inputs, [&](NodeId input) -> bool { return depends[input]; });
    if (depends[id]) found.push_back(id);
  }
  return found;
}

Var Access::var(std::shared_ptr<Graph> graph, NodeId id) {
  Var x;
  x.graph_ = std::move(graph);
  x.id_ = id;
  return x;
}

Tape common_tape(std::string_view operation, const std::vector<Var>& values) {
  std::shared_ptr<Graph> graph;
  for (const Var& value : values) {
    const auto& own = Access::graph(value);
    if (own && graph && own != graph)
      throw Error(
          fmt::format("{}: the operands are on different tapes; if a function captures a Var, pass it as an "
                      "argument instead",
                      operation));
    if (own) graph = own;
  }
  if (!graph)
    throw Error(fmt::format("{}: needs a value on a tape, but got only plain numbers: use Tape::constant",
                            operation));
  return Access::tape(std::move(graph));
}

Var lifted(const Var& x, const Tape& tape, TaskAxis tasks) {
  const Var value = Access::graph(x) ? x : tape.constant(Tensor({}, {Access::number(x)}));
  return value.tasks().shared() && !tasks.shared() ? per_task(value, tasks) : value;
}

Var fresh(const Var& x) { return record({.op = Op::identity, .shape = x.shape()}, {x}); }

Var filled(const Var& like, double number) {
  return lifted(broadcast(lifted(number, like.tape()), like.shape()), like.tape(), like.tasks());
}

Var is_finite(const Var& x) { return equal(0 * x, 0); }

Var zero_unused_nonfinite(const Var& x, const Var& unused) { return select(unused > is_finite(x), 0, x); }

Var record(Node node, const std::vector<Var>& inputs) {
  const Tape tape = common_tape(name_of(node.op), inputs);
  const std::shared_ptr<Graph>& graph = Access::graph(tape);
  if (!crosses_tasks(node.op)) node.tasks = common_axis(node.op, inputs);
  for (const Var& input : inputs) node.inputs.push_back(Access::id(lifted(input, tape)));
  node.symmetric = is_symmetric(*graph, node);
  return Access::var(graph, graph->append(std::move(node)));
}

const Node& node_of(const Var& x) { return (*Access::graph(x))[Access::id(x)]; }

Var input_of(const Var& x, std::size_t index) {
  return Access::var(Access::graph(x), node_of(x).inputs[index]);
}

bool made_by(const Var& x, Op op) { return Access::graph(x) && node_of(x).op == op; }

bool is_same(const Var& a, const Var& b) {
  return Access::graph(a) && Access::graph(a) == Access::graph(b) && Access::id(a) == Access::id(b);
}

std::vector<NodeId> ids_of(const std::vector<Var>& values) {
  std::vector<NodeId> ids(values.size());
  std::ranges::transform(values, ids.begin(), [](const Var& x) { return Access::id(x); });
  return ids;
}

std::optional<double> known_number(const Var& x) {
  if (!Access::graph(x)) return Access::number(x);
  if (made_by(x, Op::constant) && node_of(x).shape.empty()) return node_of(x).value->item();
  return std::nullopt;
}

Shape prefixed(Shape front, const Shape& shape, std::ptrdiff_t skipped) {
  front.insert(front.end(), shape.begin() + skipped, shape.end());
  return front;
}

std::size_t checked_axis(std::string_view operation, const Shape& shape, int axis) {
  const auto rank = static_cast<int>(shape.size());
  if (axis < -rank || axis >= rank) {
    throw Error(fmt::format("{}: shape {} has no axis {}", operation, to_string(shape), axis));
  }
  return static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
}

}  // namespace tanml::autodiff::detail
