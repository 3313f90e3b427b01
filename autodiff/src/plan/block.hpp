#pragma once

#include <memory>
#include <vector>

#include "plan/needs.hpp"
#include "tape/computation.hpp"

namespace tanml::autodiff::detail {

/// A whole plan, or the body of a loop.
struct Block {
  Needs needs;
  std::vector<Binding> inputs{};  ///< One for each node that is given.
  std::vector<Binding> outputs{};
  bool quiet = false;  ///< As Loop::quiet.
};

/// Cuts the block at its loops and calls to the host, and has the back end compile the straight-line pieces,
/// which pass values in arrays. A loop is then its body's plan, replayed once for each step. So a back end
/// need know nothing of either.
std::unique_ptr<Executable> compile_block(const std::shared_ptr<const Graph>& graph, const Block& block,
                                          const Backend& backend, Precision precision);

}  // namespace tanml::autodiff::detail
