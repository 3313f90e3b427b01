// The kernel that runs any plan, and the tables that it reads.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "launch/phases.hpp"

namespace tanml::gpu::detail {

constexpr const char* interpreter_name = "phase_from_tables";

std::string interpreter_source(Precision precision);

/// Within a tile, the interpreter counts in 32 bits.
bool can_interpret(const Code& code);

/// Where the GPU holds a plan.
struct Addresses {
  std::byte* working_memory = nullptr;
  std::function<std::byte*(const Buffer&)> of_array;
};

struct Tables {
  std::vector<std::byte> bytes{};
  /// For each phase, the interpreter's arguments. They are empty for one without a kernel.
  std::vector<std::vector<std::byte*>> arguments{};
};

/// At least the size of the tables.
std::size_t table_bytes(const Code& code);

/// The tables hold pointers into themselves, so they are only of use at the address `start`.
Tables write_tables(const Code& code, const Addresses& addresses, std::byte* start);

}  // namespace tanml::gpu::detail
