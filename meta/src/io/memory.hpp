#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace tanml::meta::detail {

/// The most that this process can have: the least of the machine's memory, its container's and its ulimit.
std::size_t memory_limit();

/// Throws if `bytes` are more than that. `job` says what needs them, and `remedy` how to need fewer.
void check_memory(double bytes, std::string_view job, std::string_view remedy);

/// For example "1.5 GiB".
std::string bytes_text(double bytes);

}  // namespace tanml::meta::detail
