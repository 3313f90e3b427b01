#include "models/format/model_file.hpp"

#include <fmt/format.h>

#include <sstream>

#include "learner/setting_text.hpp"

namespace tanml::meta {
namespace detail {
namespace {

using Metadata = std::map<std::string, std::string>;

std::string target_prefix(std::size_t target) { return fmt::format("target{}.", target); }
std::string profiles_prefix(std::size_t target) { return fmt::format("profiles{}.", target); }
std::string ensemble_prefix(std::size_t target) { return fmt::format("ensemble{}.", target); }
std::string record_prefix(std::size_t target) { return fmt::format("record{}.", target); }
std::string unnamed_key(std::size_t target) { return fmt::format("unnamed{}", target); }

void write_scaling(const Scaling& scaling, const std::string& prefix, Metadata& metadata) {
  metadata[prefix + "scaling.means"] = encode_list(scaling.means);
  metadata[prefix + "scaling.deviations"] = encode_list(scaling.deviations);
  metadata[prefix + "scaling.log_scales"] = encode_list(scaling.log_scales);
  metadata[prefix + "scaling.never_negative"] = to_text(scaling.never_negative);
}

Scaling read_scaling(const Safetensors& contents, const Encoding& encoding, std::size_t target) {
  const std::string prefix = target_prefix(target);
  Scaling scaling{
      .means = read_numbers(contents, prefix + "scaling.means"),
      .deviations = read_numbers(contents, prefix + "scaling.deviations"),
      .log_scales = read_numbers(contents, prefix + "scaling.log_scales"),
      .never_negative = from_text<bool>(metadata_entry(contents, prefix + "scaling.never_negative")),
      .classes = encoding.classes(target).size()};
  scaling.check(encoding.fills.size());
  return scaling;
}

void write_record(const TrainingRecord& record, std::size_t target, Safetensors& contents) {
  Tensors tensors{
      {"counts", Tensor({2}, Numbers{static_cast<double>(record.rows), static_cast<double>(record.batch)})}};
  if (record.covered) {
    Numbers tasks;
    for (const auto& [hash, times] : record.of_tasks)
      tasks.insert(tasks.end(), {hash, times.low, times.high});
    tensors["covered"] = Tensor({2}, Numbers{record.covered->low, record.covered->high});
    tensors["tasks"] = Tensor({record.of_tasks.size(), 3}, std::move(tasks));
  }
  add_tensors(tensors, record_prefix(target), contents);
}

std::optional<TrainingRecord> read_record(const Safetensors& contents, const Encoding& encoding,
                                          std::size_t target) {
  Tensors tensors = tensors_under(record_prefix(target), contents);
  if (tensors.empty()) return std::nullopt;
  const auto require = [](bool holds) {
    if (!holds) throw Error("the record of the training rows is wrong");
  };
  const Tensor& counts = tensors["counts"];
  const auto is_count = [](double count) { return count >= 1 && count < 1e18; };
  require(counts.size() == 2 && is_count(counts[0]) && is_count(counts[1]));
  TrainingRecord record{static_cast<std::size_t>(counts[0]), static_cast<std::size_t>(counts[1])};
  if (!encoding.columns.order) return record;
  const auto range = [&](const Tensor& times, std::size_t place) {
    require(-max_magnitude <= times[place] && times[place] <= times[place + 1] &&
            times[place + 1] <= max_magnitude);
    return Range{times[place], times[place + 1]};
  };
  const Tensor& tasks = tensors["tasks"];
  require(tensors["covered"].size() == 2 && tasks.size() % 3 == 0);
  record.covered = range(tensors["covered"], 0);
  for (std::size_t i = 0; i < tasks.size(); i += 3) {
    require(tasks[i] > (i == 0 ? -1 : tasks[i - 3]));
    record.of_tasks.emplace_back(tasks[i], range(tasks, i + 1));
  }
  return record;
}

void write_profiles(const Profiles& profiles, std::size_t target, Safetensors& contents) {
  add_tensors(
      {{"probes", profiles.probes}, {"tasks", profiles.of_tasks}, {"oddness", profiles.outlier_scores}},
      profiles_prefix(target), contents);
  if (const std::optional<Profiles::Shapes>& shapes = profiles.shapes) {
    const auto& [least, swing_power, score_power] = shapes->law;
    add_tensors({{"size_law", Tensor({3}, Numbers{least, swing_power, score_power})},
                 {"shape_scores", shapes->scores}},
                profiles_prefix(target), contents);
  }
  if (profiles.weights.size() > 0 && profiles.weights != Tensor::full(profiles.weights.shape(), 1))
    contents.tensors[profiles_prefix(target) + "weights"] = profiles.weights;
}

Profiles read_profiles(const Safetensors& contents, std::size_t target) {
  Tensors tensors = tensors_under(profiles_prefix(target), contents);
  const autodiff::Shape& shape = tensors["tasks"].shape();
  if (shape.size() == 2 && shape[1] > 0) tensors.emplace("weights", Tensor::full({shape[0]}, 1));
  Profiles profiles{.probes = tensors["probes"],
                    .of_tasks = tensors["tasks"],
                    .weights = tensors["weights"],
                    .outlier_scores = tensors["oddness"]};
  if (const auto law = tensors.find("size_law"); law != tensors.end()) {
    if (law->second.size() != 3) throw Error("the profiles' size law is not three numbers");
    profiles.shapes = {{law->second[0], law->second[1], law->second[2]}, tensors["shape_scores"]};
  }
  return profiles;
}

void write_target(const TargetModel& learned, std::size_t target, Safetensors& contents) {
  const std::string prefix = target_prefix(target);
  write_spec(learned.spec, prefix, contents);
  write_profiles(learned.profiles, target, contents);
  write_scaling(learned.scaling, prefix, contents.metadata);
  contents.metadata[prefix + "tasks.training"] = encode_list(learned.training_tasks);
  contents.metadata[prefix + "tasks.validation"] = encode_list(learned.validation_tasks);
  if (!learned.unnamed_tasks.empty())
    contents.tensors[unnamed_key(target)] = Tensor({learned.unnamed_tasks.size()}, learned.unnamed_tasks);
  write_baselines(learned, prefix, contents);
  if (learned.record) write_record(*learned.record, target, contents);
  add_tensors(learned.parameters, prefix, contents);
  if (!learned.ensemble) return;
  contents.metadata[prefix + "likelihood"] = to_text(learned.ensemble->distribution.family);
  add_tensors(to_tensors(*learned.ensemble), ensemble_prefix(target), contents);
}

TargetModel read_target(const Safetensors& contents, const Encoding& encoding, std::size_t target) {
  const std::string prefix = target_prefix(target);
  TargetModel learned{.scaling = read_scaling(contents, encoding, target),
                      .training_tasks = read_texts(contents, prefix + "tasks.training"),
                      .validation_tasks = read_texts(contents, prefix + "tasks.validation"),
                      .parameters = tensors_under(prefix, contents),
                      .profiles = read_profiles(contents, target),
                      .record = read_record(contents, encoding, target)};
  // They do without the logarithmic forms that the scaling adds.
  read_baselines(contents, prefix, {encoding.fills.size(), learned.scaling.classes, encoding.time_input()},
                 learned);
  learned.spec = read_spec(contents, prefix, learned.shape(encoding.time_input()));
  if (learned.spec.predictor != PredictorKind::mlp) throw Error("the spec is that of a model of images");
  if (learned.spec.ensemble) {
    learned.ensemble = to_ensemble(tensors_under(ensemble_prefix(target), contents),
                                   from_text<Family>(metadata_entry(contents, prefix + "likelihood")),
                                   learned.shape(encoding.time_input()));
  }
  if (const auto unnamed = contents.tensors.find(unnamed_key(target)); unnamed != contents.tensors.end()) {
    const std::span<const double> hashes = unnamed->second.values<double>();
    learned.unnamed_tasks.assign(hashes.begin(), hashes.end());
  }
  learned.profiles.check(encoding.fills.size(), learned.scaling.outputs(),
                         learned.training_tasks.size() + learned.validation_tasks.size());
  return learned;
}

}  // namespace

Safetensors to_safetensors(const ModelData& model) {
  Safetensors contents;
  write_encoding(model.encoding, contents);
  write_settings(model.settings, contents);
  for (std::size_t i = 0; i < model.targets.size(); ++i) write_target(model.targets[i], i, contents);
  return contents;
}

ModelData to_model(const Safetensors& contents) {
  if (contents.metadata.contains(image_channels_key)) throw Error("it is a model of images, not of a table");
  ModelData model{.encoding = read_encoding(contents), .settings = read_settings(contents)};
  for (std::size_t target = 0; target < model.encoding.columns.targets.size(); ++target) {
    model.targets.push_back(read_target(contents, model.encoding, target));
  }
  return model;
}

void check_model_fits_file(const ModelData& model) {
  try {
    seal(to_safetensors(model), model_format);
  } catch (const Error& error) {
    throw Error(fmt::format("a model file cannot hold the names of these tasks: {}", error.what()));
  }
}

}  // namespace detail

Model Model::load(const std::filesystem::path& path) {
  return Model(detail::with_model_file(path, detail::to_model));
}

void Model::save(const std::filesystem::path& path) const { detail::replace_file(path, to_bytes()); }

std::string Model::to_bytes() const { return seal(to_safetensors(*data_), detail::model_format); }

Model Model::from_bytes(std::string bytes) {
  std::istringstream file(std::move(bytes));
  return Model(detail::to_model(migrated(unseal(file, detail::model_format))));
}

}  // namespace tanml::meta
