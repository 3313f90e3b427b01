#include "tanml/kernels/optimizer.hpp"

#include "bindings.hpp"

namespace tanml::python {
namespace {

using kernels::Optimizer;

Optimizer make_optimizer(const std::vector<std::pair<double, double>>& bounds, bool maximize,
                         bool confidence_bound, double kappa, std::uint64_t seed,
                         const std::optional<std::pair<ArrayIn<double>, ArrayIn<double>>>& auxiliary) {
  using enum kernels::Acquisition;
  kernels::OptimizerOptions options{
      .bounds = {},
      .maximize = maximize,
      .acquisition = confidence_bound ? upper_confidence_bound : expected_improvement,
      .kappa = kappa,
      .seed = seed};
  for (const auto& [low, high] : bounds) options.bounds.push_back({low, high});
  if (auxiliary) options.auxiliary = {tensor_of(auxiliary->first), values_of(auxiliary->second)};
  const nb::gil_scoped_release unlocked;
  return Optimizer(options);
}

}  // namespace

void bind_optimizer(nb::module_& module) {
  // The package lets in one thread at a time.
  nb::class_<Optimizer>(module, "Optimizer")
      .def(
          "ask", [](const Optimizer& optimizer) { return optimizer.ask().point; },
          nb::call_guard<nb::gil_scoped_release>())
      .def("tell", [](Optimizer& optimizer, const std::vector<double>& point, double value) {
        optimizer.tell(point, value);
      });
  module.def("make_optimizer", make_optimizer);
}

}  // namespace tanml::python
