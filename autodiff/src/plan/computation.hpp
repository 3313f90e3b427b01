#pragma once

#include <memory>
#include <vector>

#include "tanml/autodiff/backend/backend.hpp"
#include "tape/graph.hpp"

namespace tanml::autodiff::backend {

struct Computation {
  struct Binding {
    detail::NodeId node;
    std::shared_ptr<Array> array;
  };

  std::shared_ptr<const detail::Graph> graph;
  std::vector<detail::NodeId> nodes{};  ///< Those that the outputs need, in the order recorded.
  std::vector<Binding> inputs{};        ///< One for each input among the nodes.
  std::vector<Binding> outputs{};       ///< No array appears twice.
};

}  // namespace tanml::autodiff::backend
