#pragma once

#include "io/safetensors.hpp"

namespace tanml::meta::detail {

/// The contents of a model file of any released format version, as today's version would have them.
Safetensors migrated(Safetensors contents);

}  // namespace tanml::meta::detail
