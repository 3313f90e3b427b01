// The text of this folder's other files, which the build puts into the library for NVRTC.
#pragma once

#include <string_view>

namespace tanml::gpu::detail {

extern const std::string_view routines_text;
extern const std::string_view steps_text;
extern const std::string_view interpreter_text;

}  // namespace tanml::gpu::detail
