#include "evaluation/explanations/curves.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "data/inputs/input_columns.hpp"
#include "learner/parts.hpp"

namespace tanml::meta::detail {
namespace {

bool counts_from_start(const Columns& columns, const std::string& feature) {
  return feature == columns.order && columns.time_origin == TimeOrigin::task;
}

}  // namespace

std::string axis_label(const Columns& columns, const std::string& feature) {
  if (!counts_from_start(columns, feature)) return feature;
  return feature +
         (columns.kinds.at(feature) == ColumnKind::date ? ": days from the start" : ": from the start");
}

bool shows_dates(const Columns& columns, const std::string& feature) {
  return columns.kinds.at(feature) == ColumnKind::date && !counts_from_start(columns, feature);
}

CurveDrawer::CurveDrawer(const ModelData& model, std::size_t target, const std::string& feature)
    : model_(&model),
      target_(target),
      feature_(feature),
      input_(first_input(model.encoding, feature)),
      outputs_(model.targets[target].scaling.outputs()),
      unit_(shows_dates(model.encoding.columns, feature) ? unit_of(model.encoding.columns, feature) : 1) {
  const Tensor& probes = model.targets[target].profiles.probes;
  for (std::size_t probe = 0; probe < probes.shape()[0]; ++probe)
    probes_.push_back(probes[probe * probes.shape()[1] + input_]);
}

std::optional<CurveDrawer> CurveDrawer::of(const ModelData& model, std::size_t target) {
  const Columns& columns = model.encoding.columns;
  std::optional<CurveDrawer> best;
  double least = 0;
  for (const std::string& name : columns.order ? std::vector{*columns.order} : columns.features) {
    if (columns.kinds.at(name) == ColumnKind::category || name == columns.weight) continue;
    CurveDrawer drawer(model, target, name);
    if (std::ranges::min(drawer.probes_) == std::ranges::max(drawer.probes_)) continue;
    // The more the other inputs matter, the more probes it takes to average them out.
    for (const std::size_t near : {5, 10, 18, 30}) {
      drawer.near_ = near;
      const double error = drawer.error(model.targets[target].profiles.of_tasks);
      if (best && error >= least) continue;
      best = drawer;
      least = error;
    }
  }
  return best;
}

double CurveDrawer::smoothed(std::span<const double> profile, double at,
                             std::optional<std::size_t> left_out) const {
  Numbers gaps;
  for (const double probe : probes_) gaps.push_back(std::abs(probe - at));
  const double width =
      quantile_of(std::move(gaps), static_cast<double>(near_) / static_cast<double>(probes_.size()));
  LeastSquares line(2);
  for (std::size_t probe = 0; probe < probes_.size(); ++probe) {
    if (probe == left_out || (width == 0 && probes_[probe] != at)) continue;
    const double gap = width > 0 ? (probes_[probe] - at) / width : 0;
    line.add(std::array{1.0, gap}, profile[(probe + 1) * outputs_ - 1], std::exp(-2 * gap * gap));
  }
  return line.solve(std::array{1e-9, 1e-3})[0];
}

double CurveDrawer::error(const Tensor& profiles) const {
  constexpr std::size_t most_tasks = 20;
  const std::size_t width = profiles.shape()[1];
  double squares = 0;
  for (const std::size_t task :
       evenly_spaced(std::min(most_tasks, profiles.shape()[0]), profiles.shape()[0])) {
    const std::span<const double> profile = profiles.values<double>().subspan(task * width, width);
    for (std::size_t probe = 0; probe < probes_.size(); ++probe)
      squares += std::pow(smoothed(profile, probes_[probe], probe) - profile[(probe + 1) * outputs_ - 1], 2);
  }
  return squares;
}

Coordinates CurveDrawer::curve(std::span<const double> profile) const {
  Numbers values;
  for (std::size_t probe = 1; probe <= probes_.size(); ++probe)
    values.push_back(profile[probe * outputs_ - 1]);
  Coordinates curve;
  for (const double at : std::set(probes_.begin(), probes_.end())) {
    curve.x.push_back(unit_ * at);
    curve.y.push_back(std::clamp(smoothed(profile, at), std::ranges::min(values), std::ranges::max(values)));
  }
  return curve;
}

void CurveDrawer::place(const TaskData& data, const Split& task, const autodiff::Device& device,
                        TaskExplanation& explanation) const {
  Tensor probes = model_->targets[target_].profiles.probes;
  for (std::size_t input = 0; input < data.inputs.size(); ++input) {
    const Numbers values = data.inputs[input].in(std::span(&task, 1));
    if (input == input_ || std::ranges::min(values) != std::ranges::max(values)) continue;
    for (std::size_t probe = 0; probe < probes_.size(); ++probe)
      probes.values<double>()[probe * data.inputs.size() + input] = values[0];
  }
  Coordinates own = curve(learner_predictions(*model_, target_, data, views_of({&task, 1}), device, &probes)
                              .mean.values<double>());
  for (Coordinates& neighbour : explanation.nearest_curves) {
    for (std::size_t i = 0; i < own.y.size(); ++i) neighbour.y[i] += own.y[i] - explanation.curve.y[i];
  }
  explanation.curve = std::move(own);
  Coordinates& points = explanation.points;
  for (const std::size_t row : task.support) {
    points.x.push_back(unit_ * data.inputs[input_].at(task.task, row));
    const bool last_class = data.target[row] + 1 == static_cast<double>(data.classes);
    points.y.push_back(data.classes == 0 ? data.target[row] : last_class ? 1 : 0);
  }
}

}  // namespace tanml::meta::detail
