#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ostream>

#include "tanml/autodiff/check.hpp"

namespace tanml::autodiff {
namespace {

std::string_view verdict_word(Verdict verdict) {
  if (verdict == Verdict::agrees) return "agrees";
  return verdict == Verdict::differs ? "differs" : "inconclusive";
}

std::string error_table(const GradientCheck& check) {
  std::size_t width = 0;
  for (const ArgumentCheck& argument : check.arguments) width = std::max(width, argument.name.size());
  std::string text = fmt::format("{:{}}  entries  absolute error  relative error\n", "", width);
  for (const ArgumentCheck& argument : check.arguments) {
    text +=
        fmt::format("{:{}}  {:7}  {:14.1e}  {:14.1e}  {}\n", argument.name, width, argument.gradient.size(),
                    argument.absolute_error, argument.relative_error, verdict_word(argument.verdict));
  }
  return text;
}

std::string worst_entry_line(const GradientCheck& check) {
  const GradientEntry& worst = check.worst;
  Shape index = check.arguments.at(worst.argument).gradient.shape();
  std::size_t rest = worst.position;
  for (std::size_t axis = index.size(); axis-- > 0;) {
    const std::size_t length = index[axis];
    index[axis] = rest % length;
    rest /= length;
  }
  return fmt::format("Worst entry: {}{}, {:.12g} by autodiff and {:.12g} by differences\n", worst.name,
                     index.empty() ? "" : fmt::format(" at [{}]", fmt::join(index, ", ")), worst.gradient,
                     worst.difference);
}

std::string cost_table(const GradientCheck& check) {
  const auto row = [](std::string_view method, const GradientCost& cost) {
    return fmt::format("{:11}  {:11}  {:10.4f}  {:12.4f}\n", method, cost.evaluations,
                       cost.wall_seconds * 1e3, cost.processor_seconds * 1e3);
  };
  return fmt::format("{:11}  evaluations     wall ms  processor ms\n", "") +
         row("autodiff", check.autodiff_cost) + row("differences", check.differences_cost);
}

std::string verdict_sentence(const GradientCheck& check) {
  if (check.verdict == Verdict::agrees)
    return fmt::format("The gradient agrees to within {}.", check.options.tolerance);
  if (std::isinf(check.relative_error))
    return "The check fails: the function or its gradient is not finite here, or within a step of here.";
  if (check.verdict == Verdict::differs)
    return "The gradient differs: it is wrong, or the function is not smooth within a step of here.";
  if (check.precision == Precision::float32)
    return "Inconclusive: differences in float32 are too coarse to judge a gradient. Use Precision::float64.";
  return "Inconclusive: the differences' own error is as large as the gap. Try another point or step.";
}

}  // namespace

std::string to_string(const GradientCheck& check) {
  return fmt::format("Autodiff against {} differences, with a step of {} in {}\n\n{}\n{}\n{}\n{}\n",
                     check.options.scheme == Scheme::central ? "central" : "forward",
                     check.options.step.value_or(0),
                     check.precision == Precision::float32 ? "float32" : "float64", error_table(check),
                     worst_entry_line(check), cost_table(check), verdict_sentence(check));
}

std::ostream& operator<<(std::ostream& stream, const GradientCheck& check) {
  return stream << to_string(check);
}

}  // namespace tanml::autodiff
