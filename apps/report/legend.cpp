#include <algorithm>
#include <array>

#include "report/panels.hpp"
#include "report/text.hpp"

namespace tanml::apps::report {
namespace {

/// The first six are from Okabe and Ito's set, which colour-blind readers can tell apart.
constexpr std::array<std::string_view, 12> palette{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                                   "#e69f00", "#56b4e9", "#5b3a9e", "#8c564b",
                                                   "#1f2933", "#8a9a1b", "#b2183b", "#8d99a6"};

}  // namespace

Legend::Legend(const std::vector<Plot>& plots) {
  const auto add = [&](const std::string& name, Mark mark, std::optional<std::size_t> chosen) {
    if (!name.empty() && std::ranges::count(entries_, name, &Entry::name) == 0)
      entries_.push_back({name, mark, chosen.value_or(entries_.size())});
  };
  for (const Plot& plot : plots) {
    if (const auto* lines = std::get_if<LinePlot>(&plot)) {
      for (const Series& series : lines->series) add(series.name, series.mark, series.colour);
    } else if (const auto* dots = std::get_if<IntervalPlot>(&plot)) {
      for (const Interval& interval : dots->intervals) add(interval.group, Mark::points, std::nullopt);
    }
  }
}

std::string_view Legend::colour(const std::string& name, std::optional<std::size_t> chosen) const {
  const auto entry = std::ranges::find(entries_, name, &Entry::name);
  if (entry != entries_.end()) chosen = entry->colour;
  return chosen ? palette.at(*chosen % palette.size()) : faint_ink;
}

double Legend::draw(Canvas& canvas, double width) const {
  constexpr double margin = 8;
  constexpr double sample = 20;
  constexpr double line_height = 20;
  const Lettering lettering{.anchor = Anchor::start, .room = 300};

  Point at{margin, 14};
  for (const Entry& entry : entries_) {
    const double needed = sample + 6 + std::min(text_width(entry.name, lettering.size), lettering.room);
    if (at.x + needed > width) at = {margin, at.y + line_height};
    if (entry.mark == Mark::points) {
      canvas.dot({at.x + sample - 6, at.y}, 4, colour(entry.name));
    } else {
      canvas.line(at, {at.x + sample, at.y}, {colour(entry.name), 2.2, entry.mark == Mark::dashed});
    }
    canvas.text({at.x + sample + 6, at.y}, entry.name, lettering);
    at.x += needed + 14;
  }
  return entries_.empty() ? 0 : at.y + 14;
}

}  // namespace tanml::apps::report
