#include <algorithm>
#include <cmath>

#include "report/panels.hpp"
#include "report/text.hpp"

namespace tanml::apps::report {
namespace {

constexpr double row_margin = 7;
constexpr double dot_spacing = 11;

struct Rows {
  std::vector<std::string> labels;
  std::vector<std::vector<const Interval*>> intervals;
  double height = 0;  ///< Of each.
};

Rows rows_of(const IntervalPlot& plot) {
  Rows rows;
  for (const Interval& interval : plot.intervals) {
    const std::size_t row = std::ranges::find(rows.labels, interval.label) - rows.labels.begin();
    if (row == rows.labels.size()) {
      rows.labels.push_back(interval.label);
      rows.intervals.emplace_back();
    }
    rows.intervals[row].push_back(&interval);
    rows.height =
        std::max(rows.height, 2 * row_margin + dot_spacing * static_cast<double>(rows.intervals[row].size()));
  }
  return rows;
}

Scale scale_of(const IntervalPlot& plot) {
  std::vector<double> values;
  for (const Interval& interval : plot.intervals)
    values.insert(values.end(), {interval.value, interval.lower, interval.upper});
  if (plot.reference) values.push_back(*plot.reference);
  return {plot.axis, values, 0.05};
}

}  // namespace

double panel_height(const IntervalPlot& plot, double /*width*/) {
  const Rows rows = rows_of(plot);
  return 4 + rows.height * static_cast<double>(rows.labels.size()) + x_axis_height(plot.axis);
}

Box draw_panel(const IntervalPlot& plot, const Box& panel, const Legend& legend, Canvas& canvas) {
  const Rows rows = rows_of(plot);
  const Scale scale = scale_of(plot);
  Lettering lettering{.anchor = Anchor::end, .room = 0};
  for (const std::string& label : rows.labels)
    lettering.room = std::max(lettering.room, text_width(label, lettering.size));
  lettering.room = std::min(lettering.room, 0.45 * panel.width());
  const Box box{panel.left + lettering.room + 16, panel.top + 4, panel.right - 18,
                panel.top + panel_height(plot, panel.width()) - x_axis_height(plot.axis)};
  const auto x_at = [&](double value) { return box.x_at(scale.position(value)); };
  draw_x_axis(plot.axis, scale, box, canvas);

  Canvas data;
  if (plot.reference && std::isfinite(*plot.reference)) {
    data.line({x_at(*plot.reference), box.top}, {x_at(*plot.reference), box.bottom}, {faint_ink, 1, true});
  }
  for (std::size_t row = 0; row < rows.labels.size(); ++row) {
    const double top = box.top + rows.height * static_cast<double>(row);
    const double middle = top + rows.height / 2;
    canvas.line({box.left, top}, {box.right, top}, grid_pen);
    canvas.text({box.left - 8, middle}, rows.labels[row], lettering);
    double y = middle - dot_spacing * static_cast<double>(rows.intervals[row].size() - 1) / 2;
    for (const Interval* interval : rows.intervals[row]) {
      const std::string_view colour = legend.colour(interval->group, 0);
      if (std::isfinite(interval->lower + interval->upper)) {
        data.line({x_at(interval->lower), y}, {x_at(interval->upper), y}, {colour, 2});
      }
      if (std::isfinite(interval->value)) data.dot({x_at(interval->value), y}, 4.2, colour);
      y += dot_spacing;
    }
  }
  canvas.add_clipped(data, {box.left - 5, box.top, box.right + 5, box.bottom});
  return box;
}

}  // namespace tanml::apps::report
