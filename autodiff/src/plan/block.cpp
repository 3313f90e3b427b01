#include "plan/block.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "plan/control.hpp"

namespace tanml::autodiff::detail {
namespace {

using ArrayPtr = std::shared_ptr<Array>;

/// A *break* is a node that the host must see to. Piece p is the straight-line work that follows p breaks,
/// one after another; the breaks that read it come next. Each node goes in the first piece that it can.
class BlockCompiler {
 public:
  BlockCompiler(const std::shared_ptr<const Graph>& graph, const Block& block, const Backend& backend,
                Precision precision)
      : shared_graph_(graph),
        graph_(*graph),
        block_(block),
        backend_(backend),
        precision_(precision),
        piece_(graph->size()),
        seen_(graph->size()) {
    for (const Binding& input : block.inputs) sources_[input.node] = input;
  }

  std::unique_ptr<Executable> compile() {
    for (const NodeId id : block_.needs.nodes) {
      for (const NodeId input : block_.needs.inputs_of(graph_, id))
        piece_[id] = std::max(piece_[id], ready(input));
      pieces_.resize(std::max<std::size_t>(pieces_.size(), ready(id) + 1));
      if (is_break(id)) pieces_[piece_[id]].breaks.push_back(compile_break(id));
      if (graph_[id].op == Op::loop_result)
        sources_[id] = {id, results_.at({graph_[id].inputs[0], graph_[id].argument})};
    }
    // Assignments come last, so that every piece and break reads the old values.
    pieces_.back().outputs.insert(pieces_.back().outputs.end(), block_.outputs.begin(), block_.outputs.end());

    // From the last piece back, since each adds to what the earlier ones must keep.
    std::vector<std::unique_ptr<Executable>> parts;
    for (auto piece = static_cast<std::uint32_t>(pieces_.size()); piece-- > 0;) {
      std::ranges::move(pieces_[piece].breaks.rbegin(), pieces_[piece].breaks.rend(),
                        std::back_inserter(parts));
      if (!pieces_[piece].outputs.empty())
        parts.push_back(backend_.compile(computation_of(piece), precision_));
    }
    std::ranges::reverse(parts);
    return in_sequence(std::move(parts), bytes_);
  }

 private:
  struct Piece {
    std::vector<Binding> outputs;
    std::vector<std::unique_ptr<Executable>> breaks;
  };

  bool is_break(NodeId id) const {
    const Op op = graph_[id].op;
    return (op == Op::loop || op == Op::host_call || (op == Op::debug_print && !block_.quiet)) &&
           !block_.needs.given.contains(id);
  }

  /// The first piece that can read a node.
  std::uint32_t ready(NodeId id) const { return piece_[id] + (is_break(id) ? 1 : 0); }

  ArrayPtr allocate(Shape shape, TaskAxis tasks) {
    const ArrayType type{.shape = std::move(shape), .tasks = tasks.size(), .precision = precision_};
    bytes_ += element_count(type.full_shape()) * scalar_bytes(precision_);
    return backend_.allocate(type);
  }

  /// An array that holds the node's value once its piece has run.
  ArrayPtr array_of(NodeId id) {
    if (const auto source = sources_.find(id); source != sources_.end() && !source->second.row)
      return source->second.array;
    ArrayPtr& array = kept_[id];
    if (!array) {
      array = allocate(graph_[id].shape, graph_[id].tasks);
      pieces_[piece_[id]].outputs.push_back({id, array});
    }
    return array;
  }

  std::unique_ptr<Executable> compile_break(NodeId id) {
    const Node& node = graph_[id];
    if (node.op == Op::loop) return compile_loop(id);
    std::vector<ArrayPtr> arguments;
    arguments.reserve(node.inputs.size());
    for (const NodeId input : node.inputs) arguments.push_back(array_of(input));
    if (node.op == Op::debug_print) {
      sources_[id] = {id, arguments[0]};
      return printing(node.name, arguments[0]);
    }
    sources_[id] = {id, allocate(node.shape, node.tasks)};
    return calling(node.name, std::get<HostFunction>(*node.payload), std::move(arguments),
                   sources_[id].array);
  }

