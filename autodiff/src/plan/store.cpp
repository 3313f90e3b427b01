#include <fmt/format.h>

#include <set>
#include <utility>

#include "plan/block.hpp"
#include "reference/interpreter.hpp"
#include "tanml/autodiff/plan.hpp"

namespace tanml::autodiff {
namespace {

std::string describe(const Shape& shape, std::size_t tasks) {
  return tasks == 0 ? fmt::format("shape {}", to_string(shape))
                    : fmt::format("shape {} for each of {} tasks", to_string(shape), tasks);
}

void write(backend::Array& array, const Tensor& values) {
  array.note_change();
  if (values.precision() == array.type().precision) return array.write(values);
  array.write(values.to(array.type().precision));
}

}  // namespace

Shape backend::ArrayType::full_shape() const { return tasks > 0 ? detail::prefixed({tasks}, shape) : shape; }

Store::Store(Device device, Precision precision)
    : backend_(std::move(device.backend_)), precision_(precision) {}

backend::Array& Store::find_or_create(const std::string& name, const Shape& shape, std::size_t tasks) {
  auto found = arrays_.find(name);
  if (found == arrays_.end()) {
    const backend::ArrayType type{.shape = shape, .tasks = tasks, .precision = precision_};
    if (element_count(type.full_shape()) == 0) throw Error(fmt::format("array \"{}\" has no elements", name));
    found = arrays_.emplace(name, backend_->allocate(type)).first;
  }
  const backend::ArrayType& type = found->second->type();
  if (type.shape != shape || type.tasks != tasks) {
    throw Error(fmt::format("array \"{}\" has {}, not {}", name, describe(type.shape, type.tasks),
                            describe(shape, tasks)));
  }
  return *found->second;
}

void Store::set(const std::string& name, const Tensor& value) {
  write(find_or_create(name, value.shape(), 0), value);
}

void Store::set_tasks(const std::string& name, const Tensor& rows) {
  const Shape& shape = rows.shape();
  if (shape.empty() || shape[0] == 0) {
    throw Error(
        fmt::format("array \"{}\" needs a row for each task, but got shape {}", name, to_string(shape)));
  }
  write(find_or_create(name, {shape.begin() + 1, shape.end()}, shape[0]), rows);
}

Tensor Store::get(const std::string& name) const {
  const auto found = arrays_.find(name);
  if (found == arrays_.end()) throw Error(fmt::format("the store has no array \"{}\"", name));
  return found->second->read();
}

Plan Store::compile(const std::vector<Assignment>& assignments) {
  using detail::Access;
  if (assignments.empty()) throw Error("compile: there is nothing to assign");
  const std::shared_ptr<const detail::Graph> graph = Access::graph(assignments.front().value);
  std::vector<detail::NodeId> roots;
  std::set<std::string> names;
  for (const auto& [name, value] : assignments) {
    if (!Access::graph(value) || Access::graph(value) != graph) {
      throw Error(fmt::format("compile: the value for \"{}\" is a plain number or on another tape", name));
    }
    if (!names.insert(name).second) throw Error(fmt::format("compile: \"{}\" is assigned twice", name));
    roots.push_back(Access::id(value));
  }

  const auto bind = [&](const std::string& name, detail::NodeId id) -> backend::Binding {
    const detail::Node& node = (*graph)[id];
    find_or_create(name, node.shape, node.tasks.size());
    return {.node = id, .array = arrays_.at(name)};
  };
  detail::Block block{.needs = detail::find_needs(*graph, roots)};
  for (const detail::NodeId id : block.needs.given) {
    const std::string& name = (*graph)[id].name;
    if (!arrays_.contains(name))
      throw Error(fmt::format("compile: the input \"{}\" is not in the store; set it first", name));
    block.inputs.push_back(bind(name, id));
  }
  for (const auto& [name, value] : assignments) block.outputs.push_back(bind(name, Access::id(value)));
  return Plan(detail::compile_block(graph, block, *backend_, precision_));
}

std::optional<std::string> Store::find_nan(const std::vector<Var>& values) const {
  Store copy(reference_device(), precision_);
  for (const auto& [name, array] : arrays_) {
    backend::Array& own = copy.find_or_create(name, array->type().shape, array->type().tasks);
    own.write(array->read());
    detail::origins_of(own) = detail::Origins::given(fmt::format("the input \"{}\"", name));
  }
  const Tape tape = detail::common_tape("find_nan", values);
  std::vector<Assignment> results;
  results.reserve(values.size());
  for (const Var& value : values)
    results.push_back({fmt::format("find_nan/{}", results.size()), detail::lifted(value, tape)});
  copy.compile(results).run();
  for (const Assignment& result : results) {
    const std::string& origin = detail::origins_of(*copy.arrays_.at(result.name)).nan;
    if (!origin.empty()) return origin;
  }
  return std::nullopt;
}

}  // namespace tanml::autodiff
