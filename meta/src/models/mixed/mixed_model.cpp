#include "tanml/meta/mixed_model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "data/minimise.hpp"
#include "models/mixed/whitener.hpp"
#include "table/phase.hpp"

namespace tanml::meta {
namespace {

using detail::dot, detail::Whitener;
using DesignColumn = std::vector<double>;

/// Tasks' rows, each task's in order of time.
struct MixedDesign {
  /// Ones, then the inputs, then the target.
  std::vector<DesignColumn> columns;
  std::vector<DesignColumn> times{};  ///< For each task.

  void add(const Points& task, std::optional<std::size_t> time_input) {
    const std::size_t inputs = columns.size() - 2;
    if (task.x.size() != task.size() * inputs || task.y.size() != task.size()) {
      throw Error(fmt::format("a mixed model needs x of shape (n, {}) and one output, but got {} and {}",
                              inputs, autodiff::to_string(task.x.shape()),
                              autodiff::to_string(task.y.shape())));
    }
    const auto time = [&](std::size_t row) { return time_input ? task.x[row * inputs + *time_input] : 0; };
    std::vector<std::size_t> rows(task.size());
    std::iota(rows.begin(), rows.end(), 0);
    std::ranges::stable_sort(rows, {}, time);
    times.emplace_back();
    for (const std::size_t row : rows) {
      times.back().push_back(time(row));
      columns.front().push_back(1);
      for (std::size_t i = 0; i < inputs; ++i) columns[i + 1].push_back(task.x[row * inputs + i]);
      columns.back().push_back(task.y[row]);
    }
  }

  /// Subtracts and returns each column's mean. The ones stay.
  DesignColumn centre() {
    DesignColumn means(columns.size());
    for (std::size_t i = 1; i < columns.size(); ++i) {
      double count = 0;
      for (const double value : columns[i]) means[i] += (value - means[i]) / ++count;
      for (double& value : columns[i]) value -= means[i];
    }
    return means;
  }

