#include "optimizer/runs/space.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "numerics/points.hpp"

namespace tanml::kernels::detail {
namespace {

/// The coordinate of the option that is taken. Two options are then as far apart as half of a number's range.
constexpr double option_coordinate = 1 / std::numbers::sqrt2;
/// A point farther out than this has no bearing on the box, and its squared distance must not overflow.
constexpr double horizon = 1e3;
/// An integer with more values is climbed like a continuous setting, since single steps would take too long.
constexpr double most_stepped_levels = 40;

bool is_whole(double value) {
  return value == std::round(value) && std::abs(value) <= Optimizer::max_integer;
}

void check_bound(std::size_t index, const Bound& bound, SettingKind kind) {
  const auto refusal = [&](std::string_view constraint) {
    return Error(
        fmt::format("bound {} goes from {} to {}, but {}", index, bound.low, bound.high, constraint));
  };
  if (!(bound.low < bound.high && std::isfinite(bound.high - bound.low)))
    throw refusal("must be finite and start below its end");
  if (kind == SettingKind::logarithmic && !(bound.low > 0 && std::log(bound.low) < std::log(bound.high)))
    throw refusal("a logarithmic one must lie above 0");
  if (kind != SettingKind::integer && kind != SettingKind::categorical) return;
  if (!is_whole(bound.low) || !is_whole(bound.high))
    throw refusal(fmt::format("its kind needs whole numbers within ±{:g}", Optimizer::max_integer));
}

}  // namespace

std::size_t Space::Setting::width() const {
  return kind == SettingKind::categorical ? static_cast<std::size_t>(levels()) : 1;
}

void Space::Setting::write(double value, Vector& point) const {
  if (kind == SettingKind::categorical) {
    point[std::slice(first, width(), 1)] = 0;
    point[first + static_cast<std::size_t>(value - bound.low)] = option_coordinate;
    return;
  }
  const auto scale = [&](double x) { return kind == SettingKind::logarithmic ? std::log(x) : x; };
  const double share = (scale(value) - scale(bound.low)) / (scale(bound.high) - scale(bound.low));
  point[first] = std::clamp(share * 2 - 1, -horizon, horizon);
}

double Space::Setting::read(Values point) const {
  if (kind == SettingKind::categorical) {
    const Values options = point.subspan(first, width());
    return bound.low + static_cast<double>(std::ranges::max_element(options) - options.begin());
  }
  const double share = std::clamp((point[first] + 1) / 2, 0.0, 1.0);
  if (kind == SettingKind::logarithmic)
    return std::clamp(std::pow(bound.low, 1 - share) * std::pow(bound.high, share), bound.low, bound.high);
  const double value = std::lerp(bound.low, bound.high, share);
  return kind == SettingKind::integer ? std::floor(value + 0.5) : value;
}

Space::Space(const std::vector<Bound>& bounds, const std::vector<SettingKind>& kinds) {
  if (bounds.empty() || bounds.size() > Optimizer::max_dimensions) {
    throw Error(fmt::format("there are {} bounds, but there must be from 1 to {}", bounds.size(),
                            Optimizer::max_dimensions));
  }
  if (!kinds.empty() && kinds.size() != bounds.size())
    throw Error(fmt::format("there are {} kinds, but {} bounds", kinds.size(), bounds.size()));
  std::size_t options = 0;
  for (std::size_t d = 0; d < bounds.size(); ++d) {
    const Setting setting{bounds[d], kinds.empty() ? SettingKind::continuous : kinds[d], width_};
    check_bound(d, setting.bound, setting.kind);
    settings_.push_back(setting);
    width_ += setting.width();
    if (setting.kind == SettingKind::categorical) options += setting.width();
  }
  if (options > Optimizer::max_options) {
    throw Error(fmt::format("the categorical settings have {} options in all, but the limit is {}", options,
                            Optimizer::max_options));
  }
}

double Space::size() const {
  double size = 1;
  for (const Setting& setting : settings_) size *= setting.is_discrete() ? setting.levels() : HUGE_VAL;
  return size;
}

double Space::resolution() const {
  double resolution = 2e-4;
  for (const Setting& setting : settings_) {
    if (setting.is_discrete()) resolution = std::min(resolution, 1 / setting.levels());
  }
  return resolution;
}

Vector Space::encode(Values values) const {
  check_values(values, settings(), "a point");
  Vector point(width_);
  for (std::size_t d = 0; d < settings(); ++d) {
    const auto& [bound, kind, first] = settings_[d];
    const double value = values[d];
    if (kind == SettingKind::logarithmic && value <= 0)
      throw Error(fmt::format("value {} of a point is {}, but a logarithmic setting is above 0", d, value));
    if (kind == SettingKind::categorical && !(is_whole(value) && value >= bound.low && value <= bound.high)) {
      throw Error(
          fmt::format("value {} of a point is {}, but the options are the whole numbers from {} to {}", d,
                      value, bound.low, bound.high));
    }
    settings_[d].write(value, point);
  }
  return point;
}

Matrix Space::encode_rows(const Matrix& rows) const {
  Matrix points;
  for (std::size_t i = 0; i < rows.rows(); ++i) points.add_row(encode(rows.row(i)));
  return points;
}

std::vector<double> Space::decode(Values point) const {
  std::vector<double> values(settings());
  for (std::size_t d = 0; d < settings(); ++d) values[d] = settings_[d].read(point);
  return values;
}

Vector Space::snapped(Vector point) const {
  for (const Setting& setting : settings_) {
    if (setting.is_discrete()) setting.write(setting.read(point), point);
  }
  for (double& value : point) value = std::clamp(value, -1.0, 1.0);
  return point;
}

Matrix Space::every_point() const {
  Matrix points;
  Vector point(width_);
  for (std::size_t number = 0; number < static_cast<std::size_t>(size()); ++number) {
    std::size_t digits = number;
    for (const Setting& setting : settings_) {
      const auto base = static_cast<std::size_t>(setting.levels());
      setting.write(setting.bound.low + static_cast<double>(digits % base), point);
      digits /= base;
    }
    points.add_row(point);
  }
  return points;
}

Matrix Space::neighbours(Values point) const {
  Matrix points;
  for (const Setting& setting : settings_) {
    if (!setting.is_discrete()) continue;
    const auto farthest = static_cast<int>(setting.width());
    for (int step = -farthest; step <= farthest; ++step) {
      const double value = setting.read(point) + step;
      if (step == 0 || value < setting.bound.low || value > setting.bound.high) continue;
      Vector neighbour = to_vector(point);
      setting.write(value, neighbour);
      points.add_row(neighbour);
    }
  }
  return points;
}

std::valarray<std::size_t> Space::smooth_coordinates() const {
  std::vector<std::size_t> coordinates;
  for (const Setting& setting : settings_) {
    const bool long_range = setting.kind == SettingKind::integer && setting.levels() > most_stepped_levels;
    if (long_range || !setting.is_discrete()) coordinates.push_back(setting.first);
  }
  std::valarray<std::size_t> list(coordinates.size());
  std::ranges::copy(coordinates, std::begin(list));
  return list;
}

Vector Space::per_coordinate(Values per_setting) const {
  Vector values(width_);
  for (std::size_t d = 0; d < settings(); ++d)
    values[std::slice(settings_[d].first, settings_[d].width(), 1)] = per_setting[d];
  return values;
}

double distance(Values a, Values b) {
  double squares = 0;
  for (std::size_t d = 0; d < a.size(); ++d) squares += (a[d] - b[d]) * (a[d] - b[d]);
  return std::sqrt(squares);
}

double nearest_distance(Values point, const Matrix& others) {
  double nearest = std::numeric_limits<double>::infinity();
  for (std::size_t i = 0; i < others.rows(); ++i) nearest = std::min(nearest, distance(point, others.row(i)));
  return nearest;
}

bool is_inside_box(Values point) {
  return std::ranges::all_of(point, [](double value) { return std::abs(value) <= 1; });
}

}  // namespace tanml::kernels::detail
