#include "check/differences.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "tanml/autodiff/random.hpp"

namespace tanml::autodiff::detail {
namespace {

constexpr double unbounded = std::numeric_limits<double>::infinity();

struct Sample {
  double x;
  double y;
};

/// Evaluates a function with one element of an argument moved.
class Perturber {
 public:
  Perturber(const Differentiable& f, std::size_t argument)
      : f_(&f), argument_(argument), moved_(f.arguments[argument]) {}

  /// The sample has the element as it was rounded, so that a quotient divides by the step really taken.
  Sample at(std::size_t position, double shift) {
    const double centre = moved_[position];
    write(position, centre + shift);
    const double x = moved_[position];
    f_->set(argument_, moved_);
    write(position, centre);
    return {.x = x, .y = f_->value()};
  }

 private:
  void write(std::size_t position, double x) {
    if (moved_.precision() == Precision::float32) {
      moved_.values<float>()[position] = static_cast<float>(x);
    } else {
      moved_.values<double>()[position] = x;
    }
  }

  const Differentiable* f_;
  std::size_t argument_;
  Tensor moved_;
};

/// Gives `work` a Perturber, and then puts the argument back. A destructor could not report a failure to.
template <class Work>
void perturbing(const Differentiable& f, std::size_t argument, const Work& work) {
  try {
    Perturber perturber(f, argument);
    work(perturber);
  } catch (...) {
    f.set(argument, f.arguments[argument]);
    throw;
  }
  f.set(argument, f.arguments[argument]);
}

/// The step for one element, which is 0 if rounding loses it.
double step_beside(const Tensor& argument, std::size_t position, double step) {
  // A fixed step would drown in the rounding of a large element.
  constexpr double large = 1000;
  const double size = std::abs(argument[position]);
  const double moved = size + step * std::max(1.0, size / large);
  // What survives rounding away from 0 is exact on both sides, so that curvature cancels even at a minimum.
  return (argument.precision() == Precision::float32 ? static_cast<float>(moved) : moved) - size;
}

double slope_at(Perturber& perturber, std::size_t position, double step, Scheme scheme, Sample centre) {
  const Sample above = perturber.at(position, step);
  const Sample below = scheme == Scheme::central ? perturber.at(position, -step) : centre;
  return (above.y - below.y) / (above.x - below.x);
}

/// Samples about a step apart, on the side of the element that the step's sign gives.
std::vector<Sample> samples_beside(Perturber& perturber, std::size_t position, double step) {
  // Enough to meet rounding that shows in only one sample of five.
  constexpr int count = 32;
  // At even spacing, rounding errors can fall on a straight line.
  Random jitter(0);
  std::vector<Sample> samples;
  for (int place = 1; place <= count; ++place)
    samples.push_back(perturber.at(position, step * (place + jitter.uniform(0, 0.5))));
  return samples;
}

/// The error of a scheme is hⁿ⁻¹ f⁽ⁿ⁾ / n!, with n = 3 if it is central and 2 if not, plus the function's
/// rounding over h. The divided differences of order n feel both, each at about its true size.
/// Infinite if the samples cannot tell.
double scheme_error(std::vector<Sample> samples, double step, Scheme scheme, double slope, double epsilon) {
  const auto [low, high] = std::ranges::minmax(samples, {}, &Sample::y);
  // Flat samples show nothing of the rounding. Where terms have cancelled, as in 1 − tanh 15, it is often
  // 1's.
  if (high.y == low.y) return epsilon / step;
  // A function that turns back within a few steps looks like noise, but it is the step that is too long.
  constexpr double least_straight_steps = 4;
  if (high.y - low.y < least_straight_steps * step * std::abs(slope)) return unbounded;

  const std::size_t order = scheme == Scheme::central ? 3 : 2;
  for (std::size_t width = 1; width <= order; ++width) {
    for (std::size_t i = 0; i + width < samples.size(); ++i)
      samples[i].y = (samples[i + 1].y - samples[i].y) / ((samples[i + width].x - samples[i].x) / step);
  }
  double error = 0;
  for (std::size_t i = 0; i + order < samples.size(); ++i) {
    if (!std::isfinite(samples[i].y)) return unbounded;
    error = std::max(error, std::abs(samples[i].y) / step);
  }
  return error;
}

}  // namespace

double machine_epsilon(Precision precision) {
  return precision == Precision::float32 ? std::numeric_limits<float>::epsilon()
                                         : std::numeric_limits<double>::epsilon();
}

void check_step(std::string_view caller, double step) {
  if (!(step > 0 && std::isfinite(step)))
    throw Error(fmt::format("{}: step is {}, but must be positive and finite", caller, step));
}

Differences::Differences(const Differentiable& f, double step, Scheme scheme)
    : f_(&f), step_(step), scheme_(scheme), value_(f.value()) {}

Tensor Differences::slopes(std::size_t argument) const {
  const Tensor& centre = f_->arguments[argument];
  std::vector<double> slopes(centre.size());
  perturbing(*f_, argument, [&](Perturber& perturber) {
    for (std::size_t position = 0; position < slopes.size(); ++position) {
      const double x = centre[position];
      if (std::isinf(x)) continue;  // No step moves it, so its slope is 0.
      const double step = step_beside(centre, position, step_);
      if (step == 0) {
        throw Error(fmt::format("a step of {} is lost in rounding beside {}, in {}: take a longer one", step_,
                                x, f_->names[argument]));
      }
      slopes[position] = slope_at(perturber, position, step, scheme_, {x, value_});
    }
  });
  return {centre.shape(), std::move(slopes)};
}

bool Differences::explain(std::size_t argument, const ArgumentCheck& check, std::size_t position,
                          double magnitude) const {
  // The estimates are of a typical error, and the entry may be the worst of many.
  constexpr double margin = 10;
  const Tensor& centre = f_->arguments[argument];
  const double gradient = check.gradient[position];
  const double gap = std::abs(gradient - check.differences[position]);
  if (!std::isfinite(gap + centre[position])) return false;
  const double epsilon = machine_epsilon(centre.precision());
  if (gap <= margin * epsilon * magnitude / step_beside(centre, position, step_)) return true;

  // A wrong gradient could hide in the truncation of one step, but not in that of a far shorter one too.
  constexpr double shortening = 32;
  bool explained = true;
  perturbing(*f_, argument, [&](Perturber& perturber) {
    for (const double nominal : {step_, step_ / shortening}) {
      const double step = step_beside(centre, position, nominal);
      if (step == 0 || !explained) return;
      const double own_gap =
          std::abs(gradient - slope_at(perturber, position, step, scheme_, {centre[position], value_}));
      // Rounding and curvature show on both sides. A kink or a jump, which excuses nothing, lies on one at
      // most.
      const auto error_on = [&](double side) {
        return scheme_error(samples_beside(perturber, position, side), step, scheme_, gradient, epsilon);
      };
      const double error = std::min(error_on(-step), error_on(step));
      explained = error < unbounded && own_gap <= margin * error;
    }
  });
  return explained;
}

double largest_entry(const ArgumentCheck& check) {
  double largest = 0;
  for (std::size_t position = 0; position < check.gradient.size(); ++position)
    largest = std::max({largest, std::abs(check.gradient[position]), std::abs(check.differences[position])});
  return largest;
}

void measure_errors(ArgumentCheck& check) {
  // A value that is NaN makes every difference NaN, but the gradient may still show which entry is to blame.
  for (check.worst = 0; check.worst < check.gradient.size(); ++check.worst) {
    if (std::isfinite(check.gradient[check.worst])) continue;
    check.absolute_error = check.relative_error = unbounded;
    return;
  }
  check.worst = 0;
  for (std::size_t position = 0; position < check.gradient.size(); ++position) {
    const double gap = std::abs(check.gradient[position] - check.differences[position]);
    if (gap <= check.absolute_error) continue;
    check.worst = position;
    if (!std::isfinite(gap)) {
      check.absolute_error = check.relative_error = unbounded;
      return;
    }
    check.absolute_error = gap;
  }
  if (check.absolute_error > 0) check.relative_error = check.absolute_error / largest_entry(check);
}

}  // namespace tanml::autodiff::detail
