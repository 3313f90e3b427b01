#include <fmt/format.h>

#include "tanml/autodiff/ops.hpp"
#include "tape/graph.hpp"

namespace tanml::autodiff {

using detail::Op;
using detail::prefixed;
using detail::record;

namespace {

void require_per_task(std::string_view operation, const Var& x) {
  if (x.tasks().shared())
    throw Error(fmt::format("{}: needs a per-task value, but got a shared one", operation));
}

void require_shared(std::string_view operation, const Var& x, TaskAxis tasks) {
  if (!x.tasks().shared())
    throw Error(fmt::format("{}: needs a shared value, but got a per-task one", operation));
  if (tasks.shared()) throw Error(fmt::format("{}: needs an axis from Tape::task_axis", operation));
}

}  // namespace

Var per_task(const Var& shared, TaskAxis tasks) {
  require_shared("per_task", shared, tasks);
  return record({.op = Op::per_task, .shape = shared.shape(), .tasks = tasks}, {shared});
}

Var sum_tasks(const Var& x) {
  require_per_task("sum_tasks", x);
  return record({.op = Op::sum_tasks, .shape = x.shape()}, {x});
}

Var stack_tasks(const Var& x) {
  require_per_task("stack_tasks", x);
  return record({.op = Op::stack_tasks, .shape = prefixed({x.tasks().size()}, x.shape())}, {x});
}

Var unstack_tasks(const Var& rows, TaskAxis tasks) {
  require_shared("unstack_tasks", rows, tasks);
  const Shape shape = rows.shape();
  if (shape.empty() || shape[0] != tasks.size()) {
    throw Error(fmt::format("unstack_tasks: shape {} does not have a row for each of {} tasks",
                            to_string(shape), tasks.size()));
  }
  return record({.op = Op::unstack_tasks, .shape = prefixed({}, shape, 1), .tasks = tasks}, {rows});
}

Var map_pairs(const PairFunction& f, const std::vector<Var>& task, const std::vector<Var>& references) {
  if (task.empty() || references.empty()) throw Error("map_pairs: needs a value for each side of the pair");
  require_per_task("map_pairs", task.front());
  const TaskAxis tasks = task.front().tasks();
  const std::size_t count = references.front().shape().empty() ? 1 : references.front().shape().front();

  // The pairs are a task axis of their own, so `f` is recorded once.
  const TaskAxis pairs = task.front().tape().task_axis(tasks.size() * count);
  const auto spread = [&](const Var& x, const Shape& lead, const Shape& shape) {
    const Var grid = broadcast(reshape(x, prefixed(lead, shape)), prefixed({tasks.size(), count}, shape));
    return unstack_tasks(reshape(grid, prefixed({pairs.size()}, shape)), pairs);
  };
  std::vector<Var> left;
  for (const Var& x : task) {
    if (x.tasks() != tasks) throw Error("map_pairs: the task's values must all be on one task axis");
    left.push_back(spread(stack_tasks(x), {tasks.size(), 1}, x.shape()));
  }
  std::vector<Var> right;
  for (const Var& rows : references) {
    require_shared("map_pairs", rows, tasks);
    if (rows.shape().empty() || rows.shape().front() != count) {
      throw Error(fmt::format("map_pairs: shape {} does not have {} rows", to_string(rows.shape()), count));
    }
    right.push_back(spread(rows, {1, count}, prefixed({}, rows.shape(), 1)));
  }
  Var result = f(left, right);
  if (result.tasks().shared()) result = per_task(result, pairs);
  if (result.tasks() != pairs) throw Error("map_pairs: the function's result is not a value of the pair");
  return unstack_tasks(reshape(stack_tasks(result), prefixed({tasks.size(), count}, result.shape())), tasks);
}

}  // namespace tanml::autodiff
