#include "tape/loops.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "tanml/autodiff/loops.hpp"

namespace tanml::autodiff {
namespace detail {
namespace {

/// What the body reads, or gives, that depends on none of its variables. It is computed once, outside.
std::set<NodeId> captures_of(const Graph& graph, const Loop& loop) {
  const std::vector<NodeId> body = graph.between(loop.variables, loop.results);
  std::set<NodeId> captures(loop.results.begin(), loop.results.end());
  for (const NodeId id : body) captures.insert(graph[id].inputs.begin(), graph[id].inputs.end());
  for (const NodeId id : body) captures.erase(id);
  for (const NodeId id : loop.variables) captures.erase(id);
  return captures;
}

LoopParts counted_loop(std::string_view operation, const Tape& tape, std::size_t steps) {
  if (steps == 0 || steps > std::size_t{1} << 24)
    throw Error(fmt::format("{}: got {} steps, but needs from 1 to the 2^24 that float32 can count",
                            operation, steps));
  return {.position = loop_variable(tape, {}, {}), .rows = steps, .steps = static_cast<double>(steps)};
}

/// Records `body`, a function from the carries to their next values, until each carry is per-task if its
/// next value is.
void record_carries(std::string_view operation, const TupleFunction& body, std::vector<Var> starts,
                    LoopParts& parts) {
  const Tape tape = parts.position.tape();
  for (bool settled = false; !settled;) {
    std::vector<Var> variables;
    variables.reserve(starts.size());
    for (const Var& start : starts) variables.push_back(loop_variable(tape, start.shape(), start.tasks()));
    const std::vector<Var> next = body(variables);
    if (next.size() != starts.size())
      throw Error(fmt::format("{}: the body got {} values to carry, but gave back {}", operation,
                              starts.size(), next.size()));
    settled = true;
    parts.carries.clear();
    for (std::size_t i = 0; i < starts.size(); ++i) {
      common_tape(operation, {variables[i], next[i]});
      if (next[i].shape() != starts[i].shape()) {
        throw Error(
            fmt::format("{}: value {} of those carried starts with shape {}, but the body gives it shape {}",
                        operation, i, to_string(starts[i].shape()), to_string(next[i].shape())));
      }
      starts[i] = lifted(starts[i], tape, next[i].tasks());
      parts.carries.push_back({variables[i], starts[i], lifted(next[i], tape, starts[i].tasks())});
      if (parts.carries.back().next.tasks() != starts[i].tasks())
        throw Error(
            fmt::format("{}: the body moves value {} of those carried to another task axis", operation, i));
      settled = settled && starts[i].tasks() == variables[i].tasks();
    }
  }
}

/// A lone step is written out, so that it fuses with what is around it.
Scanned only_step(const ScanBody& body, const LoopParts& parts) {
  const Tape tape = parts.position.tape();
  std::vector<Var> carry;
  std::vector<Var> inputs;
  for (const auto& own : parts.carries) carry.push_back(own.start);
  for (const auto& own : parts.inputs) inputs.push_back(at(own.rows, 0));
  if (inputs.empty()) inputs.push_back(lifted(0, tape));
  Scanned result = body(carry, inputs);
  for (std::size_t i = 0; i < carry.size(); ++i)
    result.carry[i] = lifted(result.carry[i], tape, carry[i].tasks());
  for (Var& output : result.outputs) output = stack({lifted(output, tape)});
  return result;
}

Scanned record_scan(const ScanBody& body, const std::vector<Var>& carry, const std::vector<Var>& inputs,
                    LoopParts parts) {
  const auto step = [&](const std::vector<Var>& variables) {
    Scanned result = body(variables, inputs);
    parts.outputs = std::move(result.outputs);
    return result.carry;
  };
  record_carries("scan", step, carry, parts);
  for (const Var& output : parts.outputs) common_tape("scan", {parts.position, output});
  if (parts.rows == 1) return only_step(body, parts);
  const RecordedLoop loop(parts);
  Scanned result;
  for (std::size_t i = 0; i < parts.carries.size(); ++i) result.carry.push_back(loop.carry(i));
  for (std::size_t i = 0; i < parts.outputs.size(); ++i) result.outputs.push_back(loop.output(i));
  return result;
}

}  // namespace

Var loop_variable(const Tape& tape, Shape shape, TaskAxis tasks) {
  const auto& graph = Access::graph(tape);
  return Access::var(graph,
                     graph->append({.op = Op::loop_variable, .shape = std::move(shape), .tasks = tasks}));
}

RecordedLoop::RecordedLoop(const LoopParts& parts) {
  const Tape tape = parts.position.tape();
  Loop loop{.carries = parts.carries.size() + 1,
            .rows = parts.rows,
            .backwards = parts.backwards,
            .quiet = parts.quiet};
  if (parts.proceed) loop.proceed = *parts.proceed + 1;
  std::vector<Var> inputs;
  const auto add_variable = [&](const Var& variable, const Var& input) {
    loop.variables.push_back(Access::id(variable));
    inputs.push_back(input);
  };
  const auto add_result = [&](const Var& value) { loop.results.push_back(Access::id(lifted(value, tape))); };

  add_variable(parts.position, parts.backwards ? parts.steps - 1 : 0);
  add_result(parts.position + (parts.backwards ? -1 : 1));
  for (const auto& [variable, start, next] : parts.carries) {
    add_variable(variable, start);
    add_result(next);
  }
  loop.results.insert(loop.results.end(), loop.variables.begin(), loop.variables.end());
  for (const auto& [variable, rows] : parts.inputs) add_variable(variable, rows);
  std::ranges::for_each(parts.outputs, add_result);

  inputs.push_back(lifted(parts.steps, tape));
  for (const NodeId id : captures_of(*Access::graph(tape), loop))
    inputs.push_back(Access::var(Access::graph(tape), id));
  node_ = record({.op = Op::loop, .payload = std::make_shared<const Payload>(std::move(loop))}, inputs);
}

Var RecordedLoop::carry(std::size_t index) const { return loop_result(node_, index + 1); }

Var RecordedLoop::output(std::size_t index) const {
  return loop_result(node_, 2 * loop_of(node_of(node_)).carries + index);
}

Var loop_result(const Var& loop, std::size_t index) {
  const Loop& body = loop_of(node_of(loop));
  const Node& value = (*Access::graph(loop))[body.results[index]];
  const Shape shape = index < body.carries ? value.shape : prefixed({body.rows}, value.shape);
  return record({.op = Op::loop_result, .shape = shape, .tasks = value.tasks, .argument = index}, {loop});
}

}  // namespace detail

Scanned scan(const ScanBody& body, const std::vector<Var>& carry, const std::vector<Var>& inputs) {
  if (inputs.empty()) throw Error("scan: needs inputs, or else a number of steps");
  std::vector<Var> all = carry;
  all.insert(all.end(), inputs.begin(), inputs.end());
  for (const Var& input : inputs) {
    if (input.shape().empty()) throw Error("scan: an input needs a row for each step, but one has shape ()");
    if (input.shape()[0] != inputs[0].shape()[0]) {
      throw Error(fmt::format("scan: the inputs need the same number of rows, but have shapes {} and {}",
                              to_string(inputs[0].shape()), to_string(input.shape())));
    }
  }
  const Tape tape = detail::common_tape("scan", all);
  detail::LoopParts parts = detail::counted_loop("scan", tape, inputs[0].shape()[0]);
  std::vector<Var> rows;
  for (const Var& input : inputs) {
    rows.push_back(detail::loop_variable(tape, detail::prefixed({}, input.shape(), 1), input.tasks()));
    parts.inputs.push_back({rows.back(), input});
  }
  return detail::record_scan(body, carry, rows, std::move(parts));
}

Scanned scan(const ScanBody& body, const std::vector<Var>& carry, std::size_t steps) {
  const detail::LoopParts parts = detail::counted_loop("scan", detail::common_tape("scan", carry), steps);
  return detail::record_scan(body, carry, {parts.position}, parts);
}

Iterated while_loop(const MultiFunction& condition, const TupleFunction& body, const std::vector<Var>& state,
                    std::size_t max_steps) {
  using namespace detail;
  const Tape tape = common_tape("while_loop", state);
  LoopParts parts = counted_loop("while_loop", tape, max_steps);
  const auto holds = [&](const std::vector<Var>& values) {
    const Var truth = condition(values);
    if (truth.size() != 1)
      throw Error(fmt::format("while_loop: the condition must be one number, but has shape {}",
                              to_string(truth.shape())));
    return 1 - equal(reshape(truth, {}), 0);
  };
  const auto any = [](const Var& truth) { return truth.tasks().shared() ? truth : sum_tasks(truth); };

  // After the state come the steps taken, whether the task goes on, and whether any does.
  const std::size_t size = state.size();
  const auto step = [&](const std::vector<Var>& carry) {
    const std::vector<Var> before(carry.begin(), carry.begin() + static_cast<std::ptrdiff_t>(size));
    const Var& going = carry[size + 1];
    std::vector<Var> next = body(before);
    if (next.size() != size)
      throw Error(
          fmt::format("while_loop: the body got {} values to carry, but gave back {}", size, next.size()));
    // A value of another shape stays as it is, for record_carries to refuse.
    for (std::size_t i = 0; i < size && !going.tasks().shared(); ++i) {
      if (next[i].shape() == before[i].shape()) next[i] = select(going, next[i], before[i]);
    }
    const Var goes_on = going * holds(next);
    next.insert(next.end(), {carry[size] + going, goes_on, any(goes_on)});
    return next;
  };
  std::vector<Var> starts = state;
  const Var starts_going = holds(state);
  starts.insert(starts.end(), {0, starts_going, any(starts_going)});
  record_carries("while_loop", step, starts, parts);
  parts.proceed = size + 2;

  const RecordedLoop loop(parts);
  Iterated result{.steps = stop_gradient(loop.carry(size)), .finished = equal(loop.carry(size + 1), 0)};
  for (std::size_t i = 0; i < size; ++i) result.state.push_back(loop.carry(i));
  return result;
}

}  // namespace tanml::autodiff
