#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "tanml/autodiff/backend/op.hpp"
#include "tanml/autodiff/tape.hpp"

namespace tanml::autodiff::detail {

using namespace backend;

using NodeId = std::uint32_t;

struct Node {
  Op op = Op::identity;
  Shape shape{};
  TaskAxis tasks{};
  /// The axis that is reduced, sliced, joined or exchanged.
  std::size_t axis = 0;
  /// A slice's beginning, a transpose's other axis, a seed, or 1 for a transposed solve.
  std::uint64_t argument = 0;
  std::string name{};                     ///< Of an input.
  std::shared_ptr<const Tensor> value{};  ///< Of a constant.
  std::vector<NodeId> inputs{};           ///< Always earlier nodes.
  /// The way that it is made shows it to equal its transpose, whatever the numbers.
  bool symmetric = false;
};

/// The nodes of a tape. References to them stay valid as it grows.
class Graph {
 public:
  const Node& operator[](NodeId id) const { return nodes_[id]; }
  std::size_t size() const { return nodes_.size(); }
  /// If an equal node is there already, returns that one, so that repeated work is differentiated once.
  /// An identity is always new.
  NodeId append(Node node);

  TaskAxis add_axis(std::size_t tasks);

  /// The nodes that `roots` depend on, themselves included, in the order recorded.
  std::vector<NodeId> ancestors(const std::vector<NodeId>& roots) const;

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

/// The value of a plain number or scalar constant.
std::optional<double> known_number(const Var& x);

/// The axes of `front`, then those of `shape` but for its first `skipped`.
Shape prefixed(Shape front, const Shape& shape, std::ptrdiff_t skipped = 0);

/// Resolves an axis that may count from the end. Throws, naming the operation, if there is no such axis.
std::size_t checked_axis(std::string_view operation, const Shape& shape, int axis);

}  // namespace tanml::autodiff::detail
