#include <cmath>
#include <limits>

#include "report/page.hpp"
#include "report/scale.hpp"
#include "report/text.hpp"
#include "support/browser.hpp"
#include "support/messages.hpp"
#include "support/scratch.hpp"

namespace tanml::apps::report {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

std::string tick_labels(const Scale& scale, double wanted) {
  std::string labels;
  for (const Tick& tick : scale.ticks(wanted)) labels += (labels.empty() ? "" : " ") + tick.label;
  return labels;
}

std::size_t occurrences(const std::string& svg, std::string_view tag) {
  return test::LoadedPage{svg}.count(tag);
}

/// Every kind of plot, with `text` wherever text can go and numbers that are hard to draw.
Figure awkward_figure(const std::string& text) {
  const std::vector<double> values{1, not_a_number, 0, -2, infinity, 1e308};
  const Series series{text, {1, 2, 3, 4, 5, 6}, values, values, values};
  return {{LinePlot{text, {text}, {text}, {series}}, LinePlot{text, {text, true}, {text, true}, {series}},
           LinePlot{},
           IntervalPlot{text, {text}, {{text, 1, not_a_number, not_a_number, text}, {text, infinity}}, 0},
           IntervalPlot{}, HeatMap{text, 2, {not_a_number, -2, infinity, 1e308}}}};
}

TEST_CASE("a linear axis has round ticks with equally many decimals") {
  CHECK(tick_labels(Scale({}, std::vector{-0.23, 0.61}, 0), 5) == "−0.2 0.0 0.2 0.4 0.6");
  CHECK(tick_labels(Scale({.low = 0, .high = 60000}, {}, 0), 3) == "0 20000 40000 60000");
}

TEST_CASE("a log axis has ticks at decades, and between them if there is room") {
  CHECK(tick_labels(Scale({.log = true}, std::vector{0.0, 0.1, 10.0}, 0), 6) == "0.1 0.2 0.5 1 2 5 10");
  CHECK(tick_labels(Scale({.log = true}, std::vector{1e-12, 1.0}, 0), 3) == "10⁻¹² 10⁻⁹ 10⁻⁶ 10⁻³ 10⁰");
  CHECK(Scale({.log = true, .low = 1, .high = 100}, {}, 0).position(10) == doctest::Approx(0.5));
}

TEST_CASE("an axis has some length whatever the data") {
  for (const std::vector<double>& values :
       {std::vector<double>{}, {0}, {7, 7}, {not_a_number}, {1e-320, 0}, {1, 1 + 1e-15}}) {
    for (const Axis& axis : {Axis{}, Axis{.log = true}, Axis{.low = 20}, Axis{.high = -20}}) {
      const Scale scale(axis, values, 0.05);
      CHECK(scale.low() < scale.high());
      CHECK(scale.ticks(5).size() >= 2);
    }
  }
}

TEST_CASE("a value that is missing breaks a line in two") {
  const auto lines = [](double middle) {
    const LinePlot plot{.y = {.low = 0, .high = 3},
                        .series = {{.x = {1, 2, 3, 4, 5}, .y = {1, 2, middle, 1, 2}}}};
    return occurrences(Figure{{plot}}.svg(), "polyline");
  };
  CHECK(lines(not_a_number) == lines(1) + 1);
}

TEST_CASE("small multiples share one legend") {
  const LinePlot plot{.series = {{.name = "MAML", .x = {1, 2}, .y = {1, 2}}}};
  const std::string svg = Figure{{plot, plot}}.svg();
  CHECK_CONTAINS(svg, ">MAML<");
  CHECK(svg.find(">MAML<") == svg.rfind(">MAML<"));
}

TEST_CASE("a heat map of 500 rows stays under half a megabyte") {
  HeatMap map{.rows = 500};
  for (int i = 0; i < 500 * 500; ++i) map.values.push_back(std::sin(1.0 * i * i));
  CHECK(Figure{{map}}.svg().size() < 500'000);
}

TEST_CASE("a plot whose parts do not fit is refused") {
  CHECK_FAILS((Figure{{LinePlot{.series = {{"a", {1, 2}, {1}}}}}}.svg()), "\"a\" has 2 x, 1 y");
  CHECK_FAILS((Figure{{LinePlot{.x = {"step", true, 0}}}}.svg()), "\"step\" needs finite ends");
  CHECK_FAILS((Figure{{HeatMap{.rows = 2, .values = {1}}}}.svg()), "2 rows has 1 values");
  CHECK_FAILS((Figure{{HeatMap{.rows = 5000}}}.svg()), "from 1 to 2048");
}

TEST_CASE("long text is cut between characters") {
  CHECK(fitted("short", 10, 100) == "short");
  CHECK(fitted("ééééééééé", 10, 31) == "ééé…");
}

TEST_CASE("a browser shows users' text as text, and has no complaint about any plot") {
  const std::string text = "<b>R&D</b> \"x\"";
  Page page(text);
  page.heading(text);
  page.subheading(text);
  page.paragraph(text);
  page.table({{text, text}, {text, text}});
  page.figure(awkward_figure(text), text);
  const test::Scratch scratch;
  page.save(scratch / "page.html");

  const auto loaded = test::load_in_browser(scratch / "page.html");
  if (!loaded) return;
  CHECK(loaded->complaints == "");
  CHECK(loaded->count("td") == 2);
  CHECK(loaded->count("image") == 2);
  CHECK(loaded->dom.find("<b>R&D") == std::string::npos);
  CHECK_CONTAINS(loaded->dom, "<p>&lt;b&gt;R&amp;D&lt;/b&gt; \"x\"</p>");
  CHECK(loaded->dom.find("</b><") == std::string::npos);
}

TEST_CASE("a figure on its own is well-formed XML whatever its text") {
  const test::Scratch scratch;
  scratch.write("figure.svg", awkward_figure("a < b \x01 caf\xE9").svg());
  const auto loaded = test::load_in_browser(scratch / "figure.svg");
  if (!loaded) return;
  CHECK(loaded->count("parsererror") == 0);
  CHECK_CONTAINS(loaded->dom, "a &lt; b \uFFFD caf\uFFFD");
}

TEST_CASE("the browser's complaints reach a test") {
  const test::Scratch scratch;
  const auto loaded = test::load_in_browser(scratch.write("bad.html", "<svg><circle cx=\"nan\"/></svg>"));
  if (loaded) CHECK_CONTAINS(loaded->complaints, "attribute cx");
}

}  // namespace
}  // namespace tanml::apps::report
