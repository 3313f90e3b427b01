#pragma once

#include <span>
#include <string>
#include <string_view>

namespace tanml::apps::report {

/// In pixels, from the top left.
struct Point {
  double x = 0;
  double y = 0;
};

struct Box {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;

  double width() const { return right - left; }
  double height() const { return bottom - top; }
  Point centre() const { return {(left + right) / 2, (top + bottom) / 2}; }
  /// `share` goes from 0 at the left or the bottom to 1.
  double x_at(double share) const { return left + share * width(); }
  double y_at(double share) const { return bottom - share * height(); }
};

inline constexpr std::string_view ink = "#1f2933";
inline constexpr std::string_view faint_ink = "#52606d";

struct Pen {
  std::string_view colour = ink;
  double width = 1;
  bool dashed = false;
};

enum class Anchor { start, middle, end };

struct Lettering {
  double size = 12;
  std::string_view colour = ink;
  Anchor anchor = Anchor::middle;
  /// Longer text is cut short, and shown whole under the pointer.
  double room = 1000;
  bool bold = false;
  /// Reads from the bottom up.
  bool upright = false;
};

/// Collects SVG elements. It uses no ids, which would clash between the figures of a page.
class Canvas {
 public:
  void line(Point from, Point to, const Pen& pen);
  void polyline(std::span<const Point> points, const Pen& pen);
  /// A translucent polygon.
  void shade(std::span<const Point> outline, std::string_view colour);
  void dot(Point centre, double radius, std::string_view colour);
  /// `at` is halfway up the letters.
  void text(Point at, std::string_view text, const Lettering& lettering);
  /// Stretches a PNG file over the box.
  void image(const Box& box, std::string_view png, bool smooth);
  /// Adds what lies within the box of another canvas.
  void add_clipped(const Canvas& other, const Box& box);

  /// The <svg> element. `description` is for those who cannot see it.
  std::string svg(double width, double height, std::string_view description) const;

 private:
  void add(const std::string& element) { elements_ += element + '\n'; }

  std::string elements_;
};

}  // namespace tanml::apps::report
