#include "reference/interpreter.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <unordered_map>
#include <utility>

#include "reference/evaluate_node.hpp"
#include "tanml/autodiff/backend/scalar.hpp"
#include "tape/computation.hpp"

namespace tanml::autodiff {
namespace detail {
namespace {

class TensorArray final : public Array {
 public:
  explicit TensorArray(const ArrayType& type)
      : Array(type), held(Tensor::full(type.full_shape(), 0, type.precision)) {}

  void write(const Tensor& values) override { held = values; }
  Tensor read() const override { return held; }

  Tensor held;
  /// Unless a plan or a store says otherwise, only a host function can have written it.
  Origins origins = Origins::given("a host function's result");
};

TensorArray& own(Array& array) { return static_cast<TensorArray&>(array); }

/// Calls visit(place in the array, place in the row) for each element of the binding's row.
template <class Visit>
void for_each_in_row(const Binding& binding, Visit visit) {
  const ArrayType& type = binding.array->type();
  const std::size_t row = to_word(own(*binding.row).held.item());
  const std::size_t width = element_count(type.shape) / type.shape[0];
  for (std::size_t task = 0; task < std::max<std::size_t>(type.tasks, 1); ++task) {
    for (std::size_t i = 0; i < width; ++i) visit((task * type.shape[0] + row) * width + i, task * width + i);
  }
}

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
    std::vector<NodeId> all = computation_.nodes;
    for (const Binding& input : computation_.inputs) all.push_back(input.node);
    std::ranges::sort(all);
    std::string text;
    for (const NodeId id : all) {
      const Node& node = (*computation_.graph)[id];
      text += fmt::format("{} = {}({}{}) {}\n", id, name_of(node.op), node.name, fmt::join(node.inputs, ", "),
                          to_string(node.shape));
    }
    return text;
  }

  PlanSummary summary() const override {
    return {.stages = 1, .instructions = computation_.inputs.size() + computation_.nodes.size()};
  }

 private:
  void run_once() const {
    const Graph& graph = *computation_.graph;
    std::unordered_map<NodeId, Traced> values;
    for (const Binding& input : computation_.inputs) values[input.node] = read(input);
    for (const NodeId id : computation_.nodes) {
      std::vector<const Traced*> inputs;
      std::vector<const Tensor*> tensors;
      for (const NodeId input : computed_from(graph[id])) {
        inputs.push_back(&values.at(input));
        tensors.push_back(&inputs.back()->value);
      }
      Tensor value = evaluate_node(graph, id, tensors, precision_);
      Origins origins = trace_origins(graph, id, inputs, value);
      values[id] = {std::move(value), std::move(origins)};
    }
    // A row's number may be among the other outputs.
    for (const Binding& output : computation_.outputs) {
      if (output.row) put(output, values.at(output.node));
    }
    for (const Binding& output : computation_.outputs) {
      if (output.row) continue;
      own(*output.array).held = values.at(output.node).value;
      own(*output.array).origins = values.at(output.node).origins;
    }
  }

  Traced read(const Binding& input) const {
    const Node& node = (*computation_.graph)[input.node];
    const TensorArray& array = own(*input.array);
    const Origins origins = node.op == Op::host_call
                                ? Origins::given(fmt::format("the result of \"{}\"", node.name))
                                : array.origins;
    if (!input.row) return {array.held, origins.present_in(array.held)};
    Tensor row =
        Tensor::full(ArrayType{.shape = node.shape, .tasks = node.tasks.size()}.full_shape(), 0, precision_);
    with_scalar(precision_, [&]<class T>(T) {
      for_each_in_row(input, [&](std::size_t from, std::size_t to) {
        row.values<T>()[to] = array.held.values<T>()[from];
      });
    });
    return {row, origins.present_in(row)};
  }

  void put(const Binding& output, const Traced& row) const {
    TensorArray& array = own(*output.array);
    // An earlier row's origins come first, unless they are left from a run that has been overwritten.
    if (!row.origins.nan.empty() || !row.origins.infinity.empty()) {
      array.origins = array.origins.present_in(array.held);
      if (array.origins.nan.empty()) array.origins.nan = row.origins.nan;
      if (array.origins.infinity.empty()) array.origins.infinity = row.origins.infinity;
    }
    with_scalar(precision_, [&]<class T>(T) {
      for_each_in_row(output, [&](std::size_t to, std::size_t from) {
        array.held.values<T>()[to] = row.value.values<T>()[from];
      });
    });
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

Origins& origins_of(Array& array) { return own(array).origins; }

}  // namespace detail

Device reference_device() { return Device(std::make_shared<detail::ReferenceBackend>()); }

}  // namespace tanml::autodiff