  /// The mean time from a task's first row to its last, or 1 if that is 0.
  double typical_span() const {
    double total = 0;
    for (const DesignColumn& task : times) total += task.empty() ? 0 : task.back() - task.front();
    return total > 0 ? total / static_cast<double>(times.size()) : 1;
  }
};

/// Generalised least squares, for variances that are known up to a common factor.
struct MixedRegression {
  DesignColumn coefficients;
  double factor = 0;
  /// −2 times the restricted log-likelihood, less a constant.
  double deviance = 0;
};

/// Gram–Schmidt on the whitened columns, which shows at once when one adds nothing to those before it. It
/// overwrites them.
MixedRegression regress_whitened(const MixedModel& model, MixedDesign& design, const PhaseCallback& phase) {
  MixedRegression result;
  Whitener whitener(model);
  std::size_t first = 0;
  for (const DesignColumn& times : design.times) {
    whitener.set_times(times);
    for (DesignColumn& column : design.columns)
      whitener.apply(std::span(column).subspan(first, times.size()));
    result.deviance += whitener.log_determinant();
    first += times.size();
  }
  const std::size_t count = design.columns.size() - 1;
  DesignColumn lengths;
  for (const DesignColumn& column : design.columns) lengths.push_back(dot(column, column));
  std::vector<DesignColumn> shares(count, DesignColumn(count + 1));
  auto freedom = static_cast<double>(first);
  for (std::size_t i = 0; i < count; ++i) {
    detail::report_phase(phase, {"fitting baselines"});
    const DesignColumn& basis = design.columns[i];
    const double length = dot(basis, basis);
    if (length <= 1e-12 * lengths[i]) continue;
    result.deviance += std::log(length);
    --freedom;
    for (std::size_t j = i + 1; j <= count; ++j) {
      DesignColumn& later = design.columns[j];
      const double share = shares[i][j] = dot(basis, later) / length;
      for (std::size_t row = 0; row < first; ++row) later[row] -= share * basis[row];
    }
  }
  result.coefficients.resize(count);
  for (std::size_t i = count; i-- > 0;) {
    result.coefficients[i] = shares[i][count] - dot(result.coefficients, shares[i]);
  }
  constexpr double least_factor = 1e-280;
  freedom = std::max(freedom, 1.0);
  result.factor = std::max(dot(design.columns.back(), design.columns.back()) / freedom, least_factor);
  result.deviance += freedom * std::log(result.factor);
  return result;
}

/// The logarithms of the level's and the drift's variances over the noise's, and of the drift's time over a
/// task's span.
using LogRatios = std::array<double, 3>;

using Deviance = std::function<double(const LogRatios&)>;

/// The least deviance that is found by moving the first so many ratios, and where.
std::pair<double, LogRatios> minimise_deviance(const Deviance& deviance, LogRatios start, std::ptrdiff_t free,
                                               double last_step) {
  const auto with = [&](const detail::Numbers& moved) {
    LogRatios ratios = start;
    std::ranges::copy(moved, ratios.begin());
    return ratios;
  };
  const auto [least, moved] = detail::minimise(
      [&](const detail::Numbers& point) { return deviance(with(point)); },
      {start.begin(), start.begin() + free},
      {.low = -14, .high = 14, .first_step = 1, .last_step = last_step, .most_evaluations = 500});
  return {least, with(moved)};
}

/// The search regresses some hundreds of times, and three ratios do not need a million rows.
std::size_t sampling_stride(const MixedDesign& design) {
  const std::size_t columns = design.columns.size();
  const std::size_t most_rows = std::max(20 * columns, 4'000'000 / (columns * columns + 200));
  return design.columns.front().size() / most_rows + 1;
}

/// What a task's residuals say of its level and its drift at any time.
class SupportEvidence {
 public:
  SupportEvidence(const MixedModel& model, const DesignColumn& times, DesignColumn residuals)
      : model_(model), times_(times), whitener_(model), residuals_(std::move(residuals)) {
    whitener_.set_times(times);
    whitener_.apply(residuals_);
    if (times.empty()) return;
    const DesignColumn level = covariances(model.level_variance, 0, times.back());
    const DesignColumn drift = covariances(0, model.drift_variance, times.back());
    shifts_ = {dot(level, residuals_), dot(drift, residuals_)};
    products_ = {dot(level, level), dot(level, drift), dot(drift, drift)};
  }

  /// The mean of their sum, and the variance that it explains.
  std::pair<double, double> at(double time) const {
    if (times_.empty()) return {0, 0};
    if (time < times_.back()) {
      const DesignColumn shared = covariances(model_.level_variance, model_.drift_variance, time);
      return {dot(shared, residuals_), dot(shared, shared)};
    }
    // Past the last row the drift only fades, so no pass over the rows is needed.
    const double left = std::exp((times_.back() - time) / model_.drift_time);
    return {shifts_[0] + left * shifts_[1], products_[0] + left * (2 * products_[1] + left * products_[2])};
  }

 private:
  /// With each row, whitened.
  DesignColumn covariances(double level, double drift, double time) const {
    DesignColumn shared = times_;
    for (double& value : shared)
      value = level + drift * std::exp(-std::abs(value - time) / model_.drift_time);
    whitener_.apply(shared);
    return shared;
  }

