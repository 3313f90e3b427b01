// Where cores share no cache, writing a line that another core has read can take ten times as long as
// writing one that no cache holds: the processor asks for such lines one at a time, and ignores a prefetch
// of them. So a job may first evict what it is about to write. The pacer finds out whether that pays.
#pragma once

#include <vector>

#include "cpu/kernels/step.hpp"

namespace tanml::autodiff::detail::cpu {

/// For each buffer, whether a worker that writes it may find its lines in other workers' caches. All are
/// false if this processor cannot evict lines quickly.
std::vector<bool> contended_buffers(const Program& program);

/// Evicts extent[0] runs, whose stride is in bytes. A run is extent[1] rows of `argument` bytes, or if
/// `tasks` is not 0, a row for each task of the tile.
void evict_rows(const Step& step, Place place);

}  // namespace tanml::autodiff::detail::cpu
