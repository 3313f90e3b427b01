// A model's errors on other tasks, beside those of the baselines.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "data/split.hpp"
#include "evaluation/judge.hpp"
#include "evaluation/traces.hpp"
#include "io/text.hpp"
#include "models/tables/apply/file_job.hpp"

namespace tanml::meta {
namespace detail {

template <>
struct FieldsOf<BaselineScore> {
  static auto in(auto& baseline) { return std::tie(baseline.name, baseline.score, baseline.ratio); }
};

template <>
struct FieldsOf<TaskScores> {
  static auto in(auto& task) {
    auto& [support_rows, query_rows, model, baselines] = task.scores;
    auto& [name, x, y, mean, lower, upper, starts] = task.trace;
    return std::tie(task.name, task.seen_in_training, support_rows, query_rows, model, baselines, name, x, y,
                    mean, lower, upper, starts);
  }
};

namespace {

/// What some of a table's tasks show of one target.
struct EvaluationSums {
  HalvingCounts halving{};
  ScreenNotes screen{};
  /// The names of those that were trained on.
  RowNotes seen{};
  Tally overall{};
  /// Those with no more rows than the largest count of known ones.
  std::size_t too_short = 0;
  std::vector<Tally> by_known{};

  static auto fields(auto& self) {
    return std::tie(self.halving, self.screen, self.seen, self.overall, self.too_short, self.by_known);
  }
};

class TargetEvaluator {
 public:
  TargetEvaluator(const ModelData& model, std::size_t target, std::uint64_t seed,
                  const EvaluateOptions& options)
      : model_(model),
        target_(target),
        options_(options),
        counts_(options.known.begin(), options.known.end()),
        seen_(model.targets[target]),
        for_halves_(seed),
        for_known_(seed),
        cadences_(counts_.size() + 1) {
    if (counts_.size() > EvaluateOptions::most_counts) {
      throw Error(fmt::format("there are {} counts of known rows, but the limit is {}", counts_.size(),
                              EvaluateOptions::most_counts));
    }
  }

  /// Every rank calls it with its piece of the round.
  void add(const TableData& piece, const Peers& peers, const RunOptions& run) {
    const TaskData data = model_.encoding.apply(piece, target_);
    EvaluationSums sums;
    std::vector<Split> halves = tasks_to_halve(data, sums.halving);
    std::vector<Split> ordered = counts_.empty() ? std::vector<Split>() : data.all_tasks();
    peers.in_turn([&] { draw(data, halves, ordered, sums); }, for_halves_, for_known_, cadences_);

    Judge judge{model_, target_, piece, data, run};
    for (const std::size_t count : counts_) {
      Tally& tally = sums.by_known.emplace_back();
      judge.judge(with_known(ordered, count), cadences_[sums.by_known.size()].value_or(Cadence{}),
                  [&](const Split& /*split*/, const Outcome& outcome) { tally.add(outcome); });
    }
    if (options_.details) judge.quantiles.assign(usual_quantiles.begin(), usual_quantiles.end());
    std::vector<TaskScores> tasks = score_halves(judge, std::move(halves), sums);
    for (const EvaluationSums& of_piece : peers.gather(std::move(sums))) add_up(sums_, of_piece);
    if (options_.per_task) std::ranges::move(peers.joined(std::move(tasks)), std::back_inserter(tasks_));
  }

  Evaluation finish(const TableData& outline, const NoteCallback& note) && {
    Evaluation evaluation{.target = outline.columns.targets[target_],
                          .tasks = std::move(tasks_),
                          .task_count = sums_.halving.tasks,
                          .seen_count = sums_.seen.count};
    if (!counts_.empty()) evaluation.by_known = by_known(outline.source, evaluation.target, note);
    sums_.halving.tell(outline.source, outline.columns.task, evaluation.target, note);
    sums_.screen.send(outline.source, note);
    evaluation.overall = sums_.overall.scores();
    evaluation.calibration = sums_.overall.calibration();
    if (evaluation.seen_count > 0) {
      note(fmt::format(
          "Warning: the model has seen {} of {} in training, such as {}, so the errors may be too low.",
          evaluation.seen_count, counted(evaluation.task_count, "task"),
          in_quotes(sums_.seen.first[0].second)));
    }
    return evaluation;
  }

 private:
  /// All that depends on the pieces before. `ordered` are left with their rows in the order in which they
  /// become known.
  void draw(const TaskData& data, std::vector<Split>& halves, std::vector<Split>& ordered,
            EvaluationSums& sums) {
    for (Split& split : halves) split = halve_as_in_use(data, split, for_halves_);
    if (!cadences_[0] && !halves.empty()) cadences_[0] = cadence_of(model_, target_, data, halves);
    for (Split& task : ordered) task.support = as_met(data, std::move(task.support), for_known_);
    sums.too_short =
        std::erase_if(ordered, [&](const Split& task) { return task.support.size() <= *counts_.rbegin(); });
    auto cadence = cadences_.begin();
    for (const std::size_t count : counts_) {
      if (!*++cadence && !ordered.empty())
        *cadence = cadence_of(model_, target_, data, with_known(ordered, count));
    }
  }

