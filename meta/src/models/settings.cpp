#include "tanml/meta/settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "models/recipe.hpp"
#include "models/setting_text.hpp"
#include "tanml/kernels/m_kernel.hpp"
#include "tanml/meta/trainer.hpp"

namespace tanml::meta {
namespace {

using detail::to_text;

constexpr std::size_t max_hidden_layers = 16;
constexpr std::size_t max_width = 4096;
constexpr std::size_t max_prototypes = 256;
constexpr std::size_t max_image_size = 256;
constexpr std::size_t max_episodes = 4096;
constexpr std::size_t max_inner_steps = 100;

/// Calls visit(name, pointer to member) for each field of Settings.
template <class Visit>
void for_each_setting(const Visit& visit) {
  visit("recipe", &Settings::recipe);
  visit("algorithm", &Settings::algorithm);
  visit("without", &Settings::without);
  visit("prototypes", &Settings::prototypes);
  visit("ways", &Settings::ways);
  visit("shots", &Settings::shots);
  visit("image-size", &Settings::image_size);
  visit("ridge", &Settings::ridge);
  visit("hidden", &Settings::hidden);
  visit("activation", &Settings::activation);
  visit("frozen", &Settings::frozen);
  visit("inner-rate", &Settings::inner_rate);
  visit("inner-steps", &Settings::inner_steps);
  visit("hessian-free", &Settings::hessian_free);
  visit("kernel", &Settings::kernel);
  visit("sigma2", &Settings::sigma2);
  visit("nu", &Settings::nu);
  visit("degree", &Settings::degree);
  visit("mu", &Settings::mu);
  visit("regularizer", &Settings::regularizer);
  visit("whole-theta", &Settings::whole_theta);
  visit("landmarks", &Settings::landmarks);
  visit("batch", &Settings::batch);
  visit("iterations", &Settings::iterations);
  visit("learning-rate", &Settings::learning_rate);
  visit("adaptation-rate", &Settings::adaptation_rate);
  visit("kernel-rate", &Settings::kernel_rate);
  visit("validation", &Settings::validation);
  visit("precision", &Settings::precision);
  visit("seed", &Settings::seed);
}

/// The choices that decide which settings apply.
std::string describe_learner(const Settings& settings) {
  return (settings.algorithm ? to_text(*settings.algorithm) : "the ridge head") +
         (settings.ways ? " for images" : "") +
         (settings.kernel ? fmt::format(" with the {} kernel", to_text(*settings.kernel)) : "") +
         (settings.hidden->empty() ? " on a linear predictor" : "") +
         fmt::format(" under the {} recipe", to_text(*settings.recipe));
}

template <class T, class Allowed>
void require(std::string_view name, const std::optional<T>& value, const Allowed& allowed,
             std::string_view rule) {
  if (value && !allowed(*value))
    throw Error(fmt::format("{} is {}, but must be {}", name, to_text(*value), rule));
}

void require_count(std::string_view name, const std::optional<std::size_t>& count, std::size_t most) {
  const auto allowed = [&](std::size_t n) { return n >= 1 && n <= most; };
  require(name, count, allowed, fmt::format("from 1 to {}", most));
}

void check_layers(const Settings& settings) {
  const std::vector<std::size_t>& hidden = *settings.hidden;
  if (hidden.size() > max_hidden_layers) {
    throw Error(fmt::format("hidden has {} layers, but the limit is {}", hidden.size(), max_hidden_layers));
  }
  for (const std::size_t width : hidden) require_count("a hidden width", width, max_width);

  const std::set<std::size_t> frozen(settings.frozen->begin(), settings.frozen->end());
  const std::size_t last = hidden.size() + (detail::has_shortcut(settings) ? 1 : 0);
  if (!frozen.empty() && *frozen.rbegin() > last) {
    throw Error(fmt::format("frozen names layer {}, but the layers are 0 to {}", *frozen.rbegin(), last));
  }
  if (frozen.size() > last) throw Error("frozen names every layer, which leaves none to adapt");
}

void check_parts(const Settings& settings) {
  for (const Part part : settings.without.value_or(std::vector<Part>{})) {
    if (!detail::recipe_has(settings, part))
      throw Error(fmt::format("{} is not a part of {}", to_text(part), describe_learner(settings)));
  }
}

void check_images(const Settings& settings) {
  const auto from_two = [](std::size_t n) { return n >= 2 && n <= most_head_rows; };
  require("ways", settings.ways, from_two, fmt::format("from 2 to {}", most_head_rows));
  require_count("shots", settings.shots, most_head_rows / *settings.ways);
  require_count("image-size", settings.image_size, max_image_size);
  require_count("batch", settings.batch, max_episodes);
  require_count("landmarks", settings.landmarks, max_episodes);
  if (settings.hidden->empty()) throw Error("hidden is none, but images need a convolutional layer");
  if (!settings.algorithm && !*settings.ridge)
    throw Error("without the ridge head, images need an algorithm");
  if (settings.recipe == Recipe::paper && settings.algorithm != AlgorithmKind::tanml)
    throw Error("for images, the paper recipe applies only to tanml");
  const std::set<std::size_t> frozen(settings.frozen->begin(), settings.frozen->end());
  const std::size_t layers = settings.hidden->size();
  if (settings.algorithm && *settings.ridge && frozen.size() - frozen.count(layers) == layers)
    throw Error(
        "the ridge head replaces the output layer, so frozen must leave the algorithm another to adapt");
}

void check_numbers(const Settings& settings) {
  const auto positive = [](double x) { return std::isfinite(x) && x > 0; };
  const auto not_negative = [](double x) { return std::isfinite(x) && x >= 0; };
  const auto share = [](double x) { return x >= 0 && x < 1; };
  require_count("prototypes", settings.prototypes, max_prototypes);
  require("inner-rate", settings.inner_rate, positive, "above 0");
  require_count("inner-steps", settings.inner_steps, max_inner_steps);
  require("sigma2", settings.sigma2, positive, "above 0");
  require("nu", settings.nu, positive, "above 0");
  require_count("degree", settings.degree, kernels::MKernel::max_degree);
  require("mu", settings.mu, not_negative, "0 or more");
  require_count("iterations", settings.iterations, TrainOptions::most_iterations);
  require("learning-rate", settings.learning_rate, not_negative, "0 or more");
  require("adaptation-rate", settings.adaptation_rate, not_negative, "0 or more");
  require("kernel-rate", settings.kernel_rate, not_negative, "0 or more");
  require("validation", settings.validation, share, "0 or more, and below 1");
}

}  // namespace

Settings Settings::completed() const {
  Settings settings = detail::recipe_settings(*this);
  for_each_setting([&](std::string_view name, auto field) {
    if (!(this->*field)) return;
    if (!(settings.*field))
      throw Error(fmt::format("{} does not apply to {}", name, describe_learner(settings)));
    settings.*field = this->*field;
  });
  check_parts(settings);
  if (settings.ways) check_images(settings);
  check_layers(settings);
  check_numbers(settings);
  return settings;
}

bool Settings::has(Part part) const {
  return without && detail::recipe_has(*this, part) &&
         std::count(without->begin(), without->end(), part) == 0;
}

void Settings::set(std::string_view name, std::string_view value) {
  bool known = false;
  for_each_setting([&]<class T>(std::string_view candidate, std::optional<T> Settings::*field) {
    if (candidate != name) return;
    this->*field = detail::from_text<T>(value);
    known = true;
  });
  if (!known) throw Error(fmt::format("there is no setting {}", detail::in_quotes(name)));
}

std::vector<std::pair<std::string, std::string>> Settings::entries() const {
  std::vector<std::pair<std::string, std::string>> list;
  for_each_setting([&](std::string_view name, auto field) {
    if (this->*field) list.emplace_back(name, to_text(*(this->*field)));
  });
  return list;
}

}  // namespace tanml::meta
