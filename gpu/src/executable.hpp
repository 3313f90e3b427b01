#pragma once

#include <memory>

#include "codegen/generate.hpp"
#include "driver/gpu.hpp"

namespace tanml::gpu::detail {

/// Compiles generated code, and loads it on a GPU with its working memory.
std::unique_ptr<Executable> load_code(std::shared_ptr<Gpu> gpu, Code code);

}  // namespace tanml::gpu::detail
