// Meta-learning from a table to predictions, in the table's own units.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>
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

/// Where a job runs and whom it tells. Unlike Settings, none of it is kept in a model.
struct RunOptions {
  autodiff::Device device{};
  /// Called during training, with its objective. `phase` is for all that a job does.
  ProgressCallback progress{};
  /// Receives remarks meant for the user, such as what was left out.
  NoteCallback note = [](const std::string&) {};
  CheckpointOptions checkpoint{};
  /// For training, Model::predict_file and Model::evaluate_file. All must be able to read the checkpoint, and
  /// the first writes it. Each gets the model or the scores. If one is stopped, all are.
  Ranks ranks{};
  PhaseCallback phase{};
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
  /// For numbers: the mean of the prediction less the true value.
  std::optional<double> bias{};
  /// For numbers in order: the mean absolute error, each over its task's mean absolute change across one
  /// season of the known rows, or across one row if there is no season. Tasks that never changed do not
  /// count.
  std::optional<double> mase{};
  /// The mean quantile loss, where quantiles were scored.
  std::optional<double> pinball{};
  /// For classes: the mean of −log p, and the area under the ROC curve, as a mean over the classes.
  std::optional<double> log_loss{};
  std::optional<double> auc{};
};

struct BaselineScore {
  /// Such as "last-value" or "mixed-model": docs/command-line.md lists them.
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

/// The scores with so many known rows, so many steps ahead, or at the so-manyth origin.
struct ScoresAt {
  std::size_t at = 0;
  Scores scores{};
};

/// One task's rows with what was predicted of them, for a plot. What is not known or not predicted is NaN.
struct Trace {
  std::string task{};
  /// The order column, with dates by their own clocks. Without one the rows are numbered, by their
  /// predictions.
  std::vector<double> x{};
  /// For classes: 1 for the last class and else 0, and the mean is that class's probability.
  std::vector<double> y{};
  std::vector<double> mean{};
  std::vector<double> lower{};
  std::vector<double> upper{};
  /// For a back-test: the places at which each origin's forecast begins.
  std::vector<std::size_t> starts{};
};

/// A quantile's level, and the share of values below it, with ties as halves. For classes: the mean of some
/// like probabilities, and the share of them that came true.
struct CalibrationPoint {
  double expected = 0;
  double observed = 0;
};

struct TaskScores {
  std::string name;
  /// Whether the model was trained or validated on a task of this name.
  bool seen_in_training = false;
  Scores scores{};
  /// From a back-test, or with EvaluateOptions::details.
  Trace trace{};
};

struct Evaluation {
  std::string target;
  /// Over the query rows of all tasks together.
  Scores overall{};
  std::vector<TaskScores> tasks{};
  /// For numbers, only where quantiles were scored.
  std::vector<CalibrationPoint> calibration{};
  std::vector<ScoresAt> by_known{};
  /// From a back-test. Both count from 1, and the earliest origin comes first.
  std::vector<ScoresAt> by_horizon{};
  std::vector<ScoresAt> by_origin{};
  /// The tasks that were scored, and those of them that were seen in training, even if `tasks` is left empty.
  std::size_t task_count = 0;
  std::size_t seen_count = 0;
};

struct EvaluateOptions {
  /// Also adapts to each of these counts of a task's rows, and scores them all on the rows after the largest.
  std::vector<std::size_t> known{};
  /// Whether to score quantiles too, and give each task's trace.
  bool details = false;
  /// Whether to fill Evaluation::tasks, which takes about a kilobyte for each.
  bool per_task = true;

  static constexpr std::size_t most_counts = 100;
};

struct Coordinates {
  std::vector<double> x{};
  std::vector<double> y{};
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
  /// Grows with the distance to the tasks of the nearest shape, and with the model's error on the task's own
  /// rows, but not with its size. The median training task has 1.
  double outlier_score = 0;
  /// How many in a hundred training tasks score lower.
  double percentile = 0;
  /// The nearest first, but never one of the same name.
  std::vector<Neighbour> nearest{};
  /// With ExplainOptions::curves, along Explanation::axis: its rows, what the model expects of it, and what
  /// it would expect of each of the nearest if they had its constant features.
  Coordinates points{};
  Coordinates curve{};
  std::vector<Coordinates> nearest_curves{};
};

/// How predictions change with one feature, when the others stay as they are.
struct Effect {
  /// Its name, or for the season that of the order column.
  std::string feature;
  /// Such as "price", "day: season" or "day: days from the start".
  std::string label;
  /// The root mean square change that it makes to a prediction, in the target's units.
  double importance = 0;
  /// Whether it is the effect on a task with no known row, as for a feature that is constant in each task.
  bool without_rows = false;
  /// The values that were tried: as text, and unless they are names, as numbers.
  std::vector<std::string> values{};
  std::vector<double> x{};
  /// Whether `x` holds dates, in seconds since the start of 1970.
  bool dated = false;
  /// The mean prediction at each. For classes there is a list for each class, of its probability.
  std::vector<std::vector<double>> means{};
};

struct Explanation {
  std::string target;
  std::vector<TaskExplanation> tasks;
  /// With ExplainOptions::effects: the most important first.
  std::vector<Effect> effects{};
  /// What the curves run along, if any feature suits, and whether that is dates. Both are as in an Effect.
  std::optional<std::string> axis{};
  bool dated = false;
};

struct ExplainOptions {
  bool effects = false;
  bool curves = false;
  /// Left unset, every target is explained.
  std::optional<std::string> target{};
};

/// What training did for one target, where its settings left that open.
struct TrainingSummary {
  std::size_t rows = 0;
  /// The tasks of an iteration.
  std::size_t batch = 0;
  /// Its name, or "none".
  std::string algorithm{};
  /// The tasks that it regresses on, if it does.
  std::optional<std::size_t> landmarks{};
  /// The first and the last value of the order column, as text.
  std::optional<std::pair<std::string, std::string>> covered{};
  /// As Settings::period would say it, if a season is used.
  std::optional<double> period{};
  /// The parts that were left out, though the settings had them.
  std::vector<Part> without{};
};

/// What to tell of a number's predictive distribution, beside its mean. All lie between 0 and 1.
struct PredictOptions {
  /// The share that `lower` and `upper` hold.
  double level = 0.9;
  std::vector<double> quantiles{};

