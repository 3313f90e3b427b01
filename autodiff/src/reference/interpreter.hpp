#pragma once

#include "reference/origins.hpp"
#include "tanml/autodiff/backend/backend.hpp"

namespace tanml::autodiff::detail {

/// Of an array on the reference device.
Origins& origins_of(Array& array);

}  // namespace tanml::autodiff::detail
