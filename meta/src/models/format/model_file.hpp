// A model as a safetensors file. docs/model-format.md is the specification.
#pragma once

#include <filesystem>

#include "io/file.hpp"
#include "io/sealed_file.hpp"
#include "models/format/migrations.hpp"
#include "models/images/image_model_data.hpp"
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

inline std::vector<std::string> read_texts(const Safetensors& contents, const std::string& key) {
  return decode_list<std::string>(metadata_entry(contents, key));
}

inline std::vector<double> read_numbers(const Safetensors& contents, const std::string& key) {
  return decode_list<double>(metadata_entry(contents, key));
}

/// The part that a support vector machine's file has too.
void write_encoding(const Encoding& encoding, Safetensors& contents);
Encoding read_encoding(const Safetensors& contents);

void write_spec(const ModelSpec& spec, const std::string& prefix, Safetensors& contents);
/// Every field must be there: no default stands in. Throws for a part or a size that this version refuses.
ModelSpec read_spec(const Safetensors& contents, const std::string& prefix, const DataShape& shape);

void write_baselines(const TargetModel& learned, const std::string& prefix, Safetensors& contents);
void read_baselines(const Safetensors& contents, const std::string& prefix, const DataShape& shape,
                    TargetModel& learned);

Tensors to_tensors(const Ensemble& ensemble);
/// Throws unless the tensors agree with each other and with the data.
Ensemble to_ensemble(const Tensors& tensors, Family family, const DataShape& shape);

void write_settings(const Settings& settings, Safetensors& contents);
/// As they were written. They tell users how the model was trained, and decide nothing.
Settings read_settings(const Safetensors& contents);

Safetensors to_safetensors(const ModelData& model);
Safetensors to_safetensors(const ImageModelData& model);
/// These throw if the metadata is incomplete, at odds with itself, or that of the other kind of model.
ModelData to_model(const Safetensors& contents);
ImageModelData to_image_model(const Safetensors& contents);

/// Throws if the metadata is too large to be saved, which is better found out before training than after.
void check_model_fits_file(const ModelData& model);

}  // namespace tanml::meta::detail
