#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "tanml/autodiff/backend/op.hpp"
#include "tanml/autodiff/derivatives.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::autodiff::detail {

using namespace backend;

using NodeId = std::uint32_t;

/// The body of a loop. Its nodes lie on the same tape as the rest, and are those that depend on its
/// variables.
///
/// The loop's node has these inputs: each variable's start or rows, the number of steps to take, and then the
/// captures, which are the values from outside that the body reads.
struct Loop {
  /// The carries, and then those that take a row at each step. The first carry is the number of that row.
  std::vector<NodeId> variables{};
  /// Each carry's next value, each carry itself, and any other outputs. The loop's results are the last
  /// values of the first group, and rows of the others.
  std::vector<NodeId> results{};
  std::size_t carries = 0;
  std::size_t rows = 0;
  bool backwards = false;
  /// A carry, one shared number, that ends the loop early by being 0.
  std::optional<std::size_t> proceed{};
  /// It repeats an earlier loop's steps for a derivative, so it does not print.
  bool quiet = false;

  std::size_t steps_input() const { return variables.size(); }
  std::size_t first_capture() const { return variables.size() + 1; }
};

/// What a loop, a custom derivative or a host call needs beside its inputs.
using Payload = std::variant<Loop, BackwardRule, HostFunction>;

struct Node {
  Op op = Op::identity;
  Shape shape{};
  TaskAxis tasks{};
  /// The axis that is reduced, sliced, joined or exchanged.
  std::size_t axis = 0;
  /// A slice's beginning, a transpose's other axis, a seed, 1 for a transposed solve, or which of a loop's
  /// results.
  std::uint64_t argument = 0;
  std::string name{};                     ///< Of an input, a host call or a print.
  std::shared_ptr<const Tensor> value{};  ///< Of a constant.
  std::shared_ptr<const Payload> payload{};
  std::vector<NodeId> inputs{};  ///< Always earlier nodes.
  /// The way that it is made shows it to equal its transpose, whatever the numbers.
  bool symmetric = false;
};

/// The inputs that a node's value needs. A custom derivative has further ones, for its rule.
inline std::span<const NodeId> computed_from(const Node& node) {
  return std::span(node.inputs).first(node.op == Op::custom ? 1 : node.inputs.size());
}

inline const Loop& loop_of(const Node& node) { return std::get<Loop>(*node.payload); }

/// The nodes of a tape. References to them stay valid as it grows.
class Graph {
 public:
  const Node& operator[](NodeId id) const { return nodes_[id]; }
  std::size_t size() const { return nodes_.size(); }
  /// If an equal node is there already, returns that one, so that repeated work is differentiated once.
  /// An identity or a loop's variable is always new.
  NodeId append(Node node);

  TaskAxis add_axis(std::size_t tasks);

  /// The nodes that depend on `sources` and that `roots` depend on, in the order recorded. That includes
  /// roots, but not sources, nor what leads to the roots only through a source.
  std::vector<NodeId> between(const std::vector<NodeId>& sources, const std::vector<NodeId>& roots) const;

 private:
  std::deque<Node> nodes_;
  std::unordered_multimap<std::size_t, NodeId> by_hash_;
  std::vector<TaskAxis> axes_;
};

/// The library's own way into Var, Tape and TaskAxis.
struct Access {
  /// Null for a plain number.
  static const std::shared_ptr<Graph>& graph(const Var& x) { return x.graph_; }
  static NodeId id(const Var& x) { return x.id_; }
  static double number(const Var& x) { return x.number_; }
  static Var var(std::shared_ptr<Graph> graph, NodeId id);
  static const std::shared_ptr<Graph>& graph(const Tape& tape) { return tape.graph_; }
  static Tape tape(std::shared_ptr<Graph> graph) { return Tape(std::move(graph)); }
  static TaskAxis axis(std::uint32_t id, std::size_t size) { return {id, size}; }
  static std::uint32_t id(TaskAxis axis) { return axis.id_; }
};

/// Appends a node with these inputs. Unless the operation crosses tasks, it takes their task axis.
/// Throws if they are on different tapes or task axes, or if none is on a tape.
Var record(Node node, const std::vector<Var>& inputs);

/// Records an elementwise operation, with broadcasting. On plain numbers it gives a plain number.
Var elementwise(Op op, const std::vector<Var>& operands, std::uint64_t argument = 0);

/// Rows less the mean row of `around`. Distances between them are the same, and lose less to cancellation.
Var centred(const Var& rows, const Var& around);

/// The node of a value that is on a tape.
const Node& node_of(const Var& x);
Var input_of(const Var& x, std::size_t index);
bool made_by(const Var& x, Op op);
/// Whether they are one node.
bool is_same(const Var& a, const Var& b);

std::vector<NodeId> ids_of(const std::vector<Var>& values);

/// The tape of those values that are on one. Throws, naming the operation, unless there is exactly one.
Tape common_tape(std::string_view operation, const std::vector<Var>& values);

/// x as a value of the tape, even if it is a plain number, and per-task if `tasks` is.
Var lifted(const Var& x, const Tape& tape, TaskAxis tasks = {});

/// x as a node that nothing else uses yet, so that nested derivatives cannot mistake each other's variables.
Var fresh(const Var& x);

/// `number` in the shape, and on the tape and task axis, of `like`.
Var filled(const Var& like, double number);

/// 1 or 0 for each element.
Var is_finite(const Var& x);

/// x, with 0 for each NaN or infinity where `unused` is 1. Finite entries stay, since derivatives depend on
/// them.
Var zero_unused_nonfinite(const Var& x, const Var& unused);

/// The value of a plain number or scalar constant.
std::optional<double> known_number(const Var& x);

/// The axes of `front`, then those of `shape` but for its first `skipped`.
Shape prefixed(Shape front, const Shape& shape, std::ptrdiff_t skipped = 0);

/// Resolves an axis that may count from the end. Throws, naming the operation, if there is no such axis.
std::size_t checked_axis(std::string_view operation, const Shape& shape, int axis);

}  // namespace tanml::autodiff::detail
