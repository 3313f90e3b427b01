#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "compiler/emitter.hpp"
#include "tanml/autodiff/backend/scalar.hpp"

namespace tanml::autodiff::detail {
namespace {

/// Entry r of the kth vector is the place of the kth of the positions that is r, or −1. There are none if
/// they would be far longer in all than the positions.
std::vector<Tensor> sources_of_rows(const Tensor& positions, std::size_t rows) {
  constexpr std::size_t most_terms = 49;
  constexpr std::size_t most_growth = 4;
  std::vector<Tensor> sources;
  std::vector<std::size_t> terms(rows);
  for (std::size_t place = 0; place < positions.size(); ++place) {
    const std::size_t row = to_word(positions[place]);
    if (row >= rows) continue;
    if (terms[row] == sources.size()) {
      if (sources.size() == most_terms || sources.size() * rows > most_growth * positions.size()) return {};
      sources.push_back(Tensor::full({rows}, -1));
    }
    sources[terms[row]++].values<double>()[row] = static_cast<double>(place);
  }
  return positions.size() > std::size_t{1} << 24 ? std::vector<Tensor>{} : sources;
}

class Lowering {
 public:
  Lowering(const Graph& graph, Draft& draft) : graph_(graph), draft_(draft), emit_(draft) {}

  void run(const Computation& computation) {
    // Rows are written as soon as they are known, which frees a loop's carry to be overwritten in place.
    std::multimap<NodeId, const Binding*> rows;
    std::vector<const Binding*> wholes;
    for (const Binding& output : computation.outputs) {
      if (output.row)
        rows.emplace(output.node, &output);
      else
        wholes.push_back(&output);
    }
    const auto define = [&](NodeId id, const View& value) {
      views_[id] = value;
      for (auto [row, end] = rows.equal_range(id); row != end; ++row) put(*row->second);
    };
    views_.reserve(computation.nodes.size());
    for (const Binding& input : computation.inputs) {
      bound_.insert(input.node);
      define(input.node, read(input));
    }
    for (const NodeId id : computation.nodes) define(id, lower_node(graph_[id]));

    // Assignments take effect together, so whatever they read from the store is set aside first.
    std::vector<View> results;
    for (const Binding* output : wholes) {
      const View& value = views_[output->node];
      results.push_back(draft_.buffer_of(value.operand).home == Home::store ? emit_.copy(value, value.tasks)
                                                                            : value);
    }
    for (std::size_t i = 0; i < results.size(); ++i) emit_.write(results[i], array_of(*wholes[i]));
  }

 private:
  View array_of(const Binding& binding) { return emit_.array(binding.array, graph_[binding.node].tasks); }

  View read(const Binding& input) {
    if (!input.row) return array_of(input);
    const Node& node = graph_[input.node];
    const View position = emit_.array(input.row, {}).stretched_to({1});
    return gather_or_scatter(Kind::gather, node.shape, array_of(input), position, node.tasks);
  }

  void put(const Binding& output) {
    const View rows = array_of(output);
    const Operand row = emit_.contiguous(views_[output.node], rows.tasks).operand;
    const BufferId position = emit_.array(output.row, {}).operand.buffer;
    draft_.code.push_back({.kind = Kind::put,
                           .extent = {1, element_count(graph_[output.node].shape)},
                           .out = {rows.operand.buffer, 0, {0, 1}},
                           .inputs = {{row.buffer, row.offset, {0, 1}}, {position, 0, {0, 0}}},
                           .argument = rows.shape[0],
                           .tasks = rows.tasks});
  }

  View lower_node(const Node& node) {
    if (node.op == Op::constant) return emit_.constant(*node.value);
    std::vector<View> in;
    TaskAxis tasks;
    for (const NodeId input : computed_from(node)) {
      in.push_back(views_[input]);
      if (!in.back().tasks.shared()) tasks = in.back().tasks;
    }
    const View& x = in[0];
    switch (node.op) {
      case Op::stop_gradient:
      case Op::custom:
      case Op::debug_print:
      case Op::per_task:
        return x;
      case Op::sum:
      case Op::max:
      case Op::min:
        return emit_.reduce(node.op, x, node.axis);
      case Op::matmul:
        return emit_.product(x, in[1]);
      case Op::finish_distances:
        return finish_distances(node, in, tasks);
      case Op::cholesky:
      case Op::solve_triangular:
        return triangular(node, in, tasks);
      case Op::reshape:
        return emit_.reshape(x, node.shape);
      case Op::broadcast:
        return x.stretched_to(node.shape);
      case Op::transpose:
        return x.transposed(node.axis, node.argument);
      case Op::slice:
        return x.part(node.axis, node.argument, node.shape);
      case Op::concatenate:
        return emit_.concatenate(in, node.axis, node.shape, tasks);
      case Op::gather:
        return gather_or_scatter(Kind::gather, node.shape, x, in[1], tasks);
      case Op::scatter:
        return scatter(node, x, in[1], tasks);
      case Op::sum_tasks:
        return sum_tasks(node.inputs[0], graph_[node.inputs[0]].tasks.size());
      case Op::stack_tasks:
        return stack(x, node.shape[0]);
      case Op::unstack_tasks:
        return unstack(x, node);
      default:
        return emit_.map(node.op, node.shape, in, node.argument);
    }
  }

