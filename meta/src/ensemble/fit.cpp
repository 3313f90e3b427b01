#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "data/split.hpp"
#include "ensemble/ensemble.hpp"

namespace tanml::meta::detail {
namespace {

/// The latest rows of each task in order, and of as many tasks as make up a bounded sample.
void take_sample(const TaskData& data, std::uint64_t seed, std::vector<Split>& tasks) {
  constexpr std::ptrdiff_t most_of_a_task = 4096;
  constexpr std::size_t most_rows = 200'000;
  // Not the stream that deals the folds, whose permutation would undo this one.
  constexpr std::uint64_t sample_stream = std::uint64_t{3} << 32;
  Random random(seed, sample_stream);
  std::vector<Split> sample;
  std::size_t rows = 0;
  for (const std::size_t i : random.permutation(tasks.size())) {
    if (tasks[i].support.empty() || rows > most_rows) continue;
    const Rows all = as_met(data, std::move(tasks[i].support), random);
    sample.push_back({tasks[i].task, {all.end() - std::min(std::ssize(all), most_of_a_task), all.end()}});
    rows += sample.back().support.size();
  }
  tasks = std::move(sample);
}

Range times_of(const TaskData& data, std::span<const Split> tasks) {
  if (!data.time_input) return {};
  const Numbers times = data.inputs[*data.time_input].in(tasks);
  const auto [first, last] = std::ranges::minmax(times);
  return {first, last};
}

std::vector<Check> consult_in_steps(const EnsembleInput& input, const History& history,
                                    std::span<const SplitView> splits, MemberSet wanted) {
  std::vector<Check> checks;
  const auto ask = [&](std::span<const SplitView> some, const PhaseCallback& /*step*/) {
    std::ranges::move(consult(input, history, some, std::vector(some.size(), wanted)),
                      std::back_inserter(checks));
  };
  for_each_step(splits, cost_in_ensemble(input.data, input.learner_rows), input.device, "blending",
                input.phase, ask);
  return checks;
}

/// What the members predicted for rows of training tasks.
struct Trials {
  std::vector<Check> with_support;
  std::vector<Check> without;
  /// The first again, as if no other task had reached their times.
  std::vector<Check> blind;
  /// For each of those.
  std::vector<Domain> domains;

  /// The learner is the same in all folds, and fills its batches better if it is asked about all at once.
  void add(const EnsembleInput& input, const Domain& domain, std::span<const HistoryFit::Fold> folds) {
    constexpr MemberSet learner_alone = 1;
    std::vector<SplitView> all;
    for (const HistoryFit::Fold& fold : folds)
      std::ranges::copy(views_of(fold.checks), std::back_inserter(all));
    const std::vector<Check> of_learner = consult_in_steps(input, {}, all, learner_alone);
    auto next = of_learner.begin();
    for (const auto& [history, splits] : folds) {
      const std::vector<SplitView> views = views_of(splits);
      std::vector<Check> checks = consult_in_steps(input, history, views, ~learner_alone);
      for (Check& check : checks) check.members[0] = (next++)->members[0];
      sort_out(input, history, domain, views, checks);
    }
  }

  void add(const EnsembleInput& input, const History& history, const Domain& domain,
           std::span<const Split> splits) {
    const std::vector<SplitView> views = views_of(splits);
    std::vector<Check> checks = consult_in_steps(input, history, views, ~MemberSet());
    sort_out(input, history, domain, views, checks);
  }

  void sort_out(const EnsembleInput& input, const History& history, const Domain& domain,
                std::span<const SplitView> splits, std::span<Check> checks) {
    std::vector<Spreads> unguided(input.data.time.empty() ? 0 : history.readings.size());
    for (std::size_t i = 0; i < unguided.size(); ++i)
      unguided[i] = history.predict(i, input.data, input.scaling, splits, input.device, true);
    std::size_t place = 0;
    for (const SplitView& split : splits) {
      const Domain own = domain.for_task(values_at(input.data.target, split.support));
      for (const std::size_t end = place + split.query.size(); place < end; ++place) {
        (split.support.empty() ? without : with_support).push_back(checks[place]);
        if (split.support.empty()) continue;
        domains.push_back(own);
        for (std::size_t i = 0; i < unguided.size(); ++i) checks[place].members[i + 1] = unguided[i][place];
        blind.push_back(checks[place]);
      }
    }
  }

  /// With known rows, and without.
  std::pair<Blend, Blend> blends(const Ensemble& ensemble, std::size_t tasks, double optimism) const {
    const auto fit = [&](std::span<const Check> checks, bool first) {
      return Blend::fit(checks, {ensemble.members(), tasks, optimism, first, ensemble.domain.is_sparse()});
    };
    return {fit(with_support, false), fit(without, true)};
  }

