#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/panels.hpp"
#include "tanml/autodiff/error.hpp"

namespace tanml::apps::report {
namespace {

void check_lengths(const Series& series) {
  const std::size_t count = series.x.size();
  const bool interval_fits =
      series.lower.size() == series.upper.size() && (series.lower.empty() || series.lower.size() == count);
  if (series.y.size() == count && interval_fits) return;
  throw Error(fmt::format("the series \"{}\" has {} x, {} y, {} lower and {} upper values", series.name,
                          count, series.y.size(), series.lower.size(), series.upper.size()));
}

/// Calls draw(begin, end) for each longest run of places that are all `present`.
template <class Present, class Draw>
void for_each_run(std::size_t count, const Present& present, const Draw& draw) {
  for (std::size_t begin = 0; begin < count; ++begin) {
    std::size_t end = begin;
    while (end < count && present(end)) ++end;
    if (end > begin) draw(begin, end);
    begin = end;
  }
}

struct Frame {
  Box box;
  Scale x;
  Scale y;

  Point at(double x_value, double y_value) const {
    return {box.x_at(x.position(x_value)), box.y_at(y.position(y_value))};
  }
};

void draw_interval(const Series& series, const Frame& frame, std::string_view colour, Canvas& canvas) {
  const auto present = [&](std::size_t i) {
    return std::isfinite(series.x[i] + series.lower[i] + series.upper[i]);
  };
  for_each_run(series.lower.size(), present, [&](std::size_t begin, std::size_t end) {
    std::vector<Point> outline;
    for (std::size_t i = begin; i < end; ++i) outline.push_back(frame.at(series.x[i], series.lower[i]));
    for (std::size_t i = end; i-- > begin;) outline.push_back(frame.at(series.x[i], series.upper[i]));
    if (series.mark != Mark::points && end - begin > 1) return canvas.shade(outline, colour);
    for (std::size_t i = 0; i < end - begin; ++i)
      canvas.line(outline[i], outline[outline.size() - 1 - i], {colour, 1.2});
  });
}

void draw_values(const Series& series, const Frame& frame, std::string_view colour, Canvas& canvas) {
  const auto present = [&](std::size_t i) { return std::isfinite(series.x[i] + series.y[i]); };
  for_each_run(series.x.size(), present, [&](std::size_t begin, std::size_t end) {
    std::vector<Point> points;
    for (std::size_t i = begin; i < end; ++i) points.push_back(frame.at(series.x[i], series.y[i]));
    if (series.mark != Mark::points && points.size() > 1) {
      return canvas.polyline(points, {colour, 1.8, series.mark == Mark::dashed});
    }
    for (const Point& point : points) canvas.dot(point, series.x.size() > 60 ? 2.4 : 3.6, colour);
  });
}

}  // namespace

double panel_height(const LinePlot& plot, double width) {
  return std::clamp(0.55 * width, 170.0, 330.0) + x_axis_height(plot.x);
}

Box draw_panel(const LinePlot& plot, const Box& panel, const Legend& legend, Canvas& canvas) {
  std::vector<double> xs;
  std::vector<double> ys;
  for (const Series& series : plot.series) {
    check_lengths(series);
    xs.insert(xs.end(), series.x.begin(), series.x.end());
    ys.insert(ys.end(), series.y.begin(), series.y.end());
    ys.insert(ys.end(), series.upper.begin(), series.upper.end());
    // A band that nearly reaches 0 would stretch a log axis over decades in which there is nothing to see.
    for (std::size_t i = 0; i < series.lower.size(); ++i) {
      ys.push_back(plot.y.log ? std::max(series.lower[i], series.y[i] / 2) : series.lower[i]);
    }
  }

  Frame frame{{panel.left, panel.top + 8, panel.right - 18, panel.bottom - x_axis_height(plot.x)},
              Scale(plot.x, xs, 0.02),
              Scale(plot.y, ys, 0.05)};
  Box& box = frame.box;
  const std::vector<Tick> ticks = frame.y.ticks(box.height() / 40);
  box.left += (plot.y.label.empty() ? 10 : 28) + std::max(widest_label(ticks), 26.0);

  for (const Tick& tick : ticks) {
    const double y = box.y_at(frame.y.position(tick.value));
    canvas.line({box.left - 3, y}, {box.right, y}, grid_pen);
    canvas.text({box.left - 6, y}, tick.label, {tick_lettering.size, tick_lettering.colour, Anchor::end});
  }
  canvas.text({panel.left + 11, box.centre().y}, plot.y.label, {.room = box.height() + 16, .upright = true});
  draw_x_axis(plot.x, frame.x, box, canvas);

  Canvas data;
  for (const Series& series : plot.series)
    draw_interval(series, frame, legend.colour(series.name, series.colour), data);
  for (const Series& series : plot.series)
    draw_values(series, frame, legend.colour(series.name, series.colour), data);
  canvas.add_clipped(data, {box.left - 4, box.top - 4, box.right + 4, box.bottom + 1});
  return box;
}

}  // namespace tanml::apps::report
