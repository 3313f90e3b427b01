#include <fmt/format.h>
#include <fmt/ranges.h>

#include <chrono>
#include <unordered_map>
#include <utility>

#include "plan/computation.hpp"
#include "reference/evaluate_node.hpp"

namespace tanml::autodiff {
namespace detail {
namespace {

class TensorArray final : public Array {
 public:
  explicit TensorArray(const ArrayType& type)
      : Array(type), values_(Tensor::full(type.full_shape(), 0, type.precision)) {}

  void write(const Tensor& values) override { values_ = values; }
  Tensor read() const override { return values_; }

 private:
  Tensor values_;
};

class Interpreter final : public Executable {
 public:
  Interpreter(Computation computation, Precision precision)
      : computation_(std::move(computation)), precision_(precision) {}

  void run(std::size_t replays) override {
    for (std::size_t replay = 0; replay < replays; ++replay) run_once();
  }

  std::string profile(std::size_t replays) override {
    const auto start = std::chrono::steady_clock::now();
    run(replays);
    const std::chrono::duration<double, std::micro> elapsed = std::chrono::steady_clock::now() - start;
    return fmt::format("{}{:.1f} us a replay\n", listing(), elapsed.count() / static_cast<double>(replays));
  }

  std::string listing() const override {
    std::string text;
    for (const NodeId id : computation_.nodes) {
      const Node& node = (*computation_.graph)[id];
      text += fmt::format("{} = {}({}{}) {}\n", id, name_of(node.op), node.name, fmt::join(node.inputs, ", "),
                          to_string(node.shape));
    }
    return text;
  }

  PlanSummary summary() const override { return {.stages = 1, .instructions = computation_.nodes.size()}; }

 private:
  void run_once() const {
    const Graph& graph = *computation_.graph;
    std::unordered_map<NodeId, Tensor> values;
    for (const auto& [id, array] : computation_.inputs) values[id] = array->read();
    for (const NodeId id : computation_.nodes) {
      if (graph[id].op == Op::input) continue;
      std::vector<const Tensor*> inputs;
      for (const NodeId input : graph[id].inputs) inputs.push_back(&values.at(input));
      values[id] = evaluate_node(graph, id, inputs, precision_);
    }
    for (const auto& [id, array] : computation_.outputs) array->write(values.at(id));
  }

  Computation computation_;
  Precision precision_;
};

class ReferenceBackend final : public Backend {
 public:
  std::string description() const override { return "reference interpreter"; }

  std::shared_ptr<Array> allocate(const ArrayType& type) const override {
    return std::make_shared<TensorArray>(type);
  }

  std::unique_ptr<Executable> compile(const Computation& computation, Precision precision) const override {
    return std::make_unique<Interpreter>(computation, precision);
  }
};

}  // namespace
}  // namespace detail

Device reference_device() { return Device(std::make_shared<detail::ReferenceBackend>()); }

}  // namespace tanml::autodiff
