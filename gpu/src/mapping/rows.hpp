#pragma once

#include "mapping/engine.hpp"
#include "mapping/tuning.hpp"

namespace tanml::gpu::detail {

/// Where tasks are stacked into matrices, worked on and handed back, as for a kernel between tasks, has each
/// task's team compute its own row of that work. Only what needs the other tasks' rows then ends a phase.
void give_rows_to_tasks(Draft& draft, const Tuning& tuning);

}  // namespace tanml::gpu::detail
