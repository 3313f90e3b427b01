#include "models/format/model_file.hpp"

namespace tanml::meta {
namespace detail {

constexpr const char* classes_key = "images.classes";
constexpr const char* temperature_key = "images.temperature";

Safetensors to_safetensors(const ImageModelData& model) {
  Safetensors contents{.tensors = model.parameters};
  write_settings(model.settings, contents);
  write_spec(model.spec, "", contents);
  contents.metadata[image_channels_key] = to_text(model.channels);
  contents.metadata[classes_key] = encode_list(model.classes);
  if (model.temperature) contents.metadata[temperature_key] = encode_list(model.temperature->to_list());
  return contents;
}

ImageModelData to_image_model(const Safetensors& contents) {
  if (!contents.metadata.contains(image_channels_key)) throw Error("it is a model of a table, not of images");
  ImageModelData model{.settings = read_settings(contents),
                       .channels = from_text<std::size_t>(metadata_entry(contents, image_channels_key)),
                       .classes = decode_list<std::string>(metadata_entry(contents, classes_key)),
                       .parameters = contents.tensors};
  constexpr std::size_t most_channels = 1024;
  const Settings& settings = model.settings;
  if (!settings.ways || !settings.shots || settings.ways > most_head_rows || model.channels == 0 ||
      model.channels > most_channels)
    throw Error("the settings and the channels are not those of a model of images");
  model.spec = read_spec(contents, "", {.inputs = model.channels, .classes = *settings.ways});
  if (model.spec.predictor != PredictorKind::convolutional || settings.ways != model.spec.ways ||
      settings.image_size != model.spec.image_size)
    throw Error("the spec does not agree with the settings");
  if (contents.metadata.contains(temperature_key))
    model.temperature = Temperature::from_list(read_numbers(contents, temperature_key));
  return model;
}

}  // namespace detail

ImageModel ImageModel::load(const std::filesystem::path& path) {
  return ImageModel(detail::with_model_file(path, detail::to_image_model));
}

void ImageModel::save(const std::filesystem::path& path) const {
  detail::replace_file(path, seal(to_safetensors(*data_), detail::model_format));
}

std::variant<Model, ImageModel> load_any_model(const std::filesystem::path& path) {
  using namespace detail;
  return with_model_file(path, [](const Safetensors& contents) -> std::variant<Model, ImageModel> {
    if (contents.metadata.contains(image_channels_key)) return ImageModel(to_image_model(contents));
    return Model(to_model(contents));
  });
}

}  // namespace tanml::meta