  std::vector<Split> with_known(std::span<const Split> ordered, std::size_t count) const {
    std::vector<Split> splits;
    splits.reserve(ordered.size());
    for (const auto& [task, rows, none] : ordered) {
      splits.push_back({task,
                        {rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(count)},
                        {rows.begin() + static_cast<std::ptrdiff_t>(*counts_.rbegin()), rows.end()}});
    }
    return splits;
  }

  std::vector<TaskScores> score_halves(const Judge& judge, std::vector<Split> halves, EvaluationSums& sums) {
    const std::vector<bool> seen = seen_.among(judge.data, halves);
    std::optional<Tracer> tracer;
    if (options_.details) tracer.emplace(judge.table, target_);
    std::vector<TaskScores> tasks;
    auto next_seen = seen.begin();
    const auto take = [&](const Split& split, const Outcome& outcome) {
      const TaskRows& task = judge.table.tasks[split.task];
      const bool was_seen = *next_seen++;
      if (was_seen) sums.seen.add(judge.table.origin(task.rows[0]), task.name);
      sums.overall.add(outcome);
      if (!options_.per_task) return;
      Tally own;
      own.add(outcome);
      tasks.push_back({task.name, was_seen, own.scores()});
      if (!tracer) return;
      for (std::size_t i = 0; i < split.query.size(); ++i)
        tracer->add(judge.data.row_in(judge.table, split.task, split.query[i]), outcome.model().values, i);
      tasks.back().trace = tracer->trace(split.task);
    };
    sums.screen = judge.judge(std::move(halves), cadences_[0].value_or(Cadence{}), take);
    return tasks;
  }

  std::vector<ScoresAt> by_known(const std::string& source, const std::string& target,
                                 const NoteCallback& note) const {
    const std::string most = counted(*counts_.rbegin(), "value");
    if (sums_.by_known.front().empty()) {
      throw Error(fmt::format(
          "{}: no task has more than {} of {}, so none is left to score: use smaller --known counts", source,
          most, in_quotes(target)));
    }
    if (sums_.too_short > 0)
      note(fmt::format("The scores by known rows leave out {} with no more than {}.",
                       counted(sums_.too_short, "task"), most));
    std::vector<ScoresAt> scores;
    for (const std::size_t count : counts_) scores.push_back({count, sums_.by_known[scores.size()].scores()});
    return scores;
  }

  const ModelData& model_;
  std::size_t target_;
  const EvaluateOptions& options_;
  std::set<std::size_t> counts_;
  SeenNames seen_;
  Random for_halves_;
  Random for_known_;
  /// For the halves, and then for each count. Unless the model has its own, there is only one piece.
  std::vector<std::optional<Cadence>> cadences_;
  EvaluationSums sums_;
  std::vector<TaskScores> tasks_;
};

std::vector<Evaluation> evaluate_pieces(const ModelData& model, const Pieces& pieces, std::uint64_t seed,
                                        const RunOptions& run, const EvaluateOptions& options) {
  std::vector<TargetEvaluator> evaluators;
  for (std::size_t target = 0; target < model.targets.size(); ++target)
    evaluators.emplace_back(model, target, seed, options);
  Novelties novelties;
  pieces.for_each("evaluating", run.phase, [&](const TableData& piece, const PhaseCallback& phase) {
    add_up(novelties, model.encoding.novelties(piece));
    for (TargetEvaluator& evaluator : evaluators)
      evaluator.add(piece, pieces.peers(), {.device = run.device, .phase = phase});
  });
  model.encoding.note_novelties(pieces.peers().total(novelties), pieces.outline(), run.note);
  std::vector<Evaluation> evaluations;
  evaluations.reserve(evaluators.size());
  for (TargetEvaluator& evaluator : evaluators)
    evaluations.push_back(std::move(evaluator).finish(pieces.outline(), run.note));
  return evaluations;
}

}  // namespace
}  // namespace detail

std::vector<Evaluation> Model::evaluate(const Table& table, std::uint64_t seed, const RunOptions& run,
                                        const EvaluateOptions& options) const {
  using namespace detail;
  const Pieces pieces(table, finds_cadence_in_table(*data_) ? max_rows : piece_rows);
  return evaluate_pieces(*data_, pieces, seed, run, options);
}

std::vector<Evaluation> Model::evaluate_file(const std::filesystem::path& path, std::uint64_t seed,
                                             const RunOptions& run, const EvaluateOptions& options,
                                             const ReadOptions& read) const {
  if (finds_cadence_in_table(*data_)) {
    ReadOptions whole = read;
    whole.note = run.note;
    whole.phase = run.phase;
    return evaluate(Table::read(path, columns(), whole), seed, run, options);
  }
  const detail::Peers peers(run.ranks);
  const std::string job = fmt::format("{} {} {} {}", seed, options.known, options.details, options.per_task);
  std::vector<Evaluation> evaluations;
  peers.together([&] {
    evaluations =
        detail::evaluate_pieces(*data_, pieces_for(*data_, job, path, run, read, peers), seed, run, options);
  });
  return evaluations;
}

}  // namespace tanml::meta
