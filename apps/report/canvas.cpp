#include "report/canvas.hpp"

#include <fmt/format.h>

#include <array>
#include <cstdint>

#include "report/text.hpp"

namespace tanml::apps::report {
namespace {

std::string coordinates(std::span<const Point> points) {
  std::string text;
  for (const Point& point : points)
    text += fmt::format("{}{:.1f},{:.1f}", text.empty() ? "" : " ", point.x, point.y);
  return text;
}

std::string placement(const Box& box) {
  return fmt::format(R"(x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}")", box.left, box.top,
                     box.width(), box.height());
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t start = 0; start < bytes.size(); start += 3) {
    const std::string_view group = bytes.substr(start, 3);
    std::uint32_t bits = 0;
    for (std::size_t i = 0; i < 3; ++i)
      bits = bits << 8 | (i < group.size() ? static_cast<std::uint8_t>(group[i]) : 0);
    for (std::size_t i = 0; i < 4; ++i) text += i <= group.size() ? digits[bits >> (18 - 6 * i) & 63] : '=';
  }
  return text;
}

}  // namespace

void Canvas::line(Point from, Point to, const Pen& pen) { polyline(std::array{from, to}, pen); }

void Canvas::polyline(std::span<const Point> points, const Pen& pen) {
  add(fmt::format(R"(<polyline points="{}" fill="none" stroke="{}" stroke-width="{}"{}/>)",
                  coordinates(points), pen.colour, pen.width,
                  pen.dashed ? R"( stroke-dasharray="5 4")" : ""));
}

void Canvas::shade(std::span<const Point> outline, std::string_view colour) {
  add(fmt::format(R"(<polygon points="{}" fill="{}" fill-opacity="0.15"/>)", coordinates(outline), colour));
}

void Canvas::dot(Point centre, double radius, std::string_view colour) {
  add(fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" fill="{}" stroke="#fff" stroke-width="0.7"/>)",
                  centre.x, centre.y, radius, colour));
}

void Canvas::text(Point at, std::string_view text, const Lettering& lettering) {
  if (text.empty()) return;
  const std::string shown = fitted(text, lettering.size, lettering.room);
  const char* const anchor =
      std::array{"start", "middle", "end"}.at(static_cast<std::size_t>(lettering.anchor));
  elements_ += fmt::format(
      R"svg(<text transform="translate({:.1f} {:.1f}){}" dy="0.35em" font-size="{}" fill="{}" text-anchor="{}"{}>)svg"
      "{}{}</text>\n",
      at.x, at.y, lettering.upright ? " rotate(-90)" : "", lettering.size, lettering.colour, anchor,
      lettering.bold ? R"( font-weight="600")" : "", escaped(shown),
      shown == text ? "" : "<title>" + escaped(text) + "</title>");
}

void Canvas::image(const Box& box, std::string_view png, bool smooth) {
  add(fmt::format(R"(<image {} preserveAspectRatio="none"{} href="data:image/png;base64,{}"/>)",
                  placement(box), smooth ? "" : R"( style="image-rendering:pixelated")", base64(png)));
}

void Canvas::add_clipped(const Canvas& other, const Box& box) {
  elements_ += fmt::format(R"(<svg {} viewBox="{:.1f} {:.1f} {:.1f} {:.1f}">)"
                           "\n{}</svg>\n",
                           placement(box), box.left, box.top, box.width(), box.height(), other.elements_);
}

std::string Canvas::svg(double width, double height, std::string_view description) const {
  // The white ground keeps the figure legible on a dark page.
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" viewBox="0 0 {0:.0f} {1:.0f}" )"
      R"(role="img" aria-label="{2}" stroke-linejoin="round" )"
      R"(font-family="system-ui, -apple-system, 'Segoe UI', Helvetica, Arial, sans-serif">)"
      "\n"
      R"(<rect width="100%" height="100%" fill="#fff"/>)"
      "\n{3}</svg>\n",
      width, height, escaped(description), elements_);
}

}  // namespace tanml::apps::report