  View on_axis(const View& x, TaskAxis tasks) { return x.tasks == tasks ? x : emit_.copy(x, tasks); }

  View finish_distances(const Node& node, const std::vector<View>& in, TaskAxis tasks) {
    const Shape loops{node.shape[0], node.shape[1], in[2].shape[1]};
    const auto over = [&](const View& x, std::size_t row_loop, std::size_t column_loop) {
      Strides strides(3);
      strides[row_loop] = x.operand.strides[0];
      strides[column_loop] = x.operand.strides[1];
      return x.with(loops, strides).operand;
    };
    return emit_.emit({.kind = Kind::finish_distances,
                       .extent = loops,
                       .inputs = {over(on_axis(in[0], tasks), 0, 1), over(on_axis(in[1], tasks), 0, 1),
                                  over(on_axis(in[2], tasks), 0, 2), over(in[3], 1, 2)},
                       .tasks = tasks},
                      node.shape, tasks);
  }

  View triangular(const Node& node, const std::vector<View>& in, TaskAxis tasks) {
    Instruction instruction{.kind = node.op == Op::cholesky ? Kind::cholesky : Kind::solve_triangular,
                            .extent = node.shape,
                            .argument = node.argument,
                            .tasks = tasks};
    for (const View& x : in) instruction.inputs.push_back(on_axis(x, tasks).operand);
    return emit_.emit(instruction, node.shape, tasks);
  }

  /// Where the positions are known, as a convolution's are, each row of the result can fetch its own few
  /// terms. Unlike a scatter, that divides among threads and fuses with what follows.
  View scatter(const Node& node, const View& x, const View& positions, TaskAxis tasks) {
    const Node& known = graph_[node.inputs[1]];
    std::optional<View> total;
    for (const Tensor& sources :
         known.op == Op::constant ? sources_of_rows(*known.value, node.shape[0]) : std::vector<Tensor>{}) {
      const View term = gather_or_scatter(Kind::gather, node.shape, x, emit_.constant(sources), tasks);
      total = total ? emit_.map(Op::add, node.shape, {*total, term}) : term;
    }
    return total ? *total : gather_or_scatter(Kind::scatter, node.shape, x, positions, tasks);
  }

  View gather_or_scatter(Kind kind, const Shape& shape, const View& x, const View& positions,
                         TaskAxis tasks) {
    const bool gathers = kind == Kind::gather;
    const Shape loops{positions.shape[0], element_count(x.shape) / x.shape[0]};
    const View rows = emit_.contiguous(x, gathers ? x.tasks : tasks);
    const View where = gathers ? positions : on_axis(positions, tasks);
    const Strides by_position{loops[1], 1};
    const Strides by_lookup{0, 1};
    return emit_.emit(
        {.kind = kind,
         .extent = loops,
         .out = Operand{.strides = gathers ? by_position : by_lookup},
         .inputs = {{rows.operand.buffer, rows.operand.offset, gathers ? by_lookup : by_position},
                    where.with(loops, {where.operand.strides[0], 0}).operand},
         .argument = gathers ? x.shape[0] : shape[0],
         .tasks = tasks},
        shape, tasks);
  }

  /// An instruction of one contiguous loop between each task's elements and shared rows that are `apart`.
  static Instruction transfer(Kind kind, const Operand& from, std::size_t size, std::size_t apart,
                              TaskAxis tasks) {
    return {.kind = kind,
            .extent = {size},
            .out = Operand{.strides = {1}},
            .inputs = {{from.buffer, from.offset, {1}}},
            .argument = apart,
            .tasks = tasks};
  }

