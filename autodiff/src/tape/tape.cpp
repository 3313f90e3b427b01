#include "tanml/autodiff/tape.hpp"

#include <fmt/format.h>

#include <utility>

#include "tape/graph.hpp"

namespace tanml::autodiff {

using detail::Access;
using detail::Op;

Shape Var::shape() const { return graph_ ? (*graph_)[id_].shape : Shape{}; }

TaskAxis Var::tasks() const { return graph_ ? (*graph_)[id_].tasks : TaskAxis{}; }

Tape Var::tape() const {
  if (!graph_) throw Error(fmt::format("the plain number {} is on no tape: use Tape::constant", number_));
  return Access::tape(graph_);
}

Tape::Tape() : graph_(std::make_shared<detail::Graph>()) {}

TaskAxis Tape::task_axis(std::size_t tasks) const {
  if (tasks == 0) throw Error("task_axis: needs at least one task");
  return graph_->add_axis(tasks);
}

Var Tape::input(std::string name, Shape shape, TaskAxis tasks) const {
  return Access::var(
      graph_,
      graph_->append({.op = Op::input, .shape = std::move(shape), .tasks = tasks, .name = std::move(name)}));
}

Var Tape::constant(Tensor value) const {
  const auto held = std::make_shared<const Tensor>(std::move(value));
  return Access::var(graph_, graph_->append({.op = Op::constant, .shape = held->shape(), .value = held}));
}

}  // namespace tanml::autodiff
