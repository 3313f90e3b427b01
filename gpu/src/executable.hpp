#pragma once

#include <memory>

#include "gpu.hpp"
#include "mapping/engine.hpp"
#include "mapping/tuning.hpp"

namespace tanml::gpu::detail {

/// Loads a program on a GPU, with its working memory.
std::unique_ptr<Executable> load_program(std::shared_ptr<Gpu> gpu, Program program, const Tuning& tuning);

}  // namespace tanml::gpu::detail
