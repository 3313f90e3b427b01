#pragma once

#include <span>
#include <string>
#include <vector>

#include "report/plot.hpp"

namespace tanml::apps::report {

struct Tick {
  double value = 0;
  std::string label;
};

/// An axis whose ends are settled.
class Scale {
 public:
  /// The ends that `axis` leaves open take in the finite `values`, and a share `padding` of their range more.
  /// Throws if the given ends are out of order, or not positive on a log axis.
  Scale(const Axis& axis, std::span<const double> values, double padding);

  /// 0 at the low end and 1 at the high end. Values far beyond them are drawn in, so that it stays small.
  double position(double value) const;
  double low() const { return restored(low_); }
  double high() const { return restored(high_); }

  /// Round values, about `wanted` of them or fewer.
  std::vector<Tick> ticks(double wanted) const;

 private:
  double transformed(double value) const;
  double restored(double value) const;
  std::vector<Tick> log_ticks(double wanted) const;

  bool log_;
  Ticks kind_;
  double low_;  ///< Both ends are transformed.
  double high_;
};

}  // namespace tanml::apps::report
