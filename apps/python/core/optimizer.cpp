#include "tanml/kernels/optimizer.hpp"

#include "bindings.hpp"

namespace tanml::python {
namespace {

using kernels::Optimizer;

/// `settings` has each one's kind, by its number, and its bound.
Optimizer make_optimizer(const std::vector<std::tuple<int, double, double>>& settings, bool maximize,
                         bool confidence_bound, double kappa, std::uint64_t seed,
                         const std::vector<std::pair<ArrayIn<double>, ArrayIn<double>>>& experiments,
                         std::size_t threads) {
  using enum kernels::Acquisition;
  kernels::OptimizerOptions options{
      .bounds = {},
      .maximize = maximize,
      .acquisition = confidence_bound ? upper_confidence_bound : expected_improvement,
      .kappa = kappa,
      .seed = seed,
      .threads = threads};
  for (const auto& [kind, low, high] : settings) {
    options.kinds.push_back(static_cast<kernels::SettingKind>(kind));
    options.bounds.push_back({low, high});
  }
  for (const auto& [x, y] : experiments) options.experiments.push_back({tensor_of(x), values_of(y)});
  const nb::gil_scoped_release unlocked;
  return Optimizer(options);
}

std::vector<std::vector<double>> next_points(const Optimizer& optimizer, std::size_t count) {
  std::vector<std::vector<double>> points;
  for (kernels::Suggestion& suggestion : optimizer.ask_batch(count))
    points.push_back(std::move(suggestion.point));
  return points;
}

std::vector<double> experiment_weights(const Optimizer& optimizer) {
  std::vector<double> weights;
  for (const kernels::ExperimentReview& review : optimizer.review().experiments)
    weights.push_back(review.weight);
  return weights;
}

}  // namespace

void bind_optimizer(nb::module_& module) {
  using Point = std::vector<double>;
  const nb::call_guard<nb::gil_scoped_release> unlocked;
  // The package lets in one thread at a time.
  nb::class_<Optimizer>(module, "Optimizer")
      .def("ask", next_points, unlocked)
      .def("weights", experiment_weights, unlocked)
      .def(
          "outliers", [](const Optimizer& optimizer) { return optimizer.review().outliers; }, unlocked)
      .def(
          "best", [](const Optimizer& optimizer) { return optimizer.review().best; }, unlocked)
      .def("tell",
           [](Optimizer& optimizer, const Point& point, double value) { optimizer.tell(point, value); })
      .def("tell_pending", [](Optimizer& optimizer, const Point& point) { optimizer.tell_pending(point); });
  module.def("make_optimizer", make_optimizer);
}

}  // namespace tanml::python
