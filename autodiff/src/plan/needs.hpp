// Which nodes some values need. It looks inside loops, so that a carry or an output that nothing reads costs
// nothing.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "tape/graph.hpp"

namespace tanml::autodiff::detail {

struct LoopNeeds;

struct Needs {
  /// In the order recorded.
  std::vector<NodeId> nodes{};
  /// Those that come from outside: the tape's inputs, or a loop's variables and captures.
  std::set<NodeId> given{};
  std::map<NodeId, std::shared_ptr<const LoopNeeds>> loops{};

  /// What one of the nodes reads.
  std::span<const NodeId> inputs_of(const Graph& graph, NodeId id) const;
};

struct LoopNeeds {
  /// Indices into Loop::results, with every carry that the others depend on.
  std::set<std::size_t> results{};
  Needs body{};
  /// The values outside the loop that it reads.
  std::vector<NodeId> inputs{};
};

/// Throws if a root depends on the variable of a loop that it is not in.
Needs find_needs(const Graph& graph, const std::vector<NodeId>& roots);

/// Whether the node costs nothing, so that it is better made again wherever it is read than kept in an array.
bool is_free(const Node& node);

}  // namespace tanml::autodiff::detail
