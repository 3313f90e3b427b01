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
  gradient_similarity,  ///< TANML's regression on the training tasks' gradients.
  fit_similarity,       ///< The prototypes.
  final_step,
  process,  ///< The Gaussian process on a task's residuals.
  fresh_splits,
  shrinkage,  ///< Variational Bayes.
  clipping,
  schedule,
  rotations,    ///< Of images: turned and mirrored classes as new ones.
  distortions,  ///< Of images: small shifts, turns and stretches.
};

enum class AlgorithmKind { maml, meta_sgd, generalized_meta_sgd, tanml };

enum class KernelKind {
  gaussian,
  cosine,
  linear,
  polynomial,
  exponential,
  sinh,
  mix,  ///< Of the first three, with learned weights.
};

/// How a Model is trained. The recipe supplies whatever is left unset.
struct Settings {
  std::optional<Recipe> recipe{};
  std::optional<AlgorithmKind> algorithm{};
  std::optional<std::vector<Part>> without{};
  /// The kinds of task that the head can tell apart.
  std::optional<std::size_t> prototypes{};

  /// Makes these the settings of an ImageModel: the classes of an episode.
  std::optional<std::size_t> ways{};
  /// The support images of each class.
  std::optional<std::size_t> shots{};
  /// The side to which images are resized.
  std::optional<std::size_t> image_size{};
  /// Whether images are classified by the ridge head.
  std::optional<bool> ridge{};

  /// The width of each hidden layer, or for images its filters. None makes a linear predictor.
  std::optional<std::vector<std::size_t>> hidden{};
  std::optional<Activation> activation{};
  /// The layers that are not adapted to a task, counted from 0.
  std::optional<std::vector<std::size_t>> frozen{};

  /// MAML's α.
  std::optional<double> inner_rate{};
  std::optional<std::size_t> inner_steps{};
  std::optional<bool> hessian_free{};

  std::optional<KernelKind> kernel{};
  std::optional<double> sigma2{};
  /// The parameters of a kernels::MKernel.
  std::optional<double> nu{};
  std::optional<std::size_t> degree{};
  std::optional<double> mu{};
  std::optional<Regularizer> regularizer{};
  /// One regression for the whole of θ, in place of one for each layer.
  std::optional<bool> whole_theta{};
  /// The tasks that TANML regresses on. 0 takes all.
  std::optional<std::size_t> landmarks{};

  /// The tasks of an iteration. 0 takes all, except that the default recipe takes 512 of more than 1,024.
  std::optional<std::size_t> batch{};
  /// Left unset, Model::train does more than the recipe's if it takes that to see every task.
  std::optional<std::size_t> iterations{};
  /// Adam's rate for θ0.
  std::optional<double> learning_rate{};
  /// Adam's rate for what the algorithm learns: α, W or Ψ.
  std::optional<double> adaptation_rate{};
  /// Adam's rate for what a kernel learns, such as the weights of a mix.
  std::optional<double> kernel_rate{};
  /// The share of the tasks that is held out to choose the best iteration.
  std::optional<double> validation{};
  std::optional<autodiff::Precision> precision{};
  std::optional<std::uint64_t> seed{};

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

}  // namespace tanml::meta