  static constexpr std::size_t most_quantiles = 999;

  bool operator==(const PredictOptions&) const = default;
};

struct UpdateOptions {
  /// That the model may have afterwards. It loses none that it has.
  std::size_t most_landmarks = 256;
  std::size_t most_prototypes = 32;
  /// Left unset, as many as the model was trained for.
  std::optional<std::size_t> iterations{};
};

/// What some settings come to, for a Trainer with tasks of your own. It has no batches.
struct Training {
  Learner learner;
  TrainOptions options;
};

/// The paper's recipe, on points as they are given. `classes` is 0 for a number. Throws for settings that
/// only a table can follow: the default recipe, a batch, landmarks or validation.
Training make_training(const Settings& settings, std::size_t inputs, std::size_t classes = 0);

/// A trained learner for each target of a table, with its columns and scaling. A model never changes, and its
/// copies share their memory. It keeps the plans that it compiles for a device, and threads may share it.
class Model {
 public:
  /// Of the files that `save` writes. `load` reads all earlier ones too.
  static constexpr int format_version = 4;

  /// Leaves out open rows. The learner also does without tasks that have fewer than two others. Throws if
  /// training diverges, or would not fit in memory. A table that is moved in is freed before the last
  /// target's first iteration.
  static Model train(Table table, const Settings& settings = {}, const RunOptions& run = {});
  /// A model that has learned from these tasks too, without the old ones. It keeps the scaling, and the θ0 at
  /// which any descriptors were taken. The table must have the model's columns. Of a task that it knows by
  /// name, it learns only the rows that are later than those that it has seen.
  Model updated(const Table& table, const UpdateOptions& options = {}, const RunOptions& run = {}) const;

  /// Throws if the file is damaged, or of a newer format.
  static Model load(const std::filesystem::path& path);
  /// Writes a safetensors file, which is replaced whole or not at all.
  void save(const std::filesystem::path& path) const;
  /// The contents of that file.
  std::string to_bytes() const;
  static Model from_bytes(std::string bytes);

  /// Adapts to each task's rows that have a target, and predicts the open rows in the table's order. The
  /// table must have the model's columns.
  std::vector<TargetPrediction> predict(const Table& table, const RunOptions& run = {},
                                        const PredictOptions& options = {}) const;

  /// Predicts each row that has a target from the others of its task, in the table's order. In a task of more
  /// than 64 such rows, every 17th is hidden at once.
  std::vector<TargetPrediction> fitted(const Table& table, const RunOptions& run = {},
                                       const PredictOptions& options = {}) const;

  /// Adapts to ⌊n/2⌋ of each task's n rows and scores the rest. They are the earliest if there is an order
  /// column, and else drawn by the seed. There is an evaluation for each target.
  std::vector<Evaluation> evaluate(const Table& table, std::uint64_t seed = 0, const RunOptions& run = {},
                                   const EvaluateOptions& options = {}) const;

  /// Compares each task that has two targets or more with those of training. There is an explanation for each
  /// target.
  std::vector<Explanation> explain(const Table& table, std::size_t neighbours = 3, const RunOptions& run = {},
                                   const ExplainOptions& options = {}) const;

  // The next three give what their namesakes do for Table::read(path, columns, read), in less memory. The
  // run's callbacks take the place of those in `read`. Every rank must be able to read the file.

  /// Each rank holds only its share of the tasks.
  static Model train_file(const std::filesystem::path& path, const Columns& columns,
                          const Settings& settings = {}, const RunOptions& run = {},
                          const ReadOptions& read = {});
  /// The first rank writes what Table::write_predictions would. If each task's rows are together, it holds a
  /// few tasks at a time, and writes as it goes. Returns the number of open rows.
  std::size_t predict_file(const std::filesystem::path& path, std::ostream& csv, const RunOptions& run = {},
                           const PredictOptions& options = {}, const ReadOptions& read = {}) const;
  std::vector<Evaluation> evaluate_file(const std::filesystem::path& path, std::uint64_t seed = 0,
                                        const RunOptions& run = {}, const EvaluateOptions& options = {},
                                        const ReadOptions& read = {}) const;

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
  /// Nothing for a model of format version 1 or 2.
  std::optional<TrainingSummary> summary(std::size_t target = 0) const;

  /// For the library's own use.
  const detail::ModelData& data() const { return *data_; }

 private:
  explicit Model(detail::ModelData data);
  friend std::variant<Model, ImageModel> load_any_model(const std::filesystem::path& path);

  std::shared_ptr<const detail::ModelData> data_;
};

}  // namespace tanml::meta