  /// A shared value with a row for each task or each tile.
  View leave_tasks(Kind kind, const View& x, std::size_t rows) {
    const std::size_t size = element_count(x.shape);
    const Operand source = emit_.contiguous(x, x.tasks).operand;
    // Threads write the tiles' rows at the same time, so no two share a line.
    const std::size_t apart = kind == Kind::sum_tile ? round_up(size, draft_.program.target.lanes) : size;
    const View all = emit_.emit(transfer(kind, source, size, apart, x.tasks), {rows, apart}, {});
    return all.with(prefixed({rows}, x.shape), prefixed({apart}, row_major(x.shape)));
  }

  View stack(const View& x, std::size_t count) {
    return x.tasks.shared() ? x.stretched_to(prefixed({count}, x.shape)) : leave_tasks(Kind::stack, x, count);
  }

  View unstack(const View& x, const Node& node) {
    const Strides& strides = x.operand.strides;
    const Strides inner(strides.begin() + 1, strides.end());
    if (strides[0] == 0) return x.with(node.shape, inner);
    const std::size_t size = element_count(node.shape);
    const Operand rows = is_contiguous(node.shape, inner) ? x.operand : emit_.copy(x, {}).operand;
    return emit_.emit(transfer(Kind::unstack, rows, size, rows.strides[0], node.tasks), node.shape,
                      node.tasks);
  }

  View sum_tasks(NodeId id, std::size_t count) {
    const Node& node = graph_[id];
    const View& x = views_[id];
    if (x.tasks.shared())
      return emit_.map(Op::multiply, x.shape, {x, emit_.number(static_cast<double>(count))});
    const Op op = op_of(id);
    if (op == Op::transpose) return sum_tasks(node.inputs[0], count).transposed(node.axis, node.argument);
    if (!holds_low_rank(id)) {
      const View tiles = leave_tasks(Kind::sum_tile, x, divide_up(count, draft_.program.target.lanes));
      return emit_.reshape(emit_.reduce(Op::sum, tiles, 0), x.shape);
    }
    if (op == Op::matmul) {
      // Σₜ AₜBₜ is one product of all the Aₜ side by side with all the Bₜ, and no AₜBₜ is ever formed.
      const auto rows_of_all = [&](const View& factor) {
        return emit_.reshape(stack(factor, count), {count * factor.shape[0], factor.shape[1]});
      };
      return emit_.product(rows_of_all(views_[node.inputs[0]].transposed()).transposed(),
                           rows_of_all(views_[node.inputs[1]]));
    }
    std::vector<View> sums;
    for (const NodeId input : node.inputs) sums.push_back(sum_tasks(input, count));
    if (op == Op::reshape) return emit_.reshape(sums[0], x.shape);
    return emit_.concatenate(sums, node.axis, x.shape, {});
  }

  Op op_of(NodeId id) const { return bound_.contains(id) ? Op::input : graph_[id].op; }

  /// Whether it is a product whose factors are much smaller than itself, or is made of such a one by a few
  /// steps that a sum passes through.
  bool holds_low_rank(NodeId id, std::size_t depth = 0) const {
    constexpr std::size_t deepest = 5;
    const Node& node = graph_[id];
    const Op op = op_of(id);
    if (op == Op::matmul) {
      // A factor that is data counts less, since a prologue may stack it once for all replays.
      const auto cost = [&](NodeId factor) {
        const bool is_data =
            op_of(op_of(factor) == Op::transpose ? graph_[factor].inputs[0] : factor) == Op::input;
        return element_count(graph_[factor].shape) * (is_data ? 1 : 2);
      };
      return !node.tasks.shared() && cost(node.inputs[0]) + cost(node.inputs[1]) < element_count(node.shape);
    }
    // A short vector is summed whole sooner than its parts are.
    const bool passes = element_count(node.shape) >= draft_.program.target.large_work && depth < deepest &&
                        (op == Op::reshape || op == Op::transpose || op == Op::concatenate);
    return passes &&
           std::ranges::any_of(node.inputs, [&](NodeId input) { return holds_low_rank(input, depth + 1); });
  }

  const Graph& graph_;
  Draft& draft_;
  Emitter emit_;
  std::unordered_map<NodeId, View> views_;
  std::unordered_set<NodeId> bound_;  // Read from arrays, so the nodes that made them are not at hand.
};

}  // namespace

Draft lower(const Computation& computation, Precision precision, const Target& target) {
  Draft draft{.program = {.target = target, .precision = precision}};
  Lowering(*computation.graph, draft).run(computation);
  return draft;
}

}  // namespace tanml::autodiff::detail
