// The source text of instructions. It takes `thread` to be the thread's number in its team.
#pragma once

#include <span>
#include <string>

#include "codegen/places.hpp"
#include "mapping/division.hpp"

namespace tanml::gpu::detail {

/// Whether two instructions, with no barrier between them, can be done in one pass over their items.
bool can_share_loop(const Division& a, const Division& b);

/// A statement by which a team of `threads` does one instruction, or several that can share a loop.
std::string instructions_source(std::span<const Division> divisions, std::size_t threads,
                                const Places& places);

}  // namespace tanml::gpu::detail
