// The back end is written in the terms of the engine's interface for back ends.
#pragma once

#include "tanml/autodiff/backend/program.hpp"

namespace tanml::gpu::detail {

using namespace autodiff::backend;
using autodiff::element_count;
using autodiff::PlanSummary;
using autodiff::Precision;
using autodiff::Shape;
using autodiff::Tensor;

}  // namespace tanml::gpu::detail
