// Plots, described as data and drawn as SVG. Every string is shown as it is, never taken for markup.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace tanml::apps::report {

/// What a linear axis is marked with. Dates are seconds since the start of 1970.
enum class Ticks { numbers, whole_numbers, dates };

struct Axis {
  std::string label{};
  /// On a log axis, a value of 0 or less lies beyond the low end.
  bool log = false;
  /// An end that is not given follows the data. What lies beyond an end is cut off.
  std::optional<double> low{};
  std::optional<double> high{};
  Ticks ticks = Ticks::numbers;
};

enum class Mark { line, dashed, points };

/// A value that is not finite leaves a gap.
struct Series {
  /// Series of one name share a colour and a legend entry throughout a figure. Those without one are grey.
  std::string name{};
  std::vector<double> x{};
  std::vector<double> y{};
  /// Empty, or an interval at each x: a band around a line, or a whisker through a point.
  std::vector<double> lower{};
  std::vector<double> upper{};
  Mark mark = Mark::line;
  /// A place in the palette, to keep a colour from figure to figure. By default, names take them in turn.
  std::optional<std::size_t> colour{};
};

struct LinePlot {
  std::string title{};
  Axis x{};
  Axis y{};
  std::vector<Series> series{};
};

/// A dot with a whisker. Either is left out if it is not finite.
struct Interval {
  /// Intervals of one label share a row.
  std::string label{};
  double value = 0;
  double lower = value;
  double upper = value;
  /// Gives the colour and the legend entry, as a series' name does.
  std::string group{};
};

struct IntervalPlot {
  std::string title{};
  Axis axis{};
  std::vector<Interval> intervals{};
  /// Where to draw a line to compare with.
  std::optional<double> reference{};
};

/// A square matrix. The colours diverge from white at 0 if it has both signs. A value that is not finite is
/// grey.
struct HeatMap {
  std::string title{};
  std::size_t rows = 0;
  /// Row by row, from the top.
  std::vector<double> values{};
};

/// An order for the rows and columns of a square matrix of similarities in which each cluster is a block, and
/// outliers come last: the leaves of an average-linkage tree.
std::vector<std::size_t> cluster_order(std::span<const double> similarity, std::size_t size);

using Plot = std::variant<LinePlot, IntervalPlot, HeatMap>;

/// One plot, or small multiples under one legend.
struct Figure {
  std::vector<Plot> plots;
  /// The most plots in a row.
  std::size_t columns = 3;

  /// An <svg> element, which is also a whole SVG file. Throws if a plot's arrays do not fit each other.
  std::string svg() const;
};

}  // namespace tanml::apps::report
