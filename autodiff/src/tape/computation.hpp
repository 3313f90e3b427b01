#pragma once

#include <memory>
#include <vector>

#include "tanml/autodiff/backend/backend.hpp"
#include "tape/graph.hpp"

namespace tanml::autodiff::backend {

/// Where a node's value is read from, or is written to.
struct Binding {
  detail::NodeId node = 0;
  std::shared_ptr<Array> array{};
  /// If not null, the value is one row of the array, and this holds that row's number.
  std::shared_ptr<Array> row{};
};

/// Straight-line work: it has no loop and no call to the host.
struct Computation {
  std::shared_ptr<const detail::Graph> graph;
  std::vector<Binding> inputs{};
  std::vector<detail::NodeId> nodes{};  ///< Those to compute, in the order recorded.
  std::vector<Binding> outputs{};       ///< No array appears twice.
};

}  // namespace tanml::autodiff::backend
