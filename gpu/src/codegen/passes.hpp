// The source text of a specialised kernel's passes.
#pragma once

#include <string>
#include <vector>

#include "launch/launch.hpp"

namespace tanml::gpu::detail {

/// The kernel provides `memory`, the plan's working memory; `settled`, the same for what the kernel only
/// reads; a pointer for each array of the store; `thread` and `task`; and the team's `scratch` and `spill`.
struct Scope {
  const Program& program;
  /// For each buffer, the inputs of the whole program that read it.
  const std::vector<std::size_t>& readers;
  const Usage& usage;
  const Strand& strand;
};

/// The name of a store array's pointer. Its number is the listing's.
std::string array_name(BufferId buffer);

/// A statement by which a team does a pass.
std::string pass_source(const Pass& pass, const Scope& scope);

}  // namespace tanml::gpu::detail
