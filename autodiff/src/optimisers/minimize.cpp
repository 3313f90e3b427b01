// NLopt's L-BFGS takes a first step as long as the gradient, has tolerances of its own that assume a scale,
// and gives up when a line search fails. So it is run in rounds, each from the best point so far with the
// function rescaled, and whether that point is a minimum is judged here.
#include <fmt/format.h>
#include <nlopt.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <limits>
#include <memory>
#include <numeric>
#include <span>
#include <utility>

#include "tanml/autodiff/optimisers.hpp"

namespace tanml::autodiff {
namespace {

std::vector<double> joined(std::span<const Tensor> tensors) {
  std::vector<double> numbers;
  for (const Tensor& tensor : tensors) {
    const Tensor wide = tensor.to(Precision::float64);
    numbers.insert(numbers.end(), wide.values<double>().begin(), wide.values<double>().end());
  }
  return numbers;
}

/// Undoes `joined`.
std::vector<Tensor> split_like(const std::vector<Tensor>& tensors, std::span<const double> numbers) {
  std::vector<Tensor> parts;
  for (const Tensor& tensor : tensors) {
    const auto own = numbers.first(tensor.size());
    parts.emplace_back(tensor.shape(), std::vector(own.begin(), own.end()));
    numbers = numbers.subspan(own.size());
  }
  return parts;
}

/// Gives the value, and then each gradient.
TupleFunction with_gradients(const MultiFunction& f) {
  return [f](const std::vector<Var>& arguments) {
    auto [value, results] = value_and_grad(f, arguments);
    results.insert(results.begin(), value);
    return results;
  };
}

double largest_magnitude(std::span<const double> numbers) {
  return std::abs(std::ranges::max(numbers, {}, [](double x) { return std::abs(x); }));
}

struct Trial {
  std::vector<double> point;
  double value = 0;
  std::vector<double> gradient;

  bool finite() const {
    return std::isfinite(value) &&
           std::ranges::all_of(gradient, [](double slope) { return std::isfinite(slope); });
  }

  double steepest() const { return largest_magnitude(gradient); }

  /// Dennis and Schnabel's measure: the most that the value changes with one argument, both in proportion.
  /// An argument counts as at least `least_size`.
  double relative_gradient(double least_size) const {
    double most = 0;
    for (std::size_t i = 0; i < point.size(); ++i)
      most = std::max(most, std::abs(gradient[i]) * std::max(std::abs(point[i]), least_size));
    return most / std::max(std::abs(value), 1.0);
  }
};

class Search {
 public:
  Search(const MultiFunction& f, std::vector<Tensor> start, MinimizeOptions options)
      : options_(std::move(options)),
        start_(std::move(start)),
        function_(with_gradients(f), {.device = options_.device, .precision = options_.precision}),
        best_(try_point(joined(start_))) {
    if (best_.finite()) return;
    const Tape tape;
    std::vector<Var> arguments;
    for (const Tensor& argument : start_) arguments.push_back(tape.constant(argument));
    const auto nan = Store(options_.device, options_.precision).find_nan(with_gradients(f)(arguments));
    throw Error(fmt::format("minimize: the {} is {} at the start{}",
                            std::isfinite(best_.value) ? "gradient" : "value",
                            nan ? "not finite" : "infinite", nan ? ": " + *nan : ""));
  }

  Minimum run() {
    const double steepest_at_start = best_.steepest();
    // A round that gains nothing has already tried steps this much shorter than its first.
    constexpr double shortening = 1e-4;
    // Beside a huge argument, a step of 1 would be rounded away.
    double first_step = std::max(1.0, std::sqrt(epsilon()) * largest_magnitude(best_.point));
    while (first_step > epsilon() && !over()) {
      const double before = best_.value;
      run_round(first_step);
      if (best_.value == before) first_step *= shortening;
    }
    const auto result = [&](bool converged, std::string_view why) {
      return Minimum{
          .arguments = split_like(start_, best_.point),
          .value = best_.value,
          .evaluations = evaluations_,
          .converged = converged,
          .reason = fmt::format("{}; the gradient's largest entry is {:.2g}", why, best_.steepest())};
    };
    if (best_.steepest() <= options_.gradient_tolerance) return result(true, "reached gradient_tolerance");
    if (over()) return result(false, "reached max_evaluations");
    // An argument near 0 may be small by nature, or stuck there. It is the former if the gradient has all but
    // gone.
    const double small = std::cbrt(epsilon());
    const double least_size = best_.steepest() <= small * steepest_at_start ? 0 : 1;
    if (best_.relative_gradient(least_size) <= small && slope_turns_within(small * small))
      return result(true, "rounding hides any further fall");
    return result(
        false,
        "no step lowers the value, as at a kink, at the edge of the domain, or with a wrong derivative");
  }

