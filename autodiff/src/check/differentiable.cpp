#include "check/differentiable.hpp"

#include <fmt/format.h>

#include <cmath>
#include <memory>
#include <string>

#include "tanml/autodiff/plan.hpp"

namespace tanml::autodiff::detail {
namespace {

std::string gradient_array(const std::string& argument) { return "gradient of " + argument; }

/// An operation can only say that tapes differ. Here the cause is known, since all arguments are on one.
ValueAndGrad record_uncaptured(std::string_view caller, const MultiFunction& f,
                               const std::vector<Var>& inputs) try {
  return value_and_grad(f, inputs);
} catch (const Error& error) {
  const std::string_view message = error.what();
  if (message.find("different tapes") == std::string_view::npos &&
      message.find("another tape") == std::string_view::npos) {
    throw;
  }
  throw Error(fmt::format(
      "{}: the function captures a Var or a task axis from another tape. Pass the numbers as an argument, or "
      "capture a Tensor and call arguments[0].tape().constant(tensor) inside the function ({})",
      caller, message));
}

}  // namespace

void check_point(std::string_view caller, const Differentiable& f) {
  if (f.arguments.empty()) throw Error(fmt::format("{}: there is no argument to differentiate by", caller));
  for (std::size_t index = 0; index < f.arguments.size(); ++index) {
    const Tensor& argument = f.arguments[index];
    if (argument.size() == 0) throw Error(fmt::format("{}: {} has no elements", caller, f.names[index]));
    for (std::size_t position = 0; position < argument.size(); ++position) {
      if (std::isnan(argument[position]))
        throw Error(fmt::format("{}: {} holds NaN at position {}", caller, f.names[index], position));
    }
  }
}

Differentiable compile_differentiable(std::string_view caller, const MultiFunction& f,
                                      const std::vector<Tensor>& arguments, const Device& device,
                                      Precision precision) {
  Differentiable compiled;
  for (const Tensor& argument : arguments) {
    compiled.names.push_back(fmt::format("argument {}", compiled.names.size()));
    compiled.arguments.push_back(argument.to(precision));
  }
  check_point(caller, compiled);
  const std::vector<std::string>& names = compiled.names;

  const auto store = std::make_shared<Store>(device, precision);
  const Tape tape;
  std::vector<Var> inputs;
  for (std::size_t index = 0; index < names.size(); ++index) {
    store->set(names[index], arguments[index]);
    inputs.push_back(tape.input(names[index], arguments[index].shape()));
  }
  const ValueAndGrad recorded = record_uncaptured(caller, f, inputs);
  std::vector<Assignment> gradients;
  gradients.reserve(names.size());
  for (std::size_t index = 0; index < names.size(); ++index)
    gradients.push_back({gradient_array(names[index]), recorded.gradients[index]});

  compiled.set = [store, names](std::size_t index, const Tensor& value) { store->set(names[index], value); };
  compiled.value = [store, plan = std::make_shared<Plan>(store->compile({{"value", recorded.value}}))] {
    plan->run();
    return store->get("value").item();
  };
  compiled.gradient = [store, names, plan = std::make_shared<Plan>(store->compile(gradients))] {
    plan->run();
    std::vector<Tensor> gradient;
    gradient.reserve(names.size());
    for (const std::string& name : names) gradient.push_back(store->get(gradient_array(name)));
    return gradient;
  };
  return compiled;
}

}  // namespace tanml::autodiff::detail