  const MixedModel& model_;
  const DesignColumn& times_;
  Whitener whitener_;
  DesignColumn residuals_;
  /// Of the level, and of the drift at the last row.
  std::array<double, 2> shifts_{};
  std::array<double, 3> products_{};
};

MixedDesign empty_design(std::size_t inputs, std::optional<std::size_t> time_input) {
  if (time_input && *time_input >= inputs) {
    throw Error(fmt::format("time_input is {}, but there are {} inputs", *time_input, inputs));
  }
  return {.columns = std::vector<DesignColumn>(inputs + 2)};
}

}  // namespace

MixedModel MixedModel::fit(std::span<const Points> tasks, std::optional<std::size_t> time_input,
                           const PhaseCallback& phase) {
  const auto first = std::ranges::find_if(tasks, [](const Points& task) { return task.size() > 0; });
  if (first == tasks.end()) throw Error("a mixed model needs at least one point");
  MixedDesign design = empty_design(first->x.size() / first->size(), time_input);
  MixedDesign sample = design;
  for (const Points& task : tasks) design.add(task, time_input);
  const DesignColumn means = design.centre();
  const std::size_t stride = sampling_stride(design);
  for (auto task = static_cast<std::size_t>(first - tasks.begin()); task < tasks.size(); task += stride)
    sample.add(tasks[task], time_input);
  sample.centre();

  const auto model_at = [&, span = design.typical_span()](const LogRatios& ratios) {
    return MixedModel{.time_input = time_input,
                      .level_variance = std::exp(ratios[0]),
                      .drift_variance = time_input ? std::exp(ratios[1]) : 0,
                      .drift_time = span * std::exp(ratios[2])};
  };
  MixedDesign whitened = sample;
  const auto deviance = [&](const LogRatios& ratios) {
    whitened.columns = sample.columns;
    return regress_whitened(model_at(ratios), whitened, phase).deviance;
  };
  // A slow drift passes for a level and a quick one for noise, so there are several minima: the search starts
  // near each. BOBYQA can stall where a variance is nearly 0, so it starts once more from the best. Only
  // that search needs to be fine.
  constexpr double rough = 0.05;
  constexpr double fine = 1e-3;
  std::pair<double, LogRatios> best{deviance({}), {}};
  if (time_input) {
    for (const LogRatios& start : {LogRatios{0, 0, -2}, {0, 2, 1}, {-3, -2, 0}, {-2, 4, -3}, {3, 3, -3}})
      best = std::min(best, minimise_deviance(deviance, start, 3, rough));
  }
  best = minimise_deviance(deviance, best.second, time_input ? 3 : 1, fine);
  MixedModel model = model_at(best.second);
  const MixedRegression regression = regress_whitened(model, design, phase);
  model.coefficients = regression.coefficients;
  model.coefficients.front() += means.back() - dot(regression.coefficients, means);
  model.level_variance *= regression.factor;
  model.drift_variance *= regression.factor;
  model.noise_variance = regression.factor;
  return model;
}

Prediction MixedModel::predict(const Points& support, const Tensor& x) const {
  if (coefficients.empty()) throw Error("the mixed model has no coefficients: use MixedModel::fit");
  const std::size_t inputs = coefficients.size() - 1;
  if (x.shape().size() != 2 || x.shape()[1] != inputs) {
    throw Error(fmt::format("x has shape {}, but the mixed model needs (n, {})",
                            autodiff::to_string(x.shape()), inputs));
  }
  MixedDesign design = empty_design(inputs, time_input);
  design.add(support, time_input);
  DesignColumn residuals = design.columns.back();
  for (std::size_t i = 0; i <= inputs; ++i) {
    for (std::size_t row = 0; row < residuals.size(); ++row)
      residuals[row] -= coefficients[i] * design.columns[i][row];
  }

  const Tensor zeros = Tensor::full({x.shape()[0], 1}, 0);
  Prediction prediction{.mean = zeros, .lower = zeros, .upper = zeros};
  const SupportEvidence evidence(*this, design.times.front(), std::move(residuals));
  for (std::size_t row = 0; row < zeros.size(); ++row) {
    const auto [shift, explained] = evidence.at(time_input ? x[row * inputs + *time_input] : 0);
    const double unexplained = std::max(level_variance + drift_variance - explained, 0.0);
    double mean = coefficients.front() + shift;
    for (std::size_t i = 0; i < inputs; ++i) mean += coefficients[i + 1] * x[row * inputs + i];
    constexpr double normal_95th_percentile = 1.6448536269514722;
    const double margin = normal_95th_percentile * std::sqrt(unexplained + noise_variance);
    prediction.mean.values<double>()[row] = mean;
    prediction.lower.values<double>()[row] = mean - margin;
    prediction.upper.values<double>()[row] = mean + margin;
  }
  return prediction;
}

}  // namespace tanml::meta
