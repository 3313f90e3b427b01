#include "tanml/autodiff/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "tanml/autodiff/ops.hpp"
#include "tanml/autodiff/plan.hpp"
#include "tanml/autodiff/random.hpp"

namespace tanml::autodiff {
namespace {

/// Random weights turn any result into one number that still feels each of its elements.
Var project(const Var& x, const Tape& tape, std::uint64_t stream) {
  const Var rows = x.tasks().shared() ? x : stack_tasks(x);
  return sum(rows * tape.constant(Random(0, stream).uniform_tensor(rows.shape(), 0.5, 1.5)));
}

std::vector<Var> split(const Var& point, const std::vector<Tensor>& arguments) {
  std::vector<Var> parts;
  std::size_t begin = 0;
  for (const Tensor& argument : arguments) {
    parts.push_back(reshape(slice(point, 0, begin, begin + argument.size()), argument.shape()));
    begin += argument.size();
  }
  return parts;
}

/// The error of the gradient of a function from a vector to one number.
double gradient_error(const Function& f, Tensor point, const CheckOptions& options) {
  Store store(options.device, Precision::float64);
  store.set("point", point);
  const Var x = Tape().input("point", point.shape());
  store.compile({{"gradient", grad(f, x)}}).run();
  Plan value = store.compile({{"value", f(x)}});

  Tensor differences = point;
  for (std::size_t position = 0; position < point.size(); ++position) {
    const double centre = point[position];
    const auto value_at = [&](double shift) {
      point.values<double>()[position] = centre + shift;
      store.set("point", point);
      value.run();
      return store.get("value").item();
    };
    differences.values<double>()[position] =
        (value_at(options.step) - value_at(-options.step)) / (2 * options.step);
    point.values<double>()[position] = centre;
  }
  return relative_error(store.get("gradient"), differences, 1);
}

}  // namespace

double relative_error(const Tensor& actual, const Tensor& expected, double least_scale) {
  if (actual.shape() != expected.shape()) {
    throw Error(fmt::format("relative_error: shapes {} and {} differ", to_string(actual.shape()),
                            to_string(expected.shape())));
  }
  double difference = 0;
  double scale = least_scale;
  for (std::size_t position = 0; position < actual.size(); ++position) {
    const double got = actual[position];
    const double wanted = expected[position];
    if (std::isfinite(got) && std::isfinite(wanted)) {
      difference = std::max(difference, std::abs(got - wanted));
      scale = std::max(scale, std::abs(wanted));
    } else if (got != wanted && !(std::isnan(got) && std::isnan(wanted))) {
      return std::numeric_limits<double>::infinity();
    }
  }
  return difference == 0 ? 0 : difference / scale;
}

std::vector<double> check_derivatives(const MultiFunction& f, const std::vector<Tensor>& arguments,
                                      const CheckOptions& options) {
  if (!(options.step > 0)) {
    throw Error(fmt::format("check_derivatives: step is {}, but must be positive", options.step));
  }
  std::vector<double> values;
  for (const Tensor& argument : arguments) {
    for (std::size_t position = 0; position < argument.size(); ++position)
      values.push_back(argument[position]);
  }
  const Tensor point({values.size()}, values);

  // Each order is the gradient of a projection of the order before it.
  Function scalar = [&](const Var& x) { return project(f(split(x, arguments)), x.tape(), 0); };
  std::vector<double> errors;
  for (std::size_t order = 1; order <= options.order; ++order) {
    errors.push_back(gradient_error(scalar, point, options));
    scalar = [scalar, order](const Var& x) { return project(grad(scalar, x), x.tape(), order); };
  }
  return errors;
}

}  // namespace tanml::autodiff
