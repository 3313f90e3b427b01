#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "tanml/autodiff/device.hpp"

namespace tanml::meta::detail {

using autodiff::memory_limit;

/// Throws if `bytes` are more than that. `job` says what needs them, and `remedy` how to need fewer.
void check_memory(double bytes, std::string_view job, std::string_view remedy);

/// For example "1.5 GiB".
std::string bytes_text(double bytes);

}  // namespace tanml::meta::detail
