// A model's spec and settings in its file.
#pragma once

#include <string>

#include "io/safetensors.hpp"
#include "models/spec.hpp"

namespace tanml::meta::detail {

void write_spec(const ModelSpec& spec, const std::string& prefix, Safetensors& contents);
/// Every field must be there: no default stands in. Throws for a part or a size that this version refuses.
ModelSpec read_spec(const Safetensors& contents, const std::string& prefix, const DataShape& shape);

void write_settings(const Settings& settings, Safetensors& contents);
/// As they were written. They tell users how the model was trained, and decide nothing.
Settings read_settings(const Safetensors& contents);

}  // namespace tanml::meta::detail