  std::unique_ptr<Executable> compile_loop(NodeId id) {
    const Node& node = graph_[id];
    const Loop& loop = loop_of(node);
    const LoopNeeds& needs = *block_.needs.loops.at(id);
    Block body{.needs = needs.body, .quiet = block_.quiet || loop.quiet};
    const auto result = [&](std::size_t index) -> ArrayPtr& { return results_[{id, index}]; };
    for (const std::size_t index : needs.results) {
      const Node& value = graph_[loop.results[index]];
      const bool carried = index < loop.carries;
      result(index) = allocate(carried ? value.shape : prefixed({loop.rows}, value.shape), value.tasks);
      body.outputs.push_back({loop.results[index], result(index), carried ? nullptr : result(0)});
      if (carried) pieces_[piece_[id]].outputs.push_back({node.inputs[index], result(index)});
    }
    for (const NodeId given : needs.body.given) {
      const auto input =
          static_cast<std::size_t>(std::ranges::find(loop.variables, given) - loop.variables.begin());
      body.inputs.push_back(input < loop.carries ? Binding{given, result(input)}
                            : input < loop.variables.size()
                                ? Binding{given, array_of(node.inputs[input]), result(0)}
                                : Binding{given, array_of(given)});
    }
    const NodeId steps = node.inputs[loop.steps_input()];
    return repeating(compile_block(shared_graph_, body, backend_, precision_),
                     {.most = loop.rows,
                      .count = graph_[steps].op == Op::constant ? nullptr : array_of(steps),
                      .proceed = loop.proceed ? result(*loop.proceed) : nullptr});
  }

  Computation computation_of(std::uint32_t piece) {
    Computation computation{.graph = shared_graph_, .outputs = pieces_[piece].outputs};
    std::vector<NodeId> pending;
    pending.reserve(computation.outputs.size());
    for (const Binding& output : computation.outputs) pending.push_back(output.node);
    while (!pending.empty()) {
      const NodeId id = pending.back();
      pending.pop_back();
      if (std::exchange(seen_[id], piece + 1) == piece + 1) continue;
      if (const auto source = sources_.find(id); source != sources_.end()) {
        computation.inputs.push_back(source->second);
      } else if (piece_[id] < piece && !is_free(graph_[id])) {
        computation.inputs.push_back({id, array_of(id)});
      } else {
        computation.nodes.push_back(id);
        std::ranges::copy(computed_from(graph_[id]), std::back_inserter(pending));
      }
    }
    std::ranges::sort(computation.inputs, {}, &Binding::node);
    std::ranges::sort(computation.nodes);
    return computation;
  }

  const std::shared_ptr<const Graph>& shared_graph_;
  const Graph& graph_;
  const Block& block_;
  const Backend& backend_;
  Precision precision_;
  std::size_t bytes_ = 0;
  std::vector<Piece> pieces_ = std::vector<Piece>(1);
  std::vector<std::uint32_t> piece_;             // By node.
  std::vector<std::uint32_t> seen_;              // By node, the piece that last came across it, from 1.
  std::unordered_map<NodeId, Binding> sources_;  // What is given, and what breaks give.
  std::unordered_map<NodeId, ArrayPtr> kept_;    // What a piece computes for those that follow.
  std::map<std::pair<NodeId, std::size_t>, ArrayPtr> results_;  // Of each loop.
};

}  // namespace

std::unique_ptr<Executable> compile_block(const std::shared_ptr<const Graph>& graph, const Block& block,
                                          const Backend& backend, Precision precision) {
  return BlockCompiler(graph, block, backend, precision).compile();
}

}  // namespace tanml::autodiff::detail
