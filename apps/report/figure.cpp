#include <fmt/format.h>

#include <algorithm>

#include "report/panels.hpp"
#include "report/text.hpp"
#include "tanml/autodiff/error.hpp"

namespace tanml::apps::report {
namespace {

constexpr std::size_t max_columns = 4;
constexpr double title_height = 24;

const std::string& title_of(const Plot& plot) {
  return std::visit([](const auto& kind) -> const std::string& { return kind.title; }, plot);
}

/// Draws plots side by side from `top` down, and returns where they end.
double draw_row(std::span<const Plot> plots, double top, double panel_width, const Legend& legend,
                Canvas& canvas) {
  const bool titled = std::ranges::any_of(plots, [](const Plot& plot) { return !title_of(plot).empty(); });
  double height = 0;
  for (const Plot& plot : plots) {
    height =
        std::max(height, std::visit([&](const auto& kind) { return panel_height(kind, panel_width); }, plot));
  }

  const double panel_top = top + (titled ? title_height : 0);
  double left = 0;
  for (const Plot& plot : plots) {
    const Box panel{left, panel_top, left + panel_width, panel_top + height};
    const Box data =
        std::visit([&](const auto& kind) { return draw_panel(kind, panel, legend, canvas); }, plot);
    // Bold letters are a tenth wider than their estimate.
    canvas.text({data.left, top + 15}, title_of(plot),
                {.size = 13, .anchor = Anchor::start, .room = 0.9 * (panel.right - data.left), .bold = true});
    left = panel.right;
  }
  return panel_top + height;
}

}  // namespace

double x_axis_height(const Axis& axis) { return axis.label.empty() ? 26 : 44; }

void draw_x_axis(const Axis& axis, const Scale& scale, const Box& data, Canvas& canvas) {
  const double spacing = std::max(64.0, 2 * widest_label(scale.ticks(data.width() / 64)));
  for (const Tick& tick : scale.ticks(data.width() / spacing)) {
    const double x = data.x_at(scale.position(tick.value));
    canvas.line({x, data.top}, {x, data.bottom + 4}, grid_pen);
    canvas.text({x, data.bottom + 13}, tick.label, tick_lettering);
  }
  canvas.line({data.left, data.bottom}, {data.right, data.bottom}, {.colour = "#9aa5b1"});
  canvas.text({data.centre().x, data.bottom + 31}, axis.label, {.room = data.width()});
}

double widest_label(const std::vector<Tick>& ticks) {
  double widest = 0;
  for (const Tick& tick : ticks) widest = std::max(widest, text_width(tick.label, tick_lettering.size));
  return widest;
}

std::string Figure::svg() const {
  if (columns == 0 || columns > max_columns) {
    throw Error(fmt::format("a figure has {} columns, but must have from 1 to {}", columns, max_columns));
  }
  const std::size_t across = std::clamp<std::size_t>(plots.size(), 1, columns);
  const double width = across == 1 ? 740 : 900;

  Canvas canvas;
  const Legend legend(plots);
  double height = legend.draw(canvas, width);
  for (std::size_t first = 0; first < plots.size(); first += across) {
    const auto row = std::span(plots).subspan(first, std::min(across, plots.size() - first));
    height = draw_row(row, height, width / static_cast<double>(across), legend, canvas);
  }

  std::string description = "Plot";
  for (const Plot& plot : plots) description += title_of(plot).empty() ? "" : ". " + title_of(plot);
  return canvas.svg(width, height, description);
}

}  // namespace tanml::apps::report
