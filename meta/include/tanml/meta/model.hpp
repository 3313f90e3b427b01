// Meta-learning from a table to predictions, in the table's own units.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "tanml/meta/settings.hpp"
#include "tanml/meta/table.hpp"
#include "tanml/meta/trainer.hpp"

namespace tanml::meta {

namespace detail {
struct ModelData;
}
class ImageModel;

/// Lets training go on, with the same bits, after it was stopped or killed.
struct CheckpointOptions {
  /// Left empty, nothing is saved. The file is the caller's to remove, once the model is safe.
  std::filesystem::path path{};
  /// Goes on from the file if there is one. The table and the settings must be the same.
  bool resume = false;
  std::chrono::duration<double> interval = std::chrono::seconds(10);
};

/// What Model::train throws when the progress callback returns false, after saving any checkpoint.
class Stopped : public Error {
 public:
  using Error::Error;
};

/// Where a job runs and whom it tells. Unlike Settings, none of it is kept in a model.
struct RunOptions {
  autodiff::Device device{};
  /// Called during training.
  ProgressCallback progress{};
  /// Receives remarks meant for the user, such as what was left out.
  NoteCallback note = [](const std::string&) {};
  CheckpointOptions checkpoint{};
  /// For training. All must be able to read the checkpoint, and the first writes it. Each gets the model.
  Ranks ranks{};
};

/// The errors of one way to predict. For classes they compare probabilities with one-hot rows, which makes
/// `nmse` the Brier score.
struct Score {
  double rmse = 0;
  double mae = 0;
  /// Σ(y − ŷ)² / Σy², unless every y is 0.
  std::optional<double> nmse{};
  /// For classes: the share of rows whose own class is the likeliest.
  std::optional<double> accuracy{};
  /// For a way that has 90 % intervals: the share of rows within theirs.
  std::optional<double> coverage{};
};

struct BaselineScore {
  /// "own-mean", "last-value", "same-weekday", "training-mean" or "mixed-model".
  std::string name;
  Score score;
  /// The model's squared error over the baseline's, unless that is 0. Below 1, the model is better.
  std::optional<double> ratio{};
};

/// How well some query rows were predicted.
struct Scores {
  std::size_t support_rows = 0;
  std::size_t query_rows = 0;
  Score model{};
  std::vector<BaselineScore> baselines{};
};

struct TaskScores {
  std::string name;
  /// Whether the model was trained or validated on a task of this name.
  bool seen_in_training = false;
  Scores scores{};
};

struct Evaluation {
  std::string target;
  /// Over the query rows of all tasks together.
  Scores overall{};
  std::vector<TaskScores> tasks{};
};

/// A training or validation task.
struct Neighbour {
  std::string name;
  /// The root mean square gap between the two tasks' predictions, over inputs like those of training.
  double distance = 0;
};

struct TaskExplanation {
  std::string name;
  std::size_t rows = 0;
  /// Grows with the distance to the nearest tasks, and with the model's error on the task's own rows. The
  /// median training task has 1.
  double outlier_score = 0;
  /// How many in a hundred training tasks score lower.
  double percentile = 0;
  /// The nearest first, but never one of the same name.
  std::vector<Neighbour> nearest{};
};

struct Explanation {
  std::string target;
  std::vector<TaskExplanation> tasks;
};

/// What to tell of a number's predictive distribution, beside its mean. All lie between 0 and 1.
struct PredictOptions {
  /// The share that `lower` and `upper` hold.
  double level = 0.9;
  std::vector<double> quantiles{};

  bool operator==(const PredictOptions&) const = default;
};

struct UpdateOptions {
  /// That the model may have afterwards. It loses none that it has.
  std::size_t most_landmarks = 256;
  std::size_t most_prototypes = 32;
  /// Left unset, as many as the model was trained for.
  std::optional<std::size_t> iterations{};
};

/// A trained learner for each target of a table, with its columns and scaling. A model never changes, and its
/// copies share their memory. It keeps the plans that it compiles for a device, and threads may share it.
class Model {
 public:
  /// Of the files that `save` writes. `load` reads all earlier ones too.
  static constexpr int format_version = 3;

  /// Leaves out open rows. The learner also does without tasks that have fewer than two others. Throws if
  /// training diverges, or would not fit in memory. A table that is moved in is freed before the last
  /// target's first iteration.
  static Model train(Table table, const Settings& settings = {}, const RunOptions& run = {});
  /// A model that has learned from these tasks too, without the old ones. It keeps the scaling, and the θ0 at
  /// which any descriptors were taken. The table must have the model's columns.
  Model updated(const Table& table, const UpdateOptions& options = {}, const RunOptions& run = {}) const;

  /// Throws if the file is damaged, or of a newer format.
  static Model load(const std::filesystem::path& path);
  /// Writes a safetensors file, which is replaced whole or not at all.
  void save(const std::filesystem::path& path) const;

  /// Adapts to each task's rows that have a target, and predicts the open rows in the table's order. The
  /// table must have the model's columns.
  std::vector<TargetPrediction> predict(const Table& table, const RunOptions& run = {},
                                        const PredictOptions& options = {}) const;

  /// Adapts to ⌊n/2⌋ of each task's n rows and scores the rest. They are the earliest if there is an order
  /// column, and else drawn by the seed. There is an evaluation for each target.
  std::vector<Evaluation> evaluate(const Table& table, std::uint64_t seed = 0,
                                   const RunOptions& run = {}) const;

  /// Compares each task that has two targets or more with those of training. There is an explanation for each
  /// target.
  std::vector<Explanation> explain(const Table& table, std::size_t neighbours = 3,
                                   const RunOptions& run = {}) const;

  const Columns& columns() const;
  /// As the recipe completed them when the model was trained.
  const Settings& settings() const;
  /// The texts that a feature or target had in training, sorted. Empty unless its kind is `category`.
  std::vector<std::string> categories(const std::string& column) const;

  /// `target` is a place in `columns().targets`.
  const Parameters& parameters(std::size_t target = 0) const;
  /// The predictive distribution that the default recipe picked, such as "negative-binomial": see
  /// docs/recipe.md. Other models, and those of more than two classes, pick none.
  std::optional<std::string> likelihood(std::size_t target = 0) const;
  /// A model that was trained in batches names only a sample, but counts them all.
  const std::vector<std::string>& training_tasks(std::size_t target = 0) const;
  std::size_t training_task_count(std::size_t target = 0) const;
  const std::vector<std::string>& validation_tasks(std::size_t target = 0) const;

 private:
  explicit Model(detail::ModelData data);
  friend std::variant<Model, ImageModel> load_any_model(const std::filesystem::path& path);

  std::shared_ptr<const detail::ModelData> data_;
};

}  // namespace tanml::meta
