// A model as a safetensors file. docs/model-format.md is the specification.
#pragma once

#include <filesystem>

#include "io/file.hpp"
#include "io/sealed_file.hpp"
#include "models/format/migrations.hpp"
#include "models/tables/model_data.hpp"

namespace tanml::meta::detail {

inline constexpr FileFormat model_format{.name = "tanml", .noun = "model", .version = Model::format_version};

/// Only a model of images has it.
inline constexpr const char* image_channels_key = "images.channels";

/// Calls `read` with a model file's contents, and names the file in any error.
template <class Read>
auto with_model_file(const std::filesystem::path& path, const Read& read) {
  std::ifstream file = open_file(path);
  try {
    return read(migrated(unseal(file, model_format)));
  } catch (const Error& error) {
    throw Error(path.string() + ": " + error.what());
  }
}

/// The part of the metadata that a support vector machine's file has too.
void write_encoding(const Encoding& encoding, std::map<std::string, std::string>& metadata);
Encoding read_encoding(const Safetensors& contents);

Safetensors to_safetensors(const ModelData& model);
/// Throws if the metadata is incomplete or at odds with itself.
ModelData to_model(const Safetensors& contents);

/// Throws if the metadata is too large to be saved, which is better found out before training than after.
void check_model_fits_file(const ModelData& model);

}  // namespace tanml::meta::detail
