// Where a value's NaN or infinity was first made. The interpreter passes this on with each value, so one that
// `select` has dropped is never blamed.
#pragma once

#include <string>
#include <vector>

#include "tape/graph.hpp"

namespace tanml::autodiff::detail {

/// Each is a clause for a message, or empty if the value has no such number.
struct Origins {
  std::string nan{};
  std::string infinity{};

  /// For numbers that no operation made.
  static Origins given(const std::string& what);
  Origins present_in(const Tensor& value) const;
};

struct Traced {
  Tensor value;
  Origins origins;
};

Origins trace_origins(const Graph& graph, NodeId id, const std::vector<const Traced*>& inputs,
                      const Tensor& result);

}  // namespace tanml::autodiff::detail
