// The parts of a figure: its legend, and each kind of plot in its place.
#pragma once

#include <string>
#include <vector>

#include "report/canvas.hpp"
#include "report/plot.hpp"
#include "report/scale.hpp"

namespace tanml::apps::report {

/// The names in a figure, and the colour of each.
class Legend {
 public:
  explicit Legend(const std::vector<Plot>& plots);

  /// For a series or a group of the figure.
  std::string_view colour(const std::string& name, std::optional<std::size_t> chosen = {}) const;

  /// Draws it across the top, and returns the height that it took.
  double draw(Canvas& canvas, double width) const;

 private:
  struct Entry {
    std::string name;
    Mark mark;
    std::size_t colour;
  };

  std::vector<Entry> entries_;
};

/// The height that a plot needs below its title, if it is given this width.
double panel_height(const LinePlot& plot, double width);
double panel_height(const IntervalPlot& plot, double width);
double panel_height(const HeatMap& plot, double width);

/// Draws all but the title, and returns the box of the data without the axes.
Box draw_panel(const LinePlot& plot, const Box& panel, const Legend& legend, Canvas& canvas);
Box draw_panel(const IntervalPlot& plot, const Box& panel, const Legend& legend, Canvas& canvas);
Box draw_panel(const HeatMap& plot, const Box& panel, const Legend& legend, Canvas& canvas);

inline constexpr Lettering tick_lettering{.size = 11, .colour = faint_ink};
inline constexpr Pen grid_pen{.colour = "#e8ecf0"};

/// The room that a horizontal axis takes below the data.
double x_axis_height(const Axis& axis);
/// Draws the axis below `data`, and its grid lines across it.
void draw_x_axis(const Axis& axis, const Scale& scale, const Box& data, Canvas& canvas);

double widest_label(const std::vector<Tick>& ticks);

}  // namespace tanml::apps::report
