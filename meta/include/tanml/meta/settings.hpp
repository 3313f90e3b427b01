#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tanml/meta/algorithm.hpp"

namespace tanml::meta {

/// A whole way to train, which has a value for every setting.
enum class Recipe {
  standard,  ///< "default" as text: the Bayesian head and all that goes with it. docs/recipe.md describes it.
  paper,     ///< That of the TANML paper's experiment on patients, with standardised columns.
};

/// What the default recipe can do without.
enum class Part {
  log_inputs,           ///< A second, logarithmic form of each skewed input.
  warp,                 ///< The learned map of a skewed or heavy-tailed target.
  gradient_similarity,  ///< TANML's regression on the training tasks' gradients, if `algorithm` is set.
  fit_similarity,       ///< The prototypes.
  final_step,
  process,  ///< The Gaussian process on a task's residuals.
  fresh_splits,
  shrinkage,  ///< Variational Bayes.
  clipping,
  schedule,
  rotations,       ///< Of images: turned and mirrored classes as new ones.
  distortions,     ///< Of images: small shifts, turns and stretches.
  history,         ///< The regression on descriptors of a task's history.
  history_kernel,  ///< Its kernel term, without which it is linear.
};

/// The table of algorithms: each one's enumerator, and its name in settings and in model files.
#define TANML_ALGORITHMS(ROW)                       \
  ROW(maml, "maml")                                 \
  ROW(meta_sgd, "meta-sgd")                         \
  ROW(generalized_meta_sgd, "generalized-meta-sgd") \
  ROW(tanml, "tanml")                               \
  ROW(reptile, "reptile")                           \
  ROW(anil, "anil")                                 \
  ROW(imaml, "imaml")                               \
  ROW(protonet, "protonet")

#define TANML_ALGORITHM(kind, name) kind,
enum class AlgorithmKind { TANML_ALGORITHMS(TANML_ALGORITHM) };
#undef TANML_ALGORITHM

enum class KernelKind {
  gaussian,
  cosine,
  linear,
  polynomial,
  exponential,
  sinh,
  mix,  ///< Of the first three, with learned weights.
};

/// How a Model is trained: an optional field for each row of settings.def. The recipe supplies what is unset.
struct Settings {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares its argument.
#define TANML_SETTING(Type, field, limit, heading, help) std::optional<Type> field{};
#include "tanml/meta/settings.def"
#undef TANML_SETTING

  /// A copy in which exactly the settings that apply have values. Throws for one that is impossible, or that
  /// is set but would have no effect.
  Settings completed() const;

  /// Whether the recipe has the part, and it is not left out. Only for completed settings.
  bool has(Part part) const;

  /// Sets a field from text, as in set("inner-steps", "3") or set("algorithm", "meta-sgd").
  void set(std::string_view name, std::string_view value);
  /// The name and value of each field that is set, as `set` takes them.
  std::vector<std::pair<std::string, std::string>> entries() const;

  bool operator==(const Settings&) const = default;
};

/// What a program needs to offer a setting to its users.
struct SettingInfo {
  std::string name;
  /// Such as "N" or "relu|tanh|gelu". Empty for a switch.
  std::string value;
  /// "Method", "Predictor", "Training" or "Images".
  std::string heading;
  std::string help;
};

std::vector<SettingInfo> setting_table();

}  // namespace tanml::meta
