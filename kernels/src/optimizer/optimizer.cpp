#include "tanml/kernels/optimizer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <mutex>

#include "numerics/points.hpp"
#include "optimizer/search/search.hpp"

namespace tanml::kernels {
namespace {

using namespace detail;

/// A result ends the run under way nearest to it, within a hundredth of the range: people round settings.
constexpr double pending_tolerance = 0.02;

/// Without the auxiliary data, which need not be kept.
OptimizerOptions checked(OptimizerOptions options) {
  if (!(std::isfinite(options.kappa) && options.kappa >= 0)) {
    throw Error(fmt::format("kappa is {}, but must be 0 or more", options.kappa));
  }
  options.auxiliary.reset();
  options.experiments.clear();
  return options;
}

Matrix joined(Matrix first, const Matrix& second) {
  first.add_rows(second);
  return first;
}

/// What is made of the finished runs.
struct Belief {
  History history;
  /// Empty while there is nothing to go by.
  std::optional<Surrogate> surrogate{};
};

}  // namespace

struct Optimizer::State {
  explicit State(const OptimizerOptions& chosen)
      : options(checked(chosen)),
        space(options.bounds, options.kinds),
        probes(candidate_points(space, options.seed)),
        auxiliary(chosen, space, probes),
        candidates(joined(probes, auxiliary.best_points()), {}, &auxiliary) {}

  void check_room() const {
    if (finished.rows() + pending.size() >= max_runs)
      throw Error(fmt::format("there are more than {} runs, which is the limit", max_runs));
  }

  History history() const {
    return History({.points = finished,
                    .values = values,
                    .maximize = options.maximize,
                    .discrete = std::isfinite(space.size())});
  }

  /// Earlier experiments stand in for a run along each setting.
  bool has_enough_runs(const History& runs) const {
    return runs.varies() && (runs.y.size() >= space.settings() || !auxiliary.useful().empty());
  }

  /// It is the dear part of every question, so it is kept until the next run is told.
  const Belief& belief() const {
    const std::scoped_lock lock(mutex);
    if (kept_belief) return *kept_belief;
    Belief fresh{history()};
    if (has_enough_runs(fresh.history) || auxiliary.is_population())
      fresh.surrogate.emplace(space, fresh.history, auxiliary, blends(options, auxiliary, fresh.history));
    return kept_belief.emplace(std::move(fresh));
  }

  OptimizerOptions options;
  Space space;
  Matrix probes;
  Auxiliary auxiliary;
  /// They never change, so their covariances with a run are computed once.
  Sites candidates;
  Matrix finished;
  std::vector<double> values;
  std::vector<Vector> pending;

  mutable std::mutex mutex;
  mutable std::optional<Belief> kept_belief;
};

Optimizer::Optimizer(const OptimizerOptions& options) : state_(std::make_unique<State>(options)) {}
Optimizer::Optimizer(Optimizer&&) noexcept = default;
Optimizer& Optimizer::operator=(Optimizer&&) noexcept = default;
Optimizer::~Optimizer() = default;

std::optional<Tuning> Optimizer::tuning() const {
  const std::vector<ExperimentReview>& reviews = state_->auxiliary.reviews();
  if (reviews.empty()) return std::nullopt;
  Tuning tuning{.flat = state_->auxiliary.useful().empty()};
  for (const ExperimentReview& review : reviews)
    tuning.explained += review.tuning.explained / static_cast<double>(reviews.size());
  return tuning;
}

void Optimizer::tell(std::span<const double> point, double value) {
  State& state = *state_;
  const Vector run = state.space.encode(point);
  const auto distance_to = [&](const Vector& other) { return distance(run, other); };
  const auto awaited = std::ranges::min_element(state.pending, {}, distance_to);
  if (awaited == state.pending.end() || distance_to(*awaited) > pending_tolerance) {
    state.check_room();
  } else {
    state.pending.erase(awaited);
  }
  state.finished.add_row(run);
  state.values.push_back(value);
  state.candidates.add_run(run);
  state.kept_belief.reset();
}

void Optimizer::tell_pending(std::span<const double> point) {
  state_->check_room();
  state_->pending.push_back(state_->space.encode(point));
}

Suggestion Optimizer::ask() const { return ask_batch(1).front(); }

std::vector<Suggestion> Optimizer::ask_batch(std::size_t count) const {
  const State& state = *state_;
  if (count < 1 || count > max_batch)
    throw Error(fmt::format("a batch of {} was asked for, but it must be from 1 to {}", count, max_batch));
  Matrix pending;
  double free_points = state.space.size();
  for (const Vector& point : state.pending) {
    const bool allowed = distance(point, state.space.snapped(point)) < state.space.resolution();
    if (allowed && nearest_distance(point, pending) >= state.space.resolution()) --free_points;
    pending.add_row(point);
  }
  if (static_cast<double>(count) > free_points) {
    throw Error(
        fmt::format("a batch of {} was asked for, but the settings allow only {} different runs, and {} "
                    "are under way",
                    count, state.space.size(), state.space.size() - free_points));
  }

  const auto& [history, surrogate] = state.belief();
  Search search(state.options, state.space, history, state.auxiliary.best_points(),
                state.candidates.with_runs(history.screening.believed), surrogate);
  std::vector<Suggestion> batch;
  while (batch.size() < count) {
    search.await(pending);
    pending = {};
    pending.add_row(state.space.encode(batch.emplace_back(search.next()).point));
  }
  return batch;
}

Review Optimizer::review() const {
  const Auxiliary& auxiliary = state_->auxiliary;
  const History history = state_->history();
  Review review{.outliers = history.screening.outliers,
                .too_good = history.screening.too_good,
                .enough_runs = state_->has_enough_runs(history),
                .logarithmic = history.logarithmic,
                .experiments = auxiliary.reviews()};
  if (history.y.size() > 0) review.best = history.screening.believed[history.incumbent()];
  if (auxiliary.useful().empty()) return review;

  const std::optional<Surrogate>& surrogate = state_->belief().surrogate;
  for (std::size_t t = 0; surrogate && t < auxiliary.useful().size(); ++t) {
    ExperimentReview& experiment = review.experiments[auxiliary.useful()[t]];
    const double upright = surrogate->upright_weights()[t];
    const double reversed = surrogate->reversed_weights()[t];
    experiment.weight = auxiliary.is_population() ? upright + reversed : surrogate->tuned_weight();
    experiment.reversed = reversed > upright;
  }
  return review;
}

std::vector<Normal> Optimizer::predict(const Tensor& points) const {
  const State& state = *state_;
  const Matrix encoded = state.space.encode_rows(checked_points(points, "the points"));
  const auto& [history, surrogate] = state.belief();
  if (!surrogate || !history.varies() || encoded.rows() == 0) return {};

  const Forecast forecast = pooled(surrogate->forecast(surrogate->sites(encoded)));
  std::vector<Normal> values(encoded.rows());
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = history.loss_of({forecast.means[i], forecast.deviations[i]});
    if (state.options.maximize) values[i].mean = -values[i].mean;
  }
  return values;
}

}  // namespace tanml::kernels
