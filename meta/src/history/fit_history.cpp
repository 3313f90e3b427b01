// Training tasks are cut at many places, to learn to predict their later rows from their earlier ones.
#include <algorithm>
#include <cmath>

#include "data/split.hpp"
#include "history/history.hpp"

namespace tanml::meta::detail {
namespace {

constexpr std::size_t fold_count = 4;
/// To learn from, and to judge by. These bound the cost for a table of any size.
constexpr double most_cuts = 10'000;
constexpr double most_checks = 500;

struct CutPlan {
  double cuts;
  std::size_t rows_of_a_cut;
  /// The share of them with no known row.
  double empty_share;
};

Cut draw_cut(std::size_t size, bool ordered, const CutPlan& plan, Random& random) {
  // Cuts lean to a task's end, where forecasts start.
  constexpr double lean = 0.55;
  constexpr double blind_share = 0.3;
  // The chance of a row falls as 1 / (near + its distance), and every other row is within `usual_horizon`.
  constexpr double near = 6;
  constexpr double usual_horizon = 16;
  const double end = static_cast<double>(size - 1) * std::pow(random.uniform(), lean);
  const bool empty = size == 1 || random.uniform() < plan.empty_share;
  Cut cut{.known = empty ? 0 : 1 + static_cast<std::size_t>(end), .blind = random.uniform() < blind_share};
  const auto later = static_cast<double>(size - cut.known);
  for (std::size_t i = 0; i < plan.rows_of_a_cut; ++i) {
    const double most = i % 2 == 0 ? std::min(later, usual_horizon) : later;
    const double ahead =
        ordered ? near * (std::pow(1 + most / near, random.uniform()) - 1) : later * random.uniform();
    cut.asked.push_back(
        static_cast<std::uint32_t>(std::min(cut.known + static_cast<std::size_t>(ahead), size - 1)));
  }
  std::ranges::sort(cut.asked);
  cut.asked.erase(std::unique(cut.asked.begin(), cut.asked.end()), cut.asked.end());
  return cut;
}

/// A task's rows in some order, and cuts of them in order of their known rows.
struct CutTask {
  /// A place among the tasks.
  std::size_t index;
  Rows rows;
  std::vector<Cut> cuts{};
};

std::vector<CutTask> draw_cuts(const TaskData& data, std::span<const Split> tasks, const CutPlan& plan,
                               Random& random) {
  // A long task has more to teach than a short one, but not in proportion.
  const auto share_of = [](const Split& task) {
    return std::pow(static_cast<double>(task.support.size()), 0.7);
  };
  double shares = 0;
  for (const Split& task : tasks) shares += share_of(task);
  const bool ordered = !data.time.empty();
  const auto singles = std::ranges::count(tasks, 1U, [](const Split& task) { return task.support.size(); });
  const double single_share = static_cast<double>(singles) / static_cast<double>(tasks.size());
  std::vector<CutTask> drawn;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    const Rows& rows = tasks[index].support;
    // All cuts of a task of one row are empty. Such tasks must not have more than their say in how tasks
    // start.
    CutPlan own = plan;
    own.empty_share = std::max(plan.empty_share, single_share / share_of(tasks[index]));
    const auto count =
        static_cast<std::size_t>(plan.cuts * share_of(tasks[index]) / shares + random.uniform());
    for (std::size_t i = 0; i < count; ++i) {
      // Without an order, the rows are shuffled anew after every few cuts.
      if (i == 0 || (!ordered && i % (1 + rows.size() / 4) == 0))
        drawn.push_back({index, as_met(data, rows, random)});
      drawn.back().cuts.push_back(draw_cut(rows.size(), ordered, own, random));
    }
  }
  for (CutTask& task : drawn) std::ranges::stable_sort(task.cuts, {}, &Cut::known);
  return drawn;
}

double row_count(std::span<const Split> tasks) {
  double rows = 0;
  for (const Split& task : tasks) rows += static_cast<double>(task.support.size());
  return rows;
}

/// Deals whole tasks into folds or, if they are few, stretches of each.
class Folds {
 public:
  Folds(const TaskData& data, std::span<const Split> tasks, Random& random)
      : ordered_(!data.time.empty()), ranks_(random.permutation(tasks.size())) {}

  bool by_task() const { return ranks_.size() >= 2 * fold_count; }
  std::size_t of_task(std::size_t index) const { return ranks_[index] % fold_count; }

  /// With only the fold's rows asked for.
  std::vector<Cut> cuts_in(std::size_t fold, const CutTask& task) const {
    if (by_task()) return of_task(task.index) == fold ? task.cuts : std::vector<Cut>{};
    const auto is_elsewhere = [&](std::size_t place) {
      const std::size_t stretch = ordered_ ? 2 * fold_count * place / task.rows.size() : task.rows[place];
      return (stretch + task.index) % fold_count != fold;
    };
    std::vector<Cut> cuts = task.cuts;
    for (Cut& cut : cuts) std::erase_if(cut.asked, is_elsewhere);
    std::erase_if(cuts, [](const Cut& cut) { return cut.asked.empty(); });
    return cuts;
  }

