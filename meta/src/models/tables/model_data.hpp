#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/inputs/encoding.hpp"
#include "data/scaling.hpp"
#include "ensemble/ensemble.hpp"
#include "models/mixed/random_effects.hpp"
#include "models/spec.hpp"
#include "models/tables/profiles.hpp"
#include "models/tables/runs.hpp"
#include "models/tables/training_record.hpp"
#include "tanml/meta/adapter.hpp"
#include "tanml/meta/mixed_model.hpp"
#include "tanml/meta/model.hpp"
#include "training/pool.hpp"

namespace tanml::meta::detail {

/// A model that is trained in batches names at most so many training tasks, and holds out no more for
/// validation. Of the other tasks it keeps a hash of the name.
inline constexpr std::size_t most_named_tasks = 4096;

/// What is learned for one target. Each has its own, since a row may have some targets and lack others.
struct TargetModel {
  ModelSpec spec{};
  Scaling scaling;
  /// In the order of the profiles.
  std::vector<std::string> training_tasks;
  std::vector<std::string> validation_tasks;
  /// A hash of the name of each other task that it was trained on.
  std::vector<double> unnamed_tasks{};
  Parameters parameters{};
  Profiles profiles{};
  /// A baseline, in the table's units.
  std::optional<MixedModel> mixed{};
  /// If the spec calls for one, it has the last word on predictions.
  std::optional<Ensemble> ensemble{};
  /// Another baseline.
  std::optional<RandomEffects> random_effects{};
  /// Absent from files before version 3.
  std::optional<TrainingRecord> record{};
  Pool<Adapter> adapters{};

  DataShape shape(std::optional<std::size_t> time_input) const {
    return {scaling.inputs(), scaling.classes, time_input};
  }

  /// Takes out the support rows whose target seems mistyped.
  ScreenNotes screen(const TaskData& data, const TableData& table, std::span<Split> splits) const {
    return ensemble && data.classes == 0 ? ensemble->screen.apply(data, table, splits) : ScreenNotes{};
  }

  void add_unnamed(const TaskData& data, std::span<const Split> tasks);
};

/// The names of the tasks that were trained or validated on.
class SeenNames {
 public:
  explicit SeenNames(const TargetModel& learned) : learned_(learned) {}

  /// For each of the tasks, whether its name is among them.
  std::vector<bool> among(const TaskData& data, std::span<const Split> tasks);

 private:
  const TargetModel& learned_;
  /// Sorted when they are first needed.
  std::vector<double> hashes_;
};

/// What a Model holds.
struct ModelData {
  Encoding encoding;
  Settings settings;  ///< For users to read. Each target's spec decides.
  std::vector<TargetModel> targets{};
};

/// The values and the quantiles that the model predicts for the splits' query rows, end to end, in the
/// table's units. It shares them among the device's threads. Throws for a number that overflows.
TargetPrediction predict_splits(const ModelData& model, std::size_t target, const TaskData& data,
                                std::span<const Split> splits, const autodiff::Device& device,
                                const PredictOptions& options = {});

bool gives_intervals(const ModelData& model, const TargetModel& learned);
/// Throws unless the level and the quantiles are shares, and not too many.
void check_levels(const PredictOptions& options);
/// These also throw if anything is asked of targets that have no quantiles.
void check_predict_options(const PredictOptions& options, const Columns& columns, bool has_quantiles);
void check_predict_options(const ModelData& model, const PredictOptions& options);

/// From a mean and a 90 % interval, whose distribution is taken to be normal on either side.
TargetPrediction from_interval(Prediction own, bool stops_at_zero, const PredictOptions& options);
/// With so many rows of NaN in each of the fields that the model fills.
TargetPrediction blank_prediction(const ModelData& model, std::size_t target, std::size_t rows,
                                  const PredictOptions& options);
/// Copies the fields that `to` has.
void copy_rows(const TargetPrediction& from, std::size_t row, TargetPrediction& to, std::size_t place,
               std::size_t count = 1);
TargetPrediction rows_of(const TargetPrediction& whole, std::size_t first, std::size_t count);

Error overflow_in(const TaskData& data, const Split& split);

/// The same from the learner alone, overflows and all. `probes`, which is (rows, inputs), takes the place of
/// every split's query.
Prediction learner_predictions(const ModelData& model, std::size_t target, const TaskData& data,
                               std::span<const SplitView> splits, const autodiff::Device& device,
                               const Tensor* probes = nullptr);
/// A task with a negative target among these rows of its own may be predicted more.
bool stops_at_zero(const Scaling& scaling, const TaskData& data, RowSpan support);
/// From a learner's intervals, or its probabilities of two classes.
Spreads spreads_of(const Prediction& prediction);
EnsembleInput ensemble_input(const ModelData& model, std::size_t target, const TaskData& data,
                             const autodiff::Device& device);

}  // namespace tanml::meta::detail
