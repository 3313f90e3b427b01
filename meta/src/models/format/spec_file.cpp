#include "io/sealed_file.hpp"
#include "learner/heads/head.hpp"
#include "models/format/model_file.hpp"
#include "models/recipe.hpp"

namespace tanml::meta::detail {
namespace {

/// A new field needs a new format version, and a step in migrations.cpp that gives old files its value.
template <class Spec, class Visit>
void for_each_field(Spec& spec, const Visit& visit) {
  visit("predictor", spec.predictor);
  visit("hidden", spec.hidden);
  visit("frozen", spec.frozen);
  visit("activation", spec.activation);
  visit("shortcut", spec.shortcut);
  visit("hidden_scale", spec.hidden_scale);
  visit("output_scale", spec.output_scale);
  visit("image_size", spec.image_size);
  visit("ways", spec.ways);
  visit("algorithm", spec.algorithm);
  visit("final_step", spec.final_step);
  visit("head", spec.head);
  visit("head_rows", spec.head_rows);
  visit("prototypes", spec.prototypes);
  visit("likelihood", spec.likelihood);
  visit("warp", spec.warp);
  visit("covariance", spec.covariance);
  visit("ensemble", spec.ensemble);
  visit("history", spec.history);
  visit("halves_in_order", spec.halves_in_order);
  visit("fresh_splits", spec.fresh_splits);
  visit("shrinkage", spec.shrinkage);
  visit("cosine_schedule", spec.cosine_schedule);
  visit("clipping", spec.clipping);
  visit("beta2", spec.beta2);
  visit("base_rate", spec.base_rate);
  visit("theta0_rate", spec.theta0_rate);
  visit("adaptation_rate", spec.adaptation_rate);
  visit("kernel_rate", spec.kernel_rate);
  visit("iterations", spec.iterations);
  visit("precision", spec.precision);
  visit("seed", spec.seed);
}

Constants entries_under(const std::string& prefix, const Safetensors& contents) {
  Constants entries;
  for (const auto& [key, value] : contents.metadata) {
    if (key.starts_with(prefix)) entries[key.substr(prefix.size())] = value;
  }
  return entries;
}

}  // namespace

void write_spec(const ModelSpec& spec, const std::string& prefix, Safetensors& contents) {
  const auto entry = [&](const std::string& name) -> std::string& {
    return contents.metadata[prefix + "spec." + name];
  };
  for_each_field(spec, [&](const char* name, const auto& value) { entry(name) = to_text(value); });
  for (const auto& [name, value] : spec.constants) entry("algorithm." + name) = value;
}

ModelSpec read_spec(const Safetensors& contents, const std::string& prefix, const DataShape& shape) {
  ModelSpec spec{.constants = entries_under(prefix + "spec.algorithm.", contents)};
  for_each_field(spec, [&]<class T>(const char* name, T& value) {
    const std::string key = prefix + "spec." + name;
    const std::string& text = metadata_entry(contents, key);
    try {
      value = from_text<T>(text);
    } catch (const Error& error) {
      throw Error(key + ": " + error.what());
    }
  });
  Settings sizes{.prototypes = spec.prototypes, .hidden = spec.hidden, .iterations = spec.iterations};
  if (spec.predictor == PredictorKind::convolutional) sizes.image_size = spec.image_size;
  check_limits(sizes);
  if (has_intervals(make_learner(spec, shape)) && shape.classes > 0)
    throw Error(fmt::format("the likelihood {} is not for classes", in_quotes(spec.likelihood)));
  if (spec.head_rows == 0 || spec.head_rows > most_head_rows)
    throw Error(fmt::format("head_rows is {}, but must be from 1 to {}", spec.head_rows, most_head_rows));
  if (spec.ensemble && spec.head != HeadKind::bayesian) throw Error("an ensemble needs the Bayesian head");
  return spec;
}

void write_settings(const Settings& settings, Safetensors& contents) {
  for (const auto& [name, value] : settings.entries()) contents.metadata["settings." + name] = value;
}

Settings read_settings(const Safetensors& contents) {
  Settings settings;
  for (const auto& [name, value] : entries_under("settings.", contents)) {
    try {
      settings.set(name, value);
    } catch (const Error& error) {
      throw Error(fmt::format("settings.{}: {}: the model may need a newer tanml", name, error.what()));
    }
  }
  check_limits(settings);
  return settings;
}

}  // namespace tanml::meta::detail
