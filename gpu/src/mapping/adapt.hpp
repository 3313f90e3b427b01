// The compiler passes that only a GPU needs.
#pragma once

#include "mapping/engine.hpp"
#include "mapping/tuning.hpp"

namespace tanml::gpu::detail {

Target gpu_target(Precision precision, const Tuning& tuning);

void adapt_to_gpu(Draft& draft, const Tuning& tuning);

/// Whether an instruction would keep one block busy for long while others stand idle.
bool is_worth_spreading(const Instruction& instruction, const Tuning& tuning);

}  // namespace tanml::gpu::detail
