#include "compiler/emitter.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "tanml/autodiff/backend/scalar.hpp"

namespace tanml::autodiff::detail {
namespace {

View whole(BufferId buffer, const Shape& shape, TaskAxis tasks) {
  return {.shape = shape, .operand = {.buffer = buffer, .strides = row_major(shape)}, .tasks = tasks};
}

/// The strides that show the same elements in another shape, if any do.
std::optional<Strides> reshaped_strides(const View& x, const Shape& shape) {
  Instruction loops{.extent = x.shape, .out = x.operand};
  merge_loops(loops, x.shape.size());
  Strides strides(shape.size());
  std::size_t run = loops.extent.size() - 1;
  std::size_t used = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] == 1) continue;
    if (used == loops.extent[run]) {
      --run;
      used = 1;
    }
    strides[axis] = loops.out.strides[run] * used;
    used *= shape[axis];
    if (loops.extent[run] % used != 0) return std::nullopt;
  }
  return strides;
}

}  // namespace

View View::with(Shape new_shape, Strides strides) const {
  for (std::size_t axis = 0; axis < new_shape.size(); ++axis) {
    if (new_shape[axis] == 1) strides[axis] = 0;
  }
  return {std::move(new_shape), {operand.buffer, operand.offset, std::move(strides)}, tasks};
}

View View::transposed(std::size_t first, std::size_t second) const {
  View result = *this;
  std::swap(result.shape[first], result.shape[second]);
  std::swap(result.operand.strides[first], result.operand.strides[second]);
  return result;
}

View View::part(std::size_t axis, std::size_t begin, const Shape& part_shape) const {
  View result = with(part_shape, operand.strides);
  result.operand.offset += begin * operand.strides[axis];
  return result;
}

std::size_t Emitter::Hash::operator()(const Instruction& instruction) const {
  auto hash = static_cast<std::size_t>(instruction.op);
  for (const Operand& input : instruction.inputs)
    hash = (hash * 1000003 + input.buffer) * 1000003 + input.offset;
  return hash;
}

View Emitter::constant(const Tensor& value) {
  if (value.size() == 1) return number(value[0]).stretched_to(value.shape());
  std::vector<double>& pool = draft_.program.constants;
  const BufferId buffer =
      draft_.add_buffer({.size = value.size(), .home = Home::constants, .address = pool.size()});
  for (std::size_t position = 0; position < value.size(); ++position) pool.push_back(value[position]);
  return whole(buffer, value.shape(), {});
}

View Emitter::number(double value) {
  const auto [entry, added] = numbers_.try_emplace(std::bit_cast<std::uint64_t>(value));
  if (added) {
    std::vector<double>& pool = draft_.program.constants;
    entry->second = draft_.add_buffer({.size = 1, .home = Home::constants, .address = pool.size()});
    pool.push_back(value);
  }
  return whole(entry->second, {}, {});
}

View Emitter::array(const std::shared_ptr<Array>& array, TaskAxis tasks) {
  const auto [entry, added] = arrays_.try_emplace(array.get());
  if (added) {
    entry->second = draft_.add_buffer({.size = element_count(array->type().shape),
                                       .tasks = tasks.size(),
                                       .home = Home::store,
                                       .address = draft_.program.arrays.size()});
    draft_.program.arrays.push_back(array);
  }
  return whole(entry->second, array->type().shape, tasks);
}

std::optional<double> Emitter::known(const View& x) const {
  const Buffer& buffer = draft_.buffer_of(x.operand);
  if (buffer.home != Home::constants || buffer.size != 1) return std::nullopt;
  return draft_.program.constants[buffer.address];
}

std::optional<View> Emitter::simplify(Op op, const std::vector<View>& operands, std::uint64_t argument) {
  std::array<std::optional<double>, 3> numbers{};
  std::transform(operands.begin(), operands.end(), numbers.begin(), [&](const View& x) { return known(x); });
  if (std::all_of(numbers.begin(), numbers.begin() + arity(op), [](auto x) { return x.has_value(); })) {
    return number(with_scalar(draft_.program.precision, [&]<class T>(T) -> double {
      const auto at = [&](std::size_t i) { return static_cast<T>(numbers[i].value_or(0)); };
      return formulas::apply(op, at(0), at(1), at(2), argument);
    }));
  }
  if (op == Op::identity) return operands[0];
  if (op == Op::multiply || op == Op::multiply_or_zero || op == Op::add) {
    const double neutral = op == Op::add ? 0 : 1;
    if (numbers[0] == neutral) return operands[1];
    if (numbers[1] == neutral) return operands[0];
  }
  if ((op == Op::divide || op == Op::pow) && numbers[1] == 1) return operands[0];
  if (op == Op::subtract && numbers[1] == 0) return operands[0];
  return std::nullopt;
}

