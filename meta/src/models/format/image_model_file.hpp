// A model of images as a safetensors file. docs/model-format.md is the specification.
#pragma once

#include "models/format/model_file.hpp"
#include "models/images/image_model_data.hpp"

namespace tanml::meta::detail {

Safetensors to_safetensors(const ImageModelData& model);
/// Throws if the metadata is incomplete, or is that of a table.
ImageModelData to_image_model(const Safetensors& contents);

}  // namespace tanml::meta::detail
