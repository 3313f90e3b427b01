#include "reference/origins.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "tanml/autodiff/backend/program.hpp"

namespace tanml::autodiff::detail {
namespace {

/// NaN, or infinity.
struct Fault {
  const char* name;
  int category;
  std::string Origins::*origin;

  bool is(double number) const { return std::fpclassify(number) == category; }

  std::optional<std::size_t> first_in(const Tensor& value) const {
    return with_scalar(value.precision(), [&]<class T>(T) -> std::optional<std::size_t> {
      const auto numbers = value.values<T>();
      const auto found = std::ranges::find_if(numbers, [&](T number) { return is(number); });
      if (found == numbers.end()) return std::nullopt;
      return found - numbers.begin();
    });
  }
};

constexpr Fault nan_fault{"NaN", FP_NAN, &Origins::nan};
constexpr Fault infinity_fault{"infinity", FP_INFINITE, &Origins::infinity};

/// The operands of one element of an elementwise operation.
std::vector<double> operands_at(const Graph& graph, const Node& node,
                                const std::vector<const Traced*>& inputs, std::size_t position) {
  const std::size_t size = element_count(node.shape);
  std::vector<double> operands;
  for (const Traced* input : inputs) {
    const Node& source = graph[node.inputs[operands.size()]];
    const std::size_t first = source.tasks.shared() ? 0 : position / size * element_count(source.shape);
    operands.push_back(input->value[first + locate(position % size, node.shape,
                                                   stretched(row_major(source.shape), node.shape))]);
  }
  return operands;
}

std::string origin_of(const Fault& fault, const Graph& graph, const Node& node,
                      const std::vector<const Traced*>& inputs, const Tensor& result) {
  const auto position = fault.first_in(result);
  if (!position) return "";
  if (node.op == Op::constant) return Origins::given("a constant").*fault.origin;
  const std::vector<double> operands =
      is_elementwise(node.op) ? operands_at(graph, node, inputs, *position) : std::vector<double>{};
  const auto inherited = [&](const Fault& kind) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (node.op == Op::select && i != (operands[0] == 0 ? 2U : 1U)) continue;
      const std::string& origin = inputs[i]->origins.*kind.origin;
      if (!origin.empty() && (operands.empty() || kind.is(operands[i]))) return origin;
    }
    return std::string();
  };
  if (std::string origin = inherited(fault); !origin.empty()) return origin;
  const std::string call = operands.empty()
                               ? std::string(name_of(node.op))
                               : fmt::format("{}({:g})", name_of(node.op), fmt::join(operands, ", "));
  const std::string cause = inherited(infinity_fault);
  return fmt::format("{} gave {} in a value of shape {}{}{}", call, fault.name, to_string(node.shape),
                     cause.empty() ? "" : ", after ", cause);
}

}  // namespace

Origins Origins::given(const std::string& what) {
  return {.nan = what + " held NaN", .infinity = what + " held infinity"};
}

Origins Origins::present_in(const Tensor& value) const {
  return {.nan = nan_fault.first_in(value) ? nan : "",
          .infinity = infinity_fault.first_in(value) ? infinity : ""};
}

Origins trace_origins(const Graph& graph, NodeId id, const std::vector<const Traced*>& inputs,
                      const Tensor& result) {
  return {.nan = origin_of(nan_fault, graph, graph[id], inputs, result),
          .infinity = origin_of(infinity_fault, graph, graph[id], inputs, result)};
}

}  // namespace tanml::autodiff::detail