View Emitter::map(Op op, const Shape& shape, std::vector<View> operands, std::uint64_t argument) {
  if (const auto simpler = simplify(op, operands, argument)) return simpler->stretched_to(shape);
  if ((op == Op::add || op == Op::multiply) && operands[0].operand.buffer > operands[1].operand.buffer) {
    std::swap(operands[0], operands[1]);
  }
  // Along an axis where no operand changes, one result serves for all.
  Instruction instruction{
      .op = op == Op::norm_root ? Op::sqrt : op, .extent = Shape(shape.size(), 1), .argument = argument};
  for (const View& x : operands) {
    const Operand& input = instruction.inputs.emplace_back(x.stretched_to(shape).operand);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (input.strides[axis] != 0) instruction.extent[axis] = shape[axis];
    }
    if (!x.tasks.shared()) instruction.tasks = x.tasks;
  }
  return emit(instruction, instruction.extent, instruction.tasks).stretched_to(shape);
}

View Emitter::reduce(Op op, const View& x, std::size_t axis) {
  Shape shape = x.shape;
  const std::size_t length = std::exchange(shape[axis], 1);
  if (x.operand.strides[axis] == 0) {
    const View first = x.with(shape, x.operand.strides);
    return op != Op::sum ? first : map(Op::multiply, shape, {first, number(static_cast<double>(length))});
  }
  Instruction instruction{
      .kind = Kind::reduce, .op = op, .extent = shape, .inputs = {x.operand}, .tasks = x.tasks};
  instruction.extent.push_back(length);
  Strides& strides = instruction.inputs[0].strides;
  strides.push_back(std::exchange(strides[axis], 0));
  return emit(instruction, shape, x.tasks);
}

View Emitter::product(const View& a, const View& b) {
  const Shape shape{a.shape[0], b.shape[1]};
  const Shape loops{a.shape[0], b.shape[1], a.shape[1]};
  const View left = a.with(loops, {a.operand.strides[0], 0, a.operand.strides[1]});
  const View right = b.with(loops, {0, b.operand.strides[1], b.operand.strides[0]});
  const TaskAxis tasks = a.tasks.shared() ? b.tasks : a.tasks;
  // Shared products are vectorised along n, which a matrix times a vector lacks.
  if (tasks.shared() && (loops[1] == 1 || loops[2] == 1 || (loops[0] == 1 && b.operand.strides[1] != 1))) {
    return reshape(reduce(Op::sum, map(Op::multiply, loops, {left, right}), 2), shape);
  }
  return emit(
      {.kind = Kind::product, .extent = loops, .inputs = {left.operand, right.operand}, .tasks = tasks},
      shape, tasks);
}

View Emitter::reshape(const View& x, const Shape& shape) {
  if (auto strides = reshaped_strides(x, shape)) return x.with(shape, std::move(*strides));
  return copy(x, x.tasks).with(shape, row_major(shape));
}

View Emitter::concatenate(const std::vector<View>& parts, std::size_t axis, const Shape& shape,
                          TaskAxis tasks) {
  Instruction key{.extent = shape, .argument = axis, .tasks = tasks};
  for (const View& part : parts) {
    key.extent.push_back(part.shape[axis]);
    key.inputs.push_back(part.operand);
  }
  const auto [entry, added] = joins_.try_emplace(key);
  if (!added) return whole(entry->second, shape, tasks);
  View result = temporary(shape, tasks);
  entry->second = result.operand.buffer;
  std::size_t begin = 0;
  for (const View& part : parts) {
    write(part, result.part(axis, begin, part.shape));
    begin += part.shape[axis];
  }
  return result;
}

View Emitter::copy(const View& x, TaskAxis tasks) {
  return emit({.extent = x.shape, .inputs = {x.operand}, .tasks = tasks}, x.shape, tasks);
}

View Emitter::contiguous(const View& x, TaskAxis tasks) {
  return x.tasks == tasks && is_contiguous(x.shape, x.operand.strides) ? x : copy(x, tasks);
}

View Emitter::temporary(const Shape& shape, TaskAxis tasks) {
  return whole(draft_.add_buffer({.size = element_count(shape), .tasks = tasks.size()}), shape, tasks);
}

void Emitter::write(const View& x, const View& to) {
  draft_.code.push_back({.extent = to.shape, .out = to.operand, .inputs = {x.operand}, .tasks = to.tasks});
}

View Emitter::emit(Instruction instruction, const Shape& shape, TaskAxis result_tasks) {
  if (instruction.out.strides.empty()) {
    instruction.out.strides = row_major(shape);
    instruction.out.strides.resize(instruction.extent.size());
  }
  const auto [entry, added] = results_.try_emplace(instruction);
  if (added) {
    entry->second = instruction.out.buffer = temporary(shape, result_tasks).operand.buffer;
    draft_.code.push_back(std::move(instruction));
  }
  return whole(entry->second, shape, result_tasks);
}

}  // namespace tanml::autodiff::detail
