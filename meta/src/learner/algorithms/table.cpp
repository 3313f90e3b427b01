#include "learner/algorithms/table.hpp"

#include <algorithm>

#include "learner/parts.hpp"

namespace tanml::meta::detail {

const AlgorithmRow& algorithm_row(const std::string& name) {
#define TANML_ALGORITHM(kind, text) \
  if (name == (text)) return *TANML_ROW(AlgorithmRow, kind##_row);
  TANML_ALGORITHMS(TANML_ALGORITHM)
#undef TANML_ALGORITHM
  throw unknown_part("algorithm", name);
}

bool lacks_output_layer(const Settings& settings) {
  return !settings.algorithm || algorithm_row(to_text(*settings.algorithm)).replaces_output_layer;
}

Constants copy_settings(const Settings& settings, std::initializer_list<std::string_view> names) {
  Constants constants;
  for (const auto& [name, value] : settings.entries()) {
    if (std::find(names.begin(), names.end(), name) != names.end()) constants[name] = value;
  }
  return constants;
}

}  // namespace tanml::meta::detail
