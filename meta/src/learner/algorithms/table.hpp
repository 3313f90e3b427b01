// How settings and model files reach the algorithms. TANML_ALGORITHMS in settings.hpp lists the rows.
#pragma once

#include <initializer_list>
#include <map>
#include <string>

#include "learner/setting_text.hpp"

namespace tanml::meta::detail {

/// All that an algorithm is made from, as a model file has it.
using Constants = std::map<std::string, std::string>;

struct AlgorithmRow {
  /// Gives a value to each of its settings, and may change the recipe's own. `chosen` has the user's.
  void (*add_defaults)(const Settings& chosen, Settings& settings);
  /// From completed settings.
  Constants (*constants)(const Settings& settings);
  AlgorithmPtr (*make)(const Constants& constants);
  /// Whether it classifies by the features, in place of the output layer. It is then for images alone, and
  /// takes any number of classes.
  bool replaces_output_layer = false;
};

/// Throws for a name that the table lacks.
const AlgorithmRow& algorithm_row(const std::string& name);

/// Whether images are classified without an output layer: by such an algorithm, or by the ridge head alone.
bool lacks_output_layer(const Settings& settings);

/// Those of the named settings that have values.
Constants copy_settings(const Settings& settings, std::initializer_list<std::string_view> names);

template <class T>
T constant(const Constants& constants, const std::string& name) {
  if (!constants.contains(name)) throw Error(fmt::format("the algorithm has no {}", in_quotes(name)));
  return from_text<T>(constants.at(name));
}

/// A default under each recipe for tables, and for images.
struct ByRecipe {
  double standard;
  double paper;
  double images;

  double of(const Settings& settings) const {
    return settings.ways ? images : settings.recipe == Recipe::paper ? paper : standard;
  }
};

}  // namespace tanml::meta::detail
