// The baselines that a model carries.
#include <algorithm>
#include <cmath>

#include "models/format/model_file.hpp"

namespace tanml::meta::detail {
namespace {

std::string equation_key(const std::string& prefix, std::size_t equation, const char* field) {
  return prefix + "random_effects.equation" + std::to_string(equation) + "." + field;
}

std::optional<MixedModel> read_mixed(const Safetensors& contents, const std::string& prefix,
                                     const DataShape& shape) {
  if (!contents.metadata.contains(prefix + "mixed.coefficients")) return std::nullopt;
  const Numbers coefficients = read_numbers(contents, prefix + "mixed.coefficients");
  const Numbers covariance = read_numbers(contents, prefix + "mixed.covariance");
  if (coefficients.size() != shape.inputs + 1 || covariance.size() != 4 || shape.classes > 0)
    throw Error("the mixed model does not fit the columns");
  return MixedModel{shape.time_input, coefficients,  covariance[0],
                    covariance[1],    covariance[2], covariance[3]};
}

std::optional<RandomEffects> read_random_effects(const Safetensors& contents, const std::string& prefix,
                                                 const DataShape& shape) {
  if (!contents.metadata.contains(prefix + "random_effects.centres")) return std::nullopt;
  const auto require = [](bool holds) {
    if (!holds) throw Error("the random effects do not fit the columns");
  };
  const auto read = [&](const std::string& key, std::size_t count) {
    Numbers numbers = read_numbers(contents, key);
    require(numbers.size() == count);
    return numbers;
  };
  RandomEffects effects{read(prefix + "random_effects.centres", shape.inputs + 1),
                        read(prefix + "random_effects.scales", shape.inputs + 1)};
  require(std::ranges::all_of(effects.scales, [](double scale) { return scale > 0; }));
  for (const double input : read_numbers(contents, prefix + "random_effects.slopes")) {
    require(input >= 0 && input < static_cast<double>(shape.inputs) &&
            effects.slopes.size() < RandomEffects::most_slopes);
    effects.slopes.push_back(static_cast<std::size_t>(input));
  }
  const std::size_t terms = effects.slopes.size() + 1;
  for (std::size_t i = 0; i < (shape.classes > 2 ? shape.classes : 1); ++i) {
    effects.equations.push_back({read(equation_key(prefix, i, "coefficients"), shape.inputs + 1),
                                 read(equation_key(prefix, i, "covariance"), terms * terms),
                                 read(equation_key(prefix, i, "noise"), 1)[0]});
    require(effects.equations.back().noise > 0);
  }
  return effects;
}

}  // namespace

void write_baselines(const TargetModel& learned, const std::string& prefix, Safetensors& contents) {
  const auto write = [&](const std::string& key, const Numbers& numbers) {
    contents.metadata[key] = encode_list(numbers);
  };
  if (const std::optional<MixedModel>& mixed = learned.mixed) {
    write(prefix + "mixed.coefficients", mixed->coefficients);
    write(prefix + "mixed.covariance",
          {mixed->level_variance, mixed->drift_variance, mixed->noise_variance, mixed->drift_time});
  }
  if (!learned.random_effects) return;
  const auto& [centres, scales, slopes, equations] = *learned.random_effects;
  write(prefix + "random_effects.centres", centres);
  write(prefix + "random_effects.scales", scales);
  write(prefix + "random_effects.slopes", Numbers(slopes.begin(), slopes.end()));
  for (std::size_t i = 0; i < equations.size(); ++i) {
    write(equation_key(prefix, i, "coefficients"), equations[i].coefficients);
    write(equation_key(prefix, i, "covariance"), equations[i].covariance);
    write(equation_key(prefix, i, "noise"), {equations[i].noise});
  }
}

void read_baselines(const Safetensors& contents, const std::string& prefix, const DataShape& shape,
                    TargetModel& learned) {
  learned.mixed = read_mixed(contents, prefix, shape);
  learned.random_effects = read_random_effects(contents, prefix, shape);
}

}  // namespace tanml::meta::detail
