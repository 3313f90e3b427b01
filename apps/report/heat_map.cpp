// The cells are one embedded image: as rectangles, 500 rows would take 15 MB and seconds to show.
#include <fmt/format.h>
#include <png.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "report/panels.hpp"
#include "tanml/autodiff/error.hpp"

namespace tanml::apps::report {
namespace {

using Rgb = std::array<std::uint8_t, 3>;
using Ramp = std::array<Rgb, 5>;

constexpr Ramp sequential{{{252, 253, 245}, {178, 223, 200}, {72, 170, 192}, {30, 98, 168}, {12, 32, 88}}};
constexpr Ramp diverging{{{150, 48, 12}, {236, 154, 96}, {250, 250, 248}, {96, 166, 208}, {12, 56, 122}}};
constexpr std::uint8_t top_shade = 254;
constexpr std::uint8_t missing_shade = 255;
constexpr double bar_room = 92;

std::vector<Rgb> colour_table(const Ramp& ramp) {
  std::vector<Rgb> table(256, {170, 170, 170});
  for (std::size_t shade = 0; shade <= top_shade; ++shade) {
    const double place = static_cast<double>(shade * (ramp.size() - 1)) / top_shade;
    const std::size_t stop = std::min(static_cast<std::size_t>(place), ramp.size() - 2);
    for (std::size_t channel = 0; channel < 3; ++channel) {
      const double mixed =
          std::lerp(ramp[stop][channel], ramp[stop + 1][channel], place - static_cast<double>(stop));
      table[shade][channel] = static_cast<std::uint8_t>(std::lround(mixed));
    }
  }
  return table;
}

std::string png_file(const std::vector<std::uint8_t>& shades, std::size_t columns, const Ramp& ramp) {
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(columns),
                  .height = static_cast<png_uint_32>(shades.size() / columns),
                  .format = PNG_FORMAT_RGB_COLORMAP,
                  .colormap_entries = 256};
  png_alloc_size_t size = 2 * shades.size() + 4096;
  std::string file(size, '\0');
  if (png_image_write_to_memory(&image, file.data(), &size, 0, shades.data(), 0, colour_table(ramp).data()) ==
      0) {
    throw Error(fmt::format("cannot draw a heat map: {}", image.message));
  }
  file.resize(size);
  return file;
}

/// The side of the cells' square in a panel of this width.
double side_of(const HeatMap& plot, double width) {
  constexpr std::size_t most_rows = 2048;
  if (plot.rows == 0 || plot.rows > most_rows || plot.values.size() != plot.rows * plot.rows) {
    throw Error(
        fmt::format("a heat map of {} rows has {} values, but must be a square with from 1 to {} rows",
                    plot.rows, plot.values.size(), most_rows));
  }
  return std::min(width - 10 - bar_room, 560.0);
}

void draw_colour_bar(const Scale& scale, const Ramp& ramp, const Box& cells, Canvas& canvas) {
  const Box bar{cells.right + 14, cells.top, cells.right + 26, std::min(cells.bottom, cells.top + 240)};
  std::vector<std::uint8_t> shades;
  for (int shade = top_shade; shade >= 0; --shade) shades.push_back(static_cast<std::uint8_t>(shade));
  canvas.image(bar, png_file(shades, 1, ramp), true);
  for (const Tick& tick : scale.ticks(bar.height() / 45)) {
    canvas.text({bar.right + 5, bar.y_at(scale.position(tick.value))}, tick.label,
                {tick_lettering.size, tick_lettering.colour, Anchor::start});
  }
}

}  // namespace

double panel_height(const HeatMap& plot, double width) { return 8 + side_of(plot, width) + 14; }

Box draw_panel(const HeatMap& plot, const Box& panel, const Legend& /*legend*/, Canvas& canvas) {
  const double side = side_of(plot, panel.width());
  const Box cells{panel.left + 10, panel.top + 8, panel.left + 10 + side, panel.top + 8 + side};

  Scale scale({}, plot.values, 0);
  const bool signed_values = scale.low() < 0 && scale.high() > 0;
  const double reach = std::max(-scale.low(), scale.high());
  if (signed_values) scale = Scale({.low = -reach, .high = reach}, {}, 0);
  const Ramp& ramp = signed_values ? diverging : sequential;

  std::vector<std::uint8_t> shades(plot.values.size());
  std::ranges::transform(plot.values, shades.begin(), [&](double value) {
    if (!std::isfinite(value)) return missing_shade;
    return static_cast<std::uint8_t>(std::lround(top_shade * std::clamp(scale.position(value), 0.0, 1.0)));
  });
  // Sharp cells smaller than a pixel would drop whole rows, and with them the outliers.
  canvas.image(cells, png_file(shades, plot.rows, ramp), /*smooth=*/static_cast<double>(plot.rows) > side);
  draw_colour_bar(scale, ramp, cells, canvas);
  return cells;
}

}  // namespace tanml::apps::report