 private:
  double epsilon() const {
    return options_.precision == Precision::float32 ? std::numeric_limits<float>::epsilon()
                                                    : std::numeric_limits<double>::epsilon();
  }

  bool over() const {
    return best_.steepest() <= options_.gradient_tolerance || evaluations_ >= options_.max_evaluations;
  }

  /// Whether the gradient turns before it can lower the value by this share. A large constant term makes any
  /// gradient look small, but does not turn it.
  bool slope_turns_within(double share) {
    const std::vector<double>& slope = best_.gradient;
    const auto along = [&](const std::vector<double>& other) {
      return std::inner_product(slope.begin(), slope.end(), other.begin(), 0.0);
    };
    const double step = share * std::max(std::abs(best_.value), 1.0) / along(slope);
    std::vector<double> point = best_.point;
    for (std::size_t i = 0; i < point.size(); ++i) point[i] -= step * slope[i];
    const Trial there = try_point(point);
    return !there.finite() || along(there.gradient) <= 0;
  }

  Trial try_point(std::span<const double> point) {
    const std::vector<Tensor> results = function_(split_like(start_, point));
    ++evaluations_;
    return {.point = {point.begin(), point.end()},
            .value = results[0].item(),
            .gradient = joined(std::span(results).subspan(1))};
  }

  /// No argument moves further than `first_step` in the first trial.
  void run_round(double first_step) {
    constexpr unsigned history =
        10;  // NLopt's default keeps up to 10 MB of steps, and visits them all at each.
    const std::unique_ptr<nlopt_opt_s, decltype(&nlopt_destroy)> search(
        nlopt_create(NLOPT_LD_LBFGS, static_cast<unsigned>(best_.point.size())), nlopt_destroy);
    if (!search)
      throw OutOfMemory(fmt::format("minimize: no room to search over {} numbers", best_.point.size()));
    round_ = {.search = search.get(), .value = best_.value, .unit = best_.steepest() / first_step};
    nlopt_set_min_objective(search.get(), objective, this);
    nlopt_set_vector_storage(search.get(), history);
    std::vector<double> point = best_.point;
    double value = 0;
    const nlopt_result status = nlopt_optimize(search.get(), point.data(), &value);
    if (round_.failure) std::rethrow_exception(round_.failure);
    if (status == NLOPT_OUT_OF_MEMORY || status == NLOPT_INVALID_ARGS) {
      throw Error(fmt::format("minimize: NLopt's L-BFGS failed with {}", nlopt_result_to_string(status)));
    }
  }

  /// The rescaled function, which is 0 where the round began. Where it is not finite it looks flat and a
  /// little higher, so that the line search steps back.
  double rescaled(std::span<const double> point, std::span<double> gradient) {
    std::ranges::fill(gradient, 0);
    // NLopt finishes its line search after it is told to stop.
    if (over()) return 0;
    const Trial trial = std::ranges::equal(point, best_.point) ? best_ : try_point(point);
    if (!trial.finite()) return 1;
    if (std::pair(trial.value, trial.steepest()) < std::pair(best_.value, best_.steepest())) best_ = trial;
    for (std::size_t i = 0; i < gradient.size(); ++i) gradient[i] = trial.gradient[i] / round_.unit;
    return (trial.value - round_.value) / round_.unit;
  }

  /// NLopt is C, so no exception may pass through it.
  static double objective(unsigned size, const double* point, double* gradient, void* data) {
    Search& self = *static_cast<Search*>(data);
    double value = 0;
    try {
      if (!self.round_.failure)
        value = self.rescaled({point, size}, {gradient, gradient != nullptr ? size : 0});
    } catch (...) {
      self.round_.failure = std::current_exception();
    }
    if (self.round_.failure || self.over()) nlopt_force_stop(self.round_.search);
    return value;
  }

  struct Round {
    nlopt_opt search = nullptr;
    double value = 0;  ///< At its start.
    double unit = 1;   ///< What NLopt sees as a change of 1 in the value.
    std::exception_ptr failure{};
  };

  MinimizeOptions options_;
  std::vector<Tensor> start_;
  CompiledFunction function_;
  std::size_t evaluations_ = 0;
  Trial best_;
  Round round_;
};

}  // namespace

Minimum minimize(const MultiFunction& f, const std::vector<Tensor>& start, const MinimizeOptions& options) {
  if (start.empty()) throw Error("minimize: there are no arguments to search over");
  if (!(options.gradient_tolerance >= 0)) {
    throw Error(fmt::format("minimize: gradient_tolerance is {}, but must be at least 0",
                            options.gradient_tolerance));
  }
  if (options.max_evaluations == 0) throw Error("minimize: max_evaluations is 0, but must be at least 1");
  return Search(f, start, options).run();
}

}  // namespace tanml::autodiff
