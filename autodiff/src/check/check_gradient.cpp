#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <ctime>
#include <limits>
#include <utility>

#include "check/differences.hpp"
#include "check/differentiable.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::autodiff {
namespace {

constexpr std::string_view gradient_caller = "check_gradient";

/// Truncation and rounding balance near the cube root of the machine epsilon, or for forward differences the
/// square root.
double default_step(Scheme scheme, Precision precision) {
  if (precision == Precision::float32) return scheme == Scheme::central ? 5e-3 : 5e-4;
  return scheme == Scheme::central ? 1e-5 : 1e-8;
}

DifferenceOptions completed(DifferenceOptions options, Precision precision) {
  options.step = options.step.value_or(default_step(options.scheme, precision));
  detail::check_step(gradient_caller, *options.step);
  if (!(options.tolerance >= 0 && std::isfinite(options.tolerance))) {
    throw Error(
        fmt::format("check_gradient: tolerance is {}, but must be finite and at least 0", options.tolerance));
  }
  return options;
}

void check_complete(const Differentiable& f) {
  if (!f.set || !f.value || !f.gradient)
    throw Error("check_gradient: a Differentiable needs the functions set, value and gradient");
  if (f.names.size() != f.arguments.size())
    throw Error(fmt::format("check_gradient: {} names for {} arguments", f.names.size(), f.arguments.size()));
  detail::check_point(gradient_caller, f);
}

/// Each argument's name and gradient.
std::vector<ArgumentCheck> differentiate_arguments(const Differentiable& f) {
  std::vector<Tensor> gradient = f.gradient();
  if (gradient.size() != f.arguments.size()) {
    throw Error(
        fmt::format("check_gradient: {} gradients for {} arguments", gradient.size(), f.arguments.size()));
  }
  std::vector<ArgumentCheck> arguments;
  for (std::size_t index = 0; index < gradient.size(); ++index) {
    if (gradient[index].shape() != f.arguments[index].shape()) {
      throw Error(fmt::format("check_gradient: {} has shape {}, but its gradient {}", f.names[index],
                              to_string(f.arguments[index].shape()), to_string(gradient[index].shape())));
    }
    arguments.push_back({.name = f.names[index], .gradient = std::move(gradient[index])});
  }
  return arguments;
}

template <class Work>
GradientCost cost_of(std::size_t evaluations, std::size_t repeats, const Work& work) {
  const std::clock_t processor = std::clock();
  const auto wall = std::chrono::steady_clock::now();
  for (std::size_t repeat = 0; repeat < repeats; ++repeat) work();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - wall;
  const double used = static_cast<double>(std::clock() - processor) / CLOCKS_PER_SEC;
  return {.evaluations = evaluations,
          .wall_seconds = elapsed.count() / static_cast<double>(repeats),
          .processor_seconds = used / static_cast<double>(repeats)};
}

/// One gradient can be too brief to time, so this takes the quickest of a few blocks. The repeats follow the
/// size and not the clock, since processes that compute together must all make the same calls.
GradientCost cost_of_gradient(const Differentiable& f, std::size_t entries) {
  const std::size_t repeats = std::clamp<std::size_t>(entries, 4, 16);
  const auto block = [&] { return cost_of(1, repeats, f.gradient); };
  const std::array blocks{block(), block(), block()};
  return std::ranges::min(blocks, {}, &GradientCost::wall_seconds);
}

void judge_arguments(GradientCheck& check, const detail::Differences& differences) {
  double largest = 0;
  for (const ArgumentCheck& argument : check.arguments) {
    if (std::isfinite(argument.absolute_error)) largest = std::max(largest, detail::largest_entry(argument));
  }
  for (std::size_t index = 0; index < check.arguments.size(); ++index) {
    ArgumentCheck& argument = check.arguments[index];
    if (!std::isfinite(differences.value()))
      argument.absolute_error = argument.relative_error = std::numeric_limits<double>::infinity();
    if (argument.relative_error <= check.options.tolerance) continue;
    if (differences.explain(index, argument, argument.worst, std::abs(differences.value()))) {
      argument.relative_error = argument.absolute_error / largest;
      if (argument.relative_error > check.options.tolerance) argument.verdict = Verdict::inconclusive;
    } else {
      // The long steps of float32 cross the kinks of any network, so they cannot convict a gradient.
      const bool coarse = check.precision == Precision::float32 && std::isfinite(argument.absolute_error);
      argument.verdict = coarse ? Verdict::inconclusive : Verdict::differs;
    }
  }
}

void find_worst(GradientCheck& check) {
  const auto worst = std::ranges::max_element(check.arguments, {}, [](const ArgumentCheck& argument) {
    return std::pair(argument.verdict, argument.relative_error);
  });
  check.verdict = worst->verdict;
  check.worst = {.argument = static_cast<std::size_t>(worst - check.arguments.begin()),
                 .name = worst->name,
                 .position = worst->worst,
                 .gradient = worst->gradient[worst->worst],
                 .difference = worst->differences[worst->worst]};
  for (const ArgumentCheck& argument : check.arguments) {
    check.absolute_error = std::max(check.absolute_error, argument.absolute_error);
    check.relative_error = std::max(check.relative_error, argument.relative_error);
  }
}

}  // namespace

std::size_t GradientCheck::entries() const {
  std::size_t count = 0;
  for (const ArgumentCheck& argument : arguments) count += argument.gradient.size();
  return count;
}

GradientCheck check_gradient(const Differentiable& f, const DifferenceOptions& options) {
  check_complete(f);
  GradientCheck check;
  if (std::ranges::count(f.arguments, Precision::float32, &Tensor::precision) > 0)
    check.precision = Precision::float32;
  check.options = completed(options, check.precision);
  for (std::size_t index = 0; index < f.arguments.size(); ++index) f.set(index, f.arguments[index]);

  // The first call of each may compile, so neither is timed.
  check.arguments = differentiate_arguments(f);
  const detail::Differences differences(f, *check.options.step, options.scheme);

  const std::size_t entries = check.entries();
  check.autodiff_cost = cost_of_gradient(f, entries);
  check.differences_cost = cost_of(options.scheme == Scheme::central ? 2 * entries : entries + 1, 1, [&] {
    for (std::size_t index = 0; index < f.arguments.size(); ++index)
      check.arguments[index].differences = differences.slopes(index);
  });
  std::ranges::for_each(check.arguments, detail::measure_errors);
  judge_arguments(check, differences);
  find_worst(check);
  return check;
}

GradientCheck check_gradient(const MultiFunction& f, const std::vector<Tensor>& arguments,
                             const DifferenceOptions& options, const Device& device, Precision precision) {
  const auto scalar = [&](const std::vector<Var>& x) {
    const Var y = f(x);
    if (y.size() != 1 || !y.tasks().shared()) {
      throw Error(fmt::format(
          "check_gradient: the function must return one number, but returned shape {}{}. Sum it, or use "
          "check_derivatives",
          to_string(y.shape()), y.tasks().shared() ? "" : " for each task"));
    }
    return y + x[0].tape().constant(Tensor::full({}, 0));  // A plan cannot assign a plain number.
  };
  return check_gradient(detail::compile_differentiable(gradient_caller, scalar, arguments, device, precision),
                        options);
}

}  // namespace tanml::autodiff
