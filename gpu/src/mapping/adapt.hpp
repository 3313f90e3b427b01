// The compiler passes that only a GPU needs.
#pragma once

#include "mapping/engine.hpp"
#include "mapping/tuning.hpp"

namespace tanml::gpu::detail {

/// Marks large products as external. cuBLAS only multiplies, so what was fused into them becomes maps again.
void leave_products_to_cublas(Draft& draft, const Tuning& tuning);

/// At most one warp works on each result of a reduction. A long one therefore becomes a tree of short ones.
void split_long_reductions(Draft& draft, const Tuning& tuning);

}  // namespace tanml::gpu::detail
