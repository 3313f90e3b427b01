#include "tanml/meta/settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "learner/setting_text.hpp"
#include "models/recipe.hpp"
#include "tanml/kernels/m_kernel.hpp"
#include "tanml/meta/trainer.hpp"

namespace tanml::meta {
namespace {

using detail::to_text;

/// The numbers that a setting may have, and how to say so.
struct Limit {
  double least = 0;
  double most = std::numeric_limits<double>::max();
  std::string rule{};

  template <class T>
  void check(std::string_view name, const std::optional<T>& value) const {
    if constexpr (std::is_arithmetic_v<T>) {
      if (value && !(least <= static_cast<double>(*value) && static_cast<double>(*value) <= most))
        throw Error(fmt::format("{} is {}, but must be {}", name, to_text(*value), rule));
    }
  }
};

Limit between(std::size_t least, std::size_t most) {
  return {static_cast<double>(least), static_cast<double>(most), fmt::format("from {} to {}", least, most)};
}

Limit up_to(std::size_t most) { return between(1, most); }

/// Calls visit(name, pointer to member, limit, heading, help) for each row of the table.
template <class Visit>
void for_each_setting(const Visit& visit) {
  const Limit any;
  const Limit positive{.least = std::numeric_limits<double>::denorm_min(), .rule = "above 0"};
  const Limit not_negative{.rule = "0 or more"};
  const Limit share{.most = std::nextafter(1, 0), .rule = "0 or more, and below 1"};
  const auto dashed = [](std::string name) {
    std::replace(name.begin(), name.end(), '_', '-');
    return name;
  };
#define TANML_SETTING(Type, field, limit, heading, help) \
  visit(dashed(#field), &Settings::field, limit, heading, help);
#include "tanml/meta/settings.def"
#undef TANML_SETTING
}

/// The choices that decide which settings apply.
std::string describe_learner(const Settings& settings) {
  return (settings.algorithm ? to_text(*settings.algorithm) : "the ridge head") +
         (settings.ways ? " for images" : "") +
         (settings.kernel ? fmt::format(" with the {} kernel", to_text(*settings.kernel)) : "") +
         (settings.hidden->empty() ? " on a linear predictor" : "") +
         fmt::format(" under the {} recipe", to_text(*settings.recipe));
}

void check_frozen(const Settings& settings) {
  const std::set<std::size_t> frozen(settings.frozen->begin(), settings.frozen->end());
  const std::size_t last = settings.hidden->size() + (detail::has_shortcut(settings) ? 1 : 0);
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
  constexpr std::size_t most_episodes = 4096;
  between(2, most_head_rows).check("ways", settings.ways);
  up_to(most_head_rows / *settings.ways).check("shots", settings.shots);
  up_to(most_episodes).check("batch", settings.batch);
  up_to(most_episodes).check("landmarks", settings.landmarks);
  if (settings.hidden->empty()) throw Error("hidden is none, but images need a convolutional layer");
  if (!settings.algorithm && !*settings.ridge)
    throw Error("without the ridge head, images need an algorithm");
  if (settings.recipe == Recipe::paper && settings.algorithm != AlgorithmKind::tanml &&
      settings.algorithm != AlgorithmKind::protonet)
    throw Error("for images, the paper recipe applies only to tanml and protonet");
  if (settings.algorithm && *settings.ridge && detail::lacks_output_layer(settings))
    throw Error(fmt::format("{} and the ridge head both replace the output layer: choose one",
                            to_text(*settings.algorithm)));
  const std::set<std::size_t> frozen(settings.frozen->begin(), settings.frozen->end());
  const std::size_t layers = settings.hidden->size();
  if (settings.algorithm && *settings.ridge && frozen.size() - frozen.count(layers) == layers)
    throw Error(
        "the ridge head replaces the output layer, so frozen must leave the algorithm another to adapt");
}

}  // namespace

void detail::check_limits(const Settings& settings) {
  constexpr std::size_t most_layers = 16;
  constexpr std::size_t most_width = 4096;
  const std::vector<std::size_t> hidden = settings.hidden.value_or(std::vector<std::size_t>{});
  if (hidden.size() > most_layers)
    throw Error(fmt::format("hidden has {} layers, but the limit is {}", hidden.size(), most_layers));
  for (const std::size_t width : hidden) up_to(most_width).check("a hidden width", std::optional(width));
  for_each_setting([&](std::string_view name, auto field, const Limit& limit, auto... /*texts*/) {
    limit.check(name, settings.*field);
  });
}

std::vector<SettingInfo> setting_table() {
  std::vector<SettingInfo> table;
  for_each_setting([&]<class T>(const std::string& name, std::optional<T> Settings::* /*field*/,
                                const Limit& /*limit*/, const char* heading, const char* help) {
    SettingInfo& info = table.emplace_back(SettingInfo{.name = name, .heading = heading, .help = help});
    if constexpr (std::is_enum_v<T>) {
      info.value = fmt::to_string(fmt::join(detail::names_of(T{}), "|"));
    } else if constexpr (!std::is_arithmetic_v<T>) {
      info.value = std::is_enum_v<typename T::value_type> ? "PART,..." : "N,...|none";
    } else if constexpr (!std::same_as<T, bool>) {
      info.value = std::is_integral_v<T> ? "N" : "X";
    }
  });
  return table;
}

Settings Settings::completed() const {
  Settings settings = detail::recipe_settings(*this);
  if (period && !settings.period) throw Error("period applies only to the default recipe for tables");
  for_each_setting([&](std::string_view name, auto field, const auto&... /*rest*/) {
    if (!(this->*field)) return;
    if (!(settings.*field))
      throw Error(fmt::format("{} does not apply to {}", name, describe_learner(settings)));
    // The recipe has taken those parts that are left out, and may have added to them.
    if (name != "without") settings.*field = this->*field;
  });
  check_parts(settings);
  if (settings.ways) check_images(settings);
  detail::check_limits(settings);
  check_frozen(settings);
  return settings;
}

bool Settings::has(Part part) const {
  return without && detail::recipe_has(*this, part) &&
         std::count(without->begin(), without->end(), part) == 0;
}

void Settings::set(std::string_view name, std::string_view value) {
  bool known = false;
  for_each_setting(
      [&]<class T>(std::string_view candidate, std::optional<T> Settings::*field, const auto&... /*rest*/) {
        if (candidate != name) return;
        this->*field = detail::from_text<T>(value);
        known = true;
      });
  if (!known) throw Error(fmt::format("there is no setting {}", detail::in_quotes(name)));
}

std::vector<std::pair<std::string, std::string>> Settings::entries() const {
  std::vector<std::pair<std::string, std::string>> list;
  for_each_setting([&](std::string_view name, auto field, const auto&... /*rest*/) {
    if (this->*field) list.emplace_back(name, to_text(*(this->*field)));
  });
  return list;
}

}  // namespace tanml::meta
