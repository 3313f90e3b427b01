#include "support/agreement.hpp"

#include <doctest/doctest.h>

#include <ostream>
#include <string>

#include "tanml/autodiff/check.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tanml/autodiff/plan.hpp"
#include "tanml/autodiff/random.hpp"

namespace tanml::test {
namespace {

using namespace autodiff;

Var weighted_sum(const Var& x) {
  const Var rows = x.tasks().shared() ? x : stack_tasks(x);
  return sum(rows * x.tape().constant(Random(3).uniform_tensor(rows.shape(), 0.5, 1.5)));
}

std::string argument_name(const apps::OpCase& example, std::size_t index) {
  return example.name + ": argument " + std::to_string(index);
}

void record_results(const apps::OpCase& example, const Tape& tape, std::vector<Assignment>& results) {
  std::vector<Var> arguments;
  for (const Tensor& argument : example.arguments) {
    arguments.push_back(tape.input(argument_name(example, arguments.size()), argument.shape()));
  }
  const auto value = [&](const std::vector<Var>& x) {
    return weighted_sum(
        results.emplace_back(Assignment{example.name + ": value", example.function(x)}).value);
  };
  const auto slope = [&](const std::vector<Var>& x) {
    Var total = 0;
    for (const Var& gradient : value_and_grad(value, x).gradients) {
      results.push_back({example.name + ": first derivative " + std::to_string(results.size()), gradient});
      total = total + weighted_sum(gradient);
    }
    return total;
  };
  for (const Var& gradient : value_and_grad(slope, arguments).gradients) {
    results.push_back({example.name + ": second derivative " + std::to_string(results.size()), gradient});
  }
}

Store run(std::span<const apps::OpCase> examples, const std::vector<Assignment>& results,
          const Device& device, Precision precision) {
  Store store(device, precision);
  for (const apps::OpCase& example : examples) {
    for (std::size_t index = 0; index < example.arguments.size(); ++index)
      store.set(argument_name(example, index), example.arguments[index]);
  }
  store.compile(results).run();
  return store;
}

}  // namespace

std::vector<apps::OpCase> op_cases_in_all_forms() {
  constexpr std::size_t tasks = 19;  // A full tile and a partial one.
  std::vector<apps::OpCase> cases;
  for (const apps::OpCase& example : apps::op_cases()) {
    cases.push_back(example);
    for (unsigned which = 1; !example.crosses_tasks && which < 1U << example.arguments.size(); ++which) {
      cases.push_back(apps::for_tasks(example, tasks, which));
      cases.back().name += ", per-task arguments " + std::to_string(which);
    }
  }
  return cases;
}

void check_agreement(const apps::OpCase& example, const std::vector<Device>& devices, Precision precision) {
  check_agreement({&example, 1}, devices, precision);
}

void check_agreement(std::span<const apps::OpCase> examples, const std::vector<Device>& devices,
                     Precision precision, Bits bits) {
  const double tolerance = precision == Precision::float64 ? 1e-11 : 2e-4;
  const Tape tape;
  std::vector<Assignment> results;
  for (const apps::OpCase& example : examples) record_results(example, tape, results);
  const Store expected = run(examples, results, reference_device(), precision);
  std::vector<Store> stores;
  for (const Device& device : devices) {
    const Store& actual = stores.emplace_back(run(examples, results, device, precision));
    for (const Assignment& result : results) {
      INFO(result.name, " on ", device.description());
      CHECK(relative_error(actual.get(result.name), expected.get(result.name), 1) <= tolerance);
      if (bits == Bits::same) CHECK((actual.get(result.name) == stores.front().get(result.name)));
    }
  }
}

}  // namespace tanml::test