 private:
  bool ordered_;
  std::vector<std::size_t> ranks_;
};

std::vector<CutTask> draw_check_cuts(const TaskData& data, std::span<const Split> tasks, Random& random) {
  return draw_cuts(data, tasks,
                   {.cuts = std::min(most_checks, row_count(tasks)), .rows_of_a_cut = 8, .empty_share = 0.15},
                   random);
}

void add_splits(std::size_t task, const Rows& rows, std::span<const Cut> cuts, std::vector<Split>& splits) {
  for (const Cut& cut : cuts) {
    splits.push_back({task,
                      {rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(cut.known)},
                      values_at(rows, cut.asked)});
  }
}

/// Of the plain view, and of the logarithmic one if there can be one.
std::vector<std::optional<double>> shifts_for(const TaskData& data, std::span<const Series> all) {
  Numbers positive;
  double least = std::numeric_limits<double>::infinity();
  double most = 0;
  for (const Series& series : all) {
    for (const double y : series.y) {
      if (y > 0) positive.push_back(y);
      least = std::min(least, y);
      most = std::max(most, y);
    }
  }
  const bool two_values = data.classes > 0 || std::ranges::count(positive, most) == std::ssize(positive);
  if (least < 0 || two_values) return {std::nullopt};
  return {std::nullopt, least > 0 ? 1e-3 * quantile_of(positive, 0.05) : quantile_of(positive, 0.25)};
}

}  // namespace

std::vector<Split> draw_checks(const TaskData& data, std::span<const Split> tasks, std::uint64_t seed) {
  Random random(seed);
  std::vector<Split> splits;
  for (const CutTask& task : draw_check_cuts(data, tasks, random))
    add_splits(tasks[task.index].task, task.rows, task.cuts, splits);
  return splits;
}

HistoryFit fit_history(const TaskData& data, const Scaling& scaling, std::span<const Split> tasks,
                       const HistoryOptions& options) {
  constexpr double most_weight = 20;
  Random random(options.seed);
  const Folds folds(data, tasks, random);
  report_phase(options.phase, {history_phase});
  const Frame frame = Frame::fit(data, scaling, tasks, options.period);
  const CutPlan plan{
      .cuts = std::min(most_cuts, 1.5 * row_count(tasks) + 200), .rows_of_a_cut = 4, .empty_share = 0.04};
  const std::vector<CutTask> drawn = draw_cuts(data, tasks, plan, random);
  std::vector<Series> whole;
  SeriesReader read(frame, data, scaling);
  for (const Split& task : tasks) whole.push_back(read({task.task, task.support}));

  HistoryFit fit{.history = {frame}, .folds = std::vector<HistoryFit::Fold>(fold_count, {{frame}, {}})};
  const std::vector<std::optional<double>> shifts = shifts_for(data, whole);
  for (const std::optional<double> shift : shifts) {
    // A reading's steps are its folds, and then its regression.
    const auto step = [&](std::size_t number) {
      const std::size_t done = fit.history.readings.size() * (fold_count + 1) + number;
      const Phase phase{history_phase, done, shifts.size() * (fold_count + 1)};
      report_phase(options.phase, phase);
      return within_step(options.phase, phase);
    };
    // What tasks share is taken from the other folds, or it would seem to know each lesson's answer.
    const auto view_without = [&](std::size_t fold) {
      std::vector<const Series*> others;
      for (std::size_t i = 0; i < whole.size(); ++i) {
        if (!folds.by_task() || folds.of_task(i) != fold) others.push_back(&whole[i]);
      }
      return View::fit(frame, others, shift, folds.by_task());
    };
    std::vector<Lesson> lessons;
    std::vector<View> views;
    for (std::size_t fold = 0; fold < fold_count; ++fold) {
      const PhaseCallback of_fold = step(fold);
      Pulse pulse(of_fold);
      const View& view = views.emplace_back(view_without(fold));
      Describer describer(frame, view);
      for (const CutTask& task : drawn) {
        const std::vector<Cut> cuts = folds.cuts_in(fold, task);
        if (cuts.empty()) continue;
        const Series& series = read({tasks[task.index].task, task.rows});
        pulse.add(task.rows.size());
        describer.start(series);
        for (const Cut& cut : cuts) {
          describer.cut_at(cut.known, cut.blind);
          for (const std::size_t row : cut.asked)
            lessons.push_back({describer.example(row), view.apply(series.y[row]),
                               std::min(series.weights[row], most_weight), fold});
        }
      }
      if (lessons.empty() || lessons.back().fold != fold) return {.history = {frame}, .folds = {}};
    }
    const Regression regression = Regression::fit(lessons, {.members = fold_count,
                                                            .tasks = tasks.size(),
                                                            .logarithmic = shift.has_value(),
                                                            .kernel = options.kernel,
                                                            .sparse = options.sparse,
                                                            .most_steps = options.most_steps,
                                                            .seed = options.seed,
                                                            .device = options.device,
                                                            .phase = step(fold_count)});
    step(fold_count);
    fit.history.readings.push_back({view_without(fold_count), regression});
    for (std::size_t fold = 0; fold < fold_count; ++fold)
      fit.folds[fold].history.readings.push_back({views[fold], regression.member(fold)});
  }
  for (const CutTask& task : draw_check_cuts(data, tasks, random)) {
    for (std::size_t fold = 0; fold < fold_count; ++fold)
      add_splits(tasks[task.index].task, task.rows, folds.cuts_in(fold, task), fit.folds[fold].checks);
  }
  return fit;
}

}  // namespace tanml::meta::detail
