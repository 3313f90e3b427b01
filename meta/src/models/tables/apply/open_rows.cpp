// Predicting the open rows of a table or a file, a piece at a time.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/text.hpp"
#include "models/tables/apply/file_job.hpp"
#include "table/write.hpp"

namespace tanml::meta {
namespace detail {
namespace {

/// What there is to say of one target.
struct PredictionNotes {
  ScreenNotes screen{};
  /// The tasks with no row to adapt to, and the names of those that were trained on.
  std::size_t unsupported = 0;
  RowNotes seen{};

  static auto fields(auto& self) { return std::tie(self.screen, self.unsupported, self.seen); }

  void send(const std::string& source, const std::string& target, const NoteCallback& note) const {
    screen.send(source, note);
    if (unsupported == 0) return;
    note(fmt::format("Predicted {} without any value of {} to adapt to.", counted(unsupported, "task"),
                     in_quotes(target)));
    if (seen.count == 0) return;
    note(
        fmt::format("Warning: the model was trained on {} of them, such as {}, but does not keep their rows. "
                    "Include each task's history in the table, or it is predicted as an unknown task.",
                    seen.count, in_quotes(seen.first[0].second)));
  }
};

/// Keeps its notes until the whole table has been seen.
class PiecePredictor {
 public:
  PiecePredictor(const ModelData& model, const RunOptions& run, const PredictOptions& options)
      : model_(model), run_(run), options_(options), notes_(model.targets.size()) {
    for (const TargetModel& learned : model.targets) seen_.emplace_back(learned);
  }

  std::vector<TargetPrediction> predict(const TableData& piece, const PhaseCallback& phase) {
    add_up(novelties_, model_.encoding.novelties(piece));
    std::vector<TargetPrediction> predictions = blank(piece);
    for (std::size_t target = 0; target < predictions.size(); ++target)
      predict_target(target, piece, phase, predictions[target]);
    return predictions;
  }

  /// For the rows that are held.
  std::vector<TargetPrediction> predict_all(const Pieces& pieces) {
    const TableData& held = *pieces.held();
    model_.encoding.check_columns(held);
    std::vector<TargetPrediction> all = blank(held);
    const auto origin_of = [&](const OpenRow& open) { return held.origin(open.row); };
    pieces.for_each("predicting", run_.phase, [&](const TableData& piece, const PhaseCallback& phase) {
      const std::vector<TargetPrediction> own = predict(piece, phase);
      for (std::size_t i = 0; i < piece.open_rows.size(); ++i) {
        const auto open =
            std::ranges::lower_bound(held.open_rows, piece.origin(piece.open_rows[i].row), {}, origin_of);
        for (std::size_t target = 0; target < all.size(); ++target)
          copy_rows(own[target], i, all[target], open - held.open_rows.begin());
      }
    });
    return all;
  }

  void send_notes(const Pieces& pieces) const {
    const TableData& outline = pieces.outline();
    model_.encoding.note_novelties(pieces.peers().total(novelties_), outline, run_.note);
    const std::vector<PredictionNotes> all = pieces.peers().total(notes_);
    for (std::size_t target = 0; target < all.size(); ++target)
      all[target].send(outline.source, outline.columns.targets[target], run_.note);
  }

 private:
  std::vector<TargetPrediction> blank(const TableData& table) const {
    std::vector<TargetPrediction> all;
    for (std::size_t target = 0; target < model_.targets.size(); ++target)
      all.push_back(blank_prediction(model_, target, table.open_rows.size(), options_));
    return all;
  }

  void predict_target(std::size_t target, const TableData& piece, const PhaseCallback& phase,
                      TargetPrediction& whole) {
    const TaskData data = model_.encoding.apply(piece, target);
    const TargetModel& learned = model_.targets[target];
    std::vector<Split> splits = data.all_tasks();
    std::erase_if(splits, [](const Split& split) { return split.query.empty(); });
    add_up(notes_[target].screen, learned.screen(data, piece, splits));
    count_unsupported(target, piece, data, splits);
    const PredictOptions options = gives_intervals(model_, learned) ? options_ : PredictOptions{};
    Rows places(piece.row_count());
    for (std::uint32_t i = 0; i < piece.open_rows.size(); ++i) places[piece.open_rows[i].row] = i;
    const auto predict_some = [&](std::span<const Split> some, const PhaseCallback& /*step*/) {
      const TargetPrediction predictions = predict_splits(model_, target, data, some, run_.device, options);
      std::size_t done = 0;
      for (const auto& [task, support, query] : some) {
        for (const std::size_t row : query)
          copy_rows(predictions, done++, whole, places[data.row_in(piece, task, row)]);
      }
    };
    for_each_step<Split>(splits, cost_in_ensemble(data, learned.spec.head_rows), run_.device, "predicting",
                         phase, predict_some);
  }

  void count_unsupported(std::size_t target, const TableData& piece, const TaskData& data,
                         std::span<const Split> splits) {
    std::vector<Split> unsupported;
    for (const Split& split : splits) {
      if (split.support.empty()) unsupported.push_back({split.task});
    }
    notes_[target].unsupported += unsupported.size();
    const std::vector<bool> seen = seen_[target].among(data, unsupported);
    for (std::size_t i = 0; i < seen.size(); ++i) {
      const TaskRows& task = piece.tasks[unsupported[i].task];
      if (seen[i]) notes_[target].seen.add(piece.origin(task.rows[0]), task.name);
    }
  }

  const ModelData& model_;
  const RunOptions& run_;
  const PredictOptions& options_;
  Novelties novelties_;
  std::vector<PredictionNotes> notes_;
  std::vector<SeenNames> seen_;
};

}  // namespace
}  // namespace detail

std::vector<TargetPrediction> Model::predict(const Table& table, const RunOptions& run,
                                             const PredictOptions& options) const {
  detail::check_predict_options(*data_, options);
  const detail::Pieces pieces(table);
  detail::PiecePredictor predictor(*data_, run, options);
  std::vector<TargetPrediction> predictions = predictor.predict_all(pieces);
  predictor.send_notes(pieces);
  return predictions;
}

std::size_t Model::predict_file(const std::filesystem::path& path, std::ostream& csv, const RunOptions& run,
                                const PredictOptions& options, const ReadOptions& read) const {
  using namespace detail;
  const Peers peers(run.ranks);
  std::size_t open_rows = 0;
  peers.together([&] {
    check_predict_options(*data_, options);
    const Pieces pieces =
        pieces_for(*data_, fmt::format("{} {}", options.level, options.quantiles), path, run, read, peers);
    PiecePredictor predictor(*data_, run, options);
    PredictionWriter writer(csv, peers, &run.device);
    if (const TableData* held = pieces.held()) {
      const std::vector<TargetPrediction> predictions = predictor.predict_all(pieces);
      writer.write(*held, predictions, run.phase);
      open_rows = held->open_rows.size();
    } else {
      pieces.for_each("predicting", run.phase, [&](const TableData& piece, const PhaseCallback& phase) {
        writer.write(piece, predictor.predict(piece, phase), phase);
        open_rows += piece.open_rows.size();
      });
    }
    predictor.send_notes(pieces);
    open_rows = peers.total(open_rows);
  });
  return open_rows;
}

}  // namespace tanml::meta
