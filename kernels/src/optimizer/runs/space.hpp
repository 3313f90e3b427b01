#pragma once

#include <vector>

#include "numerics/dense.hpp"
#include "tanml/kernels/optimizer.hpp"

namespace tanml::kernels::detail {

/// Maps settings to the box [−1, 1], where the search takes place. A number has one coordinate there, and a
/// categorical setting has one for each option.
class Space {
 public:
  /// Throws for a bound that does not suit its kind. Without kinds, all are continuous.
  Space(const std::vector<Bound>& bounds, const std::vector<SettingKind>& kinds);

  std::size_t settings() const { return settings_.size(); }
  std::size_t width() const { return width_; }
  /// How many different points there are. It is infinite if a setting is continuous or logarithmic.
  double size() const;
  /// Points nearer than this are the same run.
  double resolution() const;

  /// Throws unless the settings can have these values. A number may lie outside its bound.
  Vector encode(Values values) const;
  Matrix encode_rows(const Matrix& rows) const;
  /// Never outside the bounds, whatever the rounding.
  std::vector<double> decode(Values point) const;

  /// The nearest point of the box that the settings allow.
  Vector snapped(Vector point) const;
  /// Only for a space whose size is finite.
  Matrix every_point() const;
  /// The points that differ in one setting: by a step of an integer, or by another option.
  Matrix neighbours(Values point) const;
  /// The coordinates that have values enough to be searched as if continuous.
  std::valarray<std::size_t> smooth_coordinates() const;
  /// Gives each coordinate the value of its setting.
  Vector per_coordinate(Values per_setting) const;

 private:
  struct Setting {
    Bound bound;
    SettingKind kind;
    /// Its first coordinate.
    std::size_t first;

    bool is_discrete() const { return kind == SettingKind::integer || kind == SettingKind::categorical; }
    double levels() const { return bound.high - bound.low + 1; }
    std::size_t width() const;
    void write(double value, Vector& point) const;
    double read(Values point) const;
  };

  std::vector<Setting> settings_;
  std::size_t width_ = 0;
};

/// From the point to the nearest of `others`, or infinity.
double nearest_distance(Values point, const Matrix& others);
double distance(Values a, Values b);
bool is_inside_box(Values point);

}  // namespace tanml::kernels::detail
