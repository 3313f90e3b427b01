#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "learner/algorithms/table.hpp"
#include "tanml/meta/model.hpp"

namespace tanml::meta::detail {

enum class PredictorKind { mlp, convolutional };
enum class HeadKind { none, bayesian, ridge };
enum class HistoryKind { none, linear, kernel };

constexpr auto names_of(PredictorKind /*type*/) { return std::array{"mlp", "convolutional"}; }
constexpr auto names_of(HeadKind /*type*/) { return std::array{"none", "bayesian", "ridge"}; }
constexpr auto names_of(HistoryKind /*type*/) { return std::array{"none", "linear", "kernel"}; }

/// The parts that a model has, and their constants. A recipe resolves it once and the model's file keeps it,
/// so that predictions and updates never depend on a later version's defaults.
struct ModelSpec {
  PredictorKind predictor = PredictorKind::mlp;
  std::vector<std::size_t> hidden{};
  std::vector<std::size_t> frozen{};
  /// These are for an MLP, as MlpOptions has them.
  Activation activation = Activation::relu;
  bool shortcut = false;
  double hidden_scale = 1;
  double output_scale = 1;
  /// These are for a convolutional network.
  std::size_t image_size = 0;
  std::size_t ways = 0;

  /// A name in the table of algorithms, or "none".
  std::string algorithm = "none";
  Constants constants{};
  bool final_step = false;

  HeadKind head = HeadKind::none;
  /// How many of a task's known rows the head adapts to.
  std::size_t head_rows = most_head_rows;
  /// These are for the Bayesian head. The names are in its tables.
  std::size_t prototypes = 1;
  std::string likelihood = "none";
  bool warp = false;
  std::vector<std::string> covariance{};

  /// Whether an Ensemble blends the learner's predictions with others, and what it has beside the learner.
  bool ensemble = false;
  HistoryKind history = HistoryKind::none;

  /// Whether a training task's support is its earliest rows, if it has an order.
  bool halves_in_order = false;
  bool fresh_splits = false;
  bool shrinkage = false;
  bool cosine_schedule = false;
  bool clipping = false;
  double beta2 = 0;
  /// One for each kind of Rate.
  double base_rate = 0;
  double theta0_rate = 0;
  double adaptation_rate = 0;
  double kernel_rate = 0;
  std::size_t iterations = 0;
  autodiff::Precision precision = autodiff::Precision::float32;
  std::uint64_t seed = 0;

  bool has_algorithm() const { return algorithm != "none"; }
  /// Whether a model of images predicts by that layer, and so is tied to its number of ways.
  bool has_output_layer() const { return has_algorithm() && !algorithm_row(algorithm).replaces_output_layer; }
  /// How many tasks the algorithm regresses on, if it does so. 0 is all.
  std::optional<std::size_t> landmarks() const;
};

/// What a learner needs to know of its data.
struct DataShape {
  /// For images, their channels.
  std::size_t inputs = 0;
  /// 0 for a number.
  std::size_t classes = 0;
  std::optional<std::size_t> time_input{};
};

/// Throws for a part that this version lacks.
Learner make_learner(const ModelSpec& spec, const DataShape& shape);
/// Without batches. It draws the learner's parameters, so check first that they fit in memory.
TrainOptions make_train_options(const ModelSpec& spec, const DataShape& shape, const RunOptions& run);

}  // namespace tanml::meta::detail
