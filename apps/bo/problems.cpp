#include "problems.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "tanml/autodiff/random.hpp"

namespace tanml::apps::bo {
namespace {

using autodiff::Random;
using std::abs;
using std::cos;
using std::exp;
using std::sin;
using std::sqrt;
using std::numbers::pi;

double square(double x) { return x * x; }

double ackley(double x, double y) {
  return 20 + std::numbers::e - 20 * exp(-0.2 * sqrt((x * x + y * y) / 2)) -
         exp((cos(2 * pi * x) + cos(2 * pi * y)) / 2);
}
double rastrigin(double x, double y) { return 20 + x * x + y * y - 10 * (cos(2 * pi * x) + cos(2 * pi * y)); }
double styblinski_tang(double x, double y) {
  return (square(x * x) + square(y * y) - 16 * (x * x + y * y) + 5 * (x + y)) / 2;
}
double himmelblau(double x, double y) { return square(x * x + y - 11) + square(x + y * y - 7); }
double holder_table(double x, double y) {
  return -abs(sin(x) * cos(y) * exp(abs(1 - sqrt(x * x + y * y) / pi)));
}
double eggholder(double x, double y) {
  return -(y + 47) * sin(sqrt(abs(x / 2 + y + 47))) - x * sin(sqrt(abs(x - y - 47)));
}
double levi(double x, double y) {
  return square(sin(3 * pi * x)) + square(x - 1) * (1 + square(sin(3 * pi * y))) +
         square(y - 1) * (1 + square(sin(2 * pi * y)));
}
double easom(double x, double y) { return -cos(x) * cos(y) * exp(-square(x - pi) - square(y - pi)); }
/// A slope, whose lower corner draws a search away from a narrow well.
double well(double x, double y) {
  return 1 + x + y - 2.5 * exp(-(square(x - 0.12) + square(y + 0.15)) / 0.0128);
}

using Surface = std::function<double(const Point&)>;

/// Follows ever finer 5 × 5 grids down from a point.
double descend(const Surface& surface, Point best, double spacing, double half_width) {
  double least = surface(best);
  for (int round = 0; round < 40; ++round) {
    spacing *= 0.6;
    const Point centre = best;
    for (int i = -2; i <= 2; ++i) {
      for (int j = -2; j <= 2; ++j) {
        const Point point{std::clamp(centre[0] + i * spacing, -half_width, half_width),
                          std::clamp(centre[1] + j * spacing, -half_width, half_width)};
        const double value = surface(point);
        if (value < least) std::tie(least, best) = std::pair(value, point);
      }
    }
  }
  return least;
}

/// A shift can move the known optimum out of the domain, or a better one into it, so it is searched for.
double least_value(const Surface& surface, double half_width) {
  constexpr int reach = 100;
  constexpr std::size_t descents = 16;
  const double spacing = half_width / reach;
  std::vector<std::pair<double, Point>> grid;
  for (int i = -reach; i <= reach; ++i) {
    for (int j = -reach; j <= reach; ++j) {
      const Point point{i * spacing, j * spacing};
      grid.emplace_back(surface(point), point);
    }
  }
  std::partial_sort(grid.begin(), grid.begin() + descents, grid.end());
  double least = grid.front().first;
  for (std::size_t i = 0; i < descents; ++i)
    least = std::min(least, descend(surface, grid[i].second, spacing, half_width));
  return least;
}

/// A sum of random waves. It is smooth enough to be learned, and so to mislead.
Surface random_surface(Random& random, double half_width) {
  std::array<std::array<double, 3>, 16> waves{};
  for (auto& wave : waves)
    wave = {3 * random.normal() / half_width, 3 * random.normal() / half_width, random.uniform(0, 2 * pi)};
  return [waves](const Point& point) {
    double sum = 0;
    for (const auto& [along_x, along_y, phase] : waves)
      sum += cos(along_x * point[0] + along_y * point[1] + phase);
    return sum;
  };
}

}  // namespace

std::span<const TestFunction> test_functions() {
  static constexpr std::array<TestFunction, 9> functions{{
      {"ackley", "Ackley", ackley, 5},
      {"rastrigin", "Rastrigin", rastrigin, 5.12},
      {"styblinski-tang", "Styblinski-Tang", styblinski_tang, 5},
      {"himmelblau", "Himmelblau", himmelblau, 5},
      {"holder-table", "Hölder table", holder_table, 10},
      {"eggholder", "Eggholder", eggholder, 512},
      {"levi", "Levi N.13", levi, 10, true},
      {"easom", "Easom", easom, 100, true},
      {"well", "Slope with a well", well, 0.5},
  }};
  return functions;
}

Problem::Problem(const TestFunction& test_function, Scenario scenario, std::uint64_t seed,
                 std::size_t auxiliary_points)
    : function(test_function) {
  // The optimiser's streams of the same seed count up from 0.
  Random random(seed, ~std::uint64_t{0});
  const double half_width = function.half_width;
  const auto draw = [&](double reach) {
    return Point{random.uniform(-reach, reach), random.uniform(-reach, reach)};
  };
  for (Point& start : starts) start = draw(half_width);
  if (scenario != Scenario::standard) shift = draw(half_width / 4);

  const Surface shifted = [this](const Point& point) {
    return function.formula(point[0] - shift[0], point[1] - shift[1]);
  };
  const Surface flipped = [&](const Point& point) { return -shifted(point); };
  least = least_value(shifted, half_width);
  most = -least_value(flipped, half_width);

  const Surface related = scenario == Scenario::irrelevant ? random_surface(random, half_width) : flipped;
  std::vector<double> x;
  for (std::size_t i = 0; i < auxiliary_points; ++i) {
    const Point point = draw(half_width);
    x.insert(x.end(), point.begin(), point.end());
    auxiliary.y.push_back(related(point));
  }
  auxiliary.x = kernels::Tensor({auxiliary_points, 2}, std::move(x));
}

double Problem::operator()(std::span<const double> point) const {
  return (function.formula(point[0] - shift[0], point[1] - shift[1]) - least) / (most - least);
}

}  // namespace tanml::apps::bo
