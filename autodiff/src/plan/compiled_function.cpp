#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <list>
#include <utility>

#include "tanml/autodiff/backend/backend.hpp"
#include "tanml/autodiff/plan.hpp"
#include "tape/graph.hpp"

namespace tanml::autodiff {
namespace {

std::string argument_name(std::size_t index) { return "argument " + std::to_string(index); }
std::string result_name(std::size_t index) { return "result " + std::to_string(index); }

bool holds_nan(const Tensor& value) {
  return backend::with_scalar(value.precision(), [&]<class T>(T) {
    return std::ranges::any_of(value.values<T>(), [](T number) { return std::isnan(number); });
  });
}

}  // namespace

struct CompiledFunction::State {
  struct Entry {
    std::vector<Shape> shapes;
    Store store;
    Plan plan;
    std::size_t results;
    std::vector<Var> recorded;  ///< Kept only to look for a NaN.
  };

  Entry compile(const std::vector<Tensor>& arguments) const {
    if (arguments.empty()) throw Error("a compiled function needs an argument; for a constant, use evaluate");
    const Tape tape;
    Store store(options.device, options.precision);
    std::vector<Shape> shapes;
    std::vector<Var> inputs;
    for (const Tensor& argument : arguments) {
      store.set(argument_name(inputs.size()), argument);
      shapes.push_back(argument.shape());
      inputs.push_back(tape.input(argument_name(inputs.size()), argument.shape()));
    }
    std::vector<Var> results;
    std::vector<Assignment> assignments;
    for (const Var& result : f(inputs)) {
      results.push_back(detail::lifted(result, tape));
      assignments.push_back({result_name(assignments.size()), results.back()});
    }
    Plan plan = store.compile(assignments);
    return {std::move(shapes), std::move(store), std::move(plan), results.size(),
            options.refuse_nan ? results : std::vector<Var>{}};
  }

  /// The entry for these arguments, with them in its store.
  Entry& load(const std::vector<Tensor>& arguments) {
    constexpr std::size_t most_plans = 16;
    const auto found = std::ranges::find_if(entries, [&](const Entry& entry) {
      return std::ranges::equal(entry.shapes, arguments, {}, {}, &Tensor::shape);
    });
    if (found == entries.end()) {
      entries.push_front(compile(arguments));
      if (entries.size() > most_plans) entries.pop_back();
    } else {
      entries.splice(entries.begin(), entries, found);
      for (std::size_t i = 0; i < arguments.size(); ++i) found->store.set(argument_name(i), arguments[i]);
    }
    return entries.front();
  }

  TupleFunction f;
  CompileOptions options;
  std::list<Entry> entries{};  ///< The latest first.
};

CompiledFunction::CompiledFunction(TupleFunction f, CompileOptions options)
    : state_(std::make_unique<State>(State{std::move(f), std::move(options)})) {}

CompiledFunction::CompiledFunction(MultiFunction f, CompileOptions options)
    : CompiledFunction(
          TupleFunction([f = std::move(f)](const std::vector<Var>& x) { return std::vector{f(x)}; }),
          std::move(options)) {}

CompiledFunction::CompiledFunction(CompiledFunction&& other) noexcept = default;
CompiledFunction& CompiledFunction::operator=(CompiledFunction&& other) noexcept = default;
CompiledFunction::~CompiledFunction() = default;

std::vector<Tensor> CompiledFunction::operator()(const std::vector<Tensor>& arguments) {
  State::Entry& entry = state_->load(arguments);
  entry.plan.start();
  std::vector<Tensor> results;
  results.reserve(entry.results);
  for (std::size_t i = 0; i < entry.results; ++i) results.push_back(entry.store.get(result_name(i)));
  for (std::size_t i = 0; i < entry.recorded.size(); ++i) {
    if (!holds_nan(results[i])) continue;
    throw Error(fmt::format("result {} holds NaN: {}", i,
                            entry.store.find_nan({entry.recorded[i]})
                                .value_or("the interpreter, which rounds differently, finds none")));
  }
  return results;
}

Plan& CompiledFunction::plan(const std::vector<Tensor>& arguments) { return state_->load(arguments).plan; }

}  // namespace tanml::autodiff