  /// For the ensemble's own weights.
  Blend forecast_blend(const Ensemble& ensemble, const TaskData& data, std::size_t tasks) const {
    Numbers weights = ensemble.blend.weights;
    if (ensemble.misleads_learner(data)) scale_learner(weights, 0);
    return Blend::with_weights(std::move(weights), blind,
                               {.tasks = tasks, .sparse = ensemble.domain.is_sparse()});
  }

  Distribution distribution(const Ensemble& ensemble, std::size_t tasks) const {
    std::vector<RowForecast> rows;
    Numbers y;
    for (const Check& check : with_support) {
      const Blend& blend = ensemble.blend;
      rows.push_back(
          {blend.apply(check.members, blend.weights, blend.tilt.factor(check.known)), domains[rows.size()]});
      y.push_back(check.y);
    }
    return Distribution::fit(ensemble.domain, rows, y, tasks);
  }
};

}  // namespace

Ensemble Ensemble::fit(const EnsembleInput& input, std::vector<Split> tasks, const EnsembleOptions& options) {
  const std::uint64_t seed = options.seed;
  const TaskData& data = input.data;
  Ensemble ensemble{.screen = options.screen, .times = times_of(data, tasks)};
  take_sample(data, seed, tasks);
  ensemble.domain = Domain::fit(data, tasks);
  Trials trials;
  // The history's squares of smaller numbers would underflow.
  constexpr double least_size = 1e-100;
  const auto [low, high] = options.screen.range;
  const double size = std::max(-low, high);
  if (options.history && !(size > 0 && size < least_size)) {
    HistoryOptions own = *options.history;
    own.phase = input.phase;
    own.sparse = ensemble.domain.is_sparse();
    HistoryFit fit = fit_history(data, input.scaling, tasks, own);
    ensemble.history = std::move(fit.history);
    trials.add(input, ensemble.domain, fit.folds);
  }
  if (ensemble.history.readings.empty())
    trials.add(input, ensemble.history, ensemble.domain, draw_checks(data, tasks, seed));
  report_phase(input.phase, {"blending"});
  std::tie(ensemble.blend, ensemble.first_blend) = trials.blends(ensemble, tasks.size(), options.optimism);
  ensemble.forecast_blend = trials.forecast_blend(ensemble, data, tasks.size());
  report_phase(input.phase, {"blending"});
  ensemble.distribution = trials.distribution(ensemble, tasks.size());
  return ensemble;
}

std::string Ensemble::summary() const {
  const std::string season =
      history.frame.period > 1 ? fmt::format(", and a season is {} steps", history.frame.period) : "";
  return fmt::format(
      "the likelihood is {}{}; the weight of the head is {:.2f}, and that of the history {:.2f}",
      names_of(Family{}).at(static_cast<std::size_t>(distribution.family)), season, blend.weights[0],
      1 - blend.weights[0]);
}

void Ensemble::recalibrate(Recalibration news) {
  const TaskData& data = news.input.data;
  std::vector<Split>& tasks = news.tasks;
  if (!tasks.empty()) times.include(times_of(data, tasks));
  take_sample(data, news.seed, tasks);
  Numbers y;
  for (const Split& task : tasks) {
    for (const std::size_t row : task.support) y.push_back(data.target[row]);
  }
  for (const Split& task : news.later) {
    for (const std::size_t row : task.query) y.push_back(news.continued.data.target[row]);
  }
  domain = domain.for_task(y);

  Trials trials;
  if (!tasks.empty()) trials.add(news.input, history, domain, draw_checks(data, tasks, news.seed));
  if (!news.later.empty()) trials.add(news.continued, history, domain, news.later);
  // An update fits too few of the learner's parameters to flatter it.
  const auto [later, first] = trials.blends(*this, tasks.size() + news.later.size(), 0);
  // The learner has learned new tasks and the history has not, so only the learner can be right for old and
  // new.
  constexpr std::size_t least_tasks = 10;
  const bool enough = tasks.size() >= least_tasks;
  if (enough && later.weights[0] > blend.weights[0]) blend.weights = later.weights;
  if (!trials.with_support.empty()) {
    blend.approach(later, news.share);
    const Blend ahead = trials.forecast_blend(*this, data, tasks.size() + news.later.size());
    forecast_blend.weights = ahead.weights;
    forecast_blend.approach(ahead, news.share);
  }
  if (!trials.without.empty()) first_blend.approach(first, news.share);
  if (enough) distribution = trials.distribution(*this, tasks.size());
  screen.include(enough ? news.screen : TargetScreen{news.screen.range});
}

}  // namespace tanml::meta::detail
