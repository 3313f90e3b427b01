// Each known row, predicted from the others of its task.
#include <algorithm>
#include <cmath>

#include "models/tables/model_data.hpp"
#include "table/table_builder.hpp"

namespace tanml::meta {
namespace detail {
namespace {

/// Each row of a longer task is hidden together with every 17th, a stride that no usual season shares.
std::size_t stride_for(std::size_t rows) {
  constexpr std::size_t most_alone = 64;
  return rows <= most_alone ? rows : 17;
}

/// The tasks that have a row in this fold, with those rows open. `hidden` gets their places in `table`.
TableData fold_table(const TableData& table, std::span<const Rows> tasks, std::size_t fold, Rows& hidden) {
  TableBuilder builder(table);
  for (std::size_t task = 0; task < tasks.size(); ++task) {
    const Rows& rows = tasks[task];
    const std::size_t stride = stride_for(rows.size());
    for (std::size_t i = 0; fold < stride && i < rows.size(); ++i) {
      const std::string& name = table.tasks[task].name;
      if (i % stride == fold) {
        builder.add_open(name, table.values_of(rows[i]));
        hidden.push_back(rows[i]);
      } else {
        builder.copy(name, rows[i]);
      }
    }
  }
  return std::move(builder).finish();
}

}  // namespace
}  // namespace detail

std::vector<TargetPrediction> Model::fitted(const Table& table, const RunOptions& run,
                                            const PredictOptions& options) const {
  using namespace detail;
  const TableData& data = table.data();
  check_predict_options(*data_, options);
  data_->encoding.note_novelties(data, run.note);
  std::vector<Rows> tasks;
  std::size_t folds = 0;
  for (const TaskRows& task : data.tasks)
    folds = std::max(folds, stride_for(tasks.emplace_back(data.known_rows(task)).size()));
  // Each row's place among those that have a target.
  Rows places{0};
  for (std::size_t row = 0; row < data.row_count(); ++row)
    places.push_back(places.back() + (data.has_target(row) ? 1 : 0));

  std::vector<TargetPrediction> all;
  for (std::size_t target = 0; target < data_->targets.size(); ++target)
    all.push_back(blank_prediction(*data_, target, places.back(), options));
  for (std::size_t fold = 0; fold < folds; ++fold) {
    report_progress(run.progress, fold, folds);
    Rows hidden;
    const Table part(fold_table(data, tasks, fold, hidden));
    const std::vector<TargetPrediction> predictions = predict(
        part, {.device = run.device, .phase = within_step(run.phase, {"predicting", fold, folds})}, options);
    auto row = hidden.begin();
    for (std::size_t open = 0; open < part.open_row_count(); ++open) {
      // With several targets, a row that was not hidden may be open too.
      if (part.data().has_target(part.data().open_rows[open].row)) continue;
      for (std::size_t target = 0; target < all.size(); ++target) {
        if (!std::isnan(data.targets()[target].values[*row]))
          copy_rows(predictions[target], open, all[target], places[*row]);
      }
      ++row;
    }
  }
  return all;
}

}  // namespace tanml::meta
