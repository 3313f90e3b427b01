#include "cpu/assembler.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "cpu/contention.hpp"
#include "cpu/memory.hpp"
#include "cpu/pieces.hpp"

namespace tanml::autodiff::detail::cpu {
namespace {

constexpr std::size_t step_loops = 3;

std::uint32_t narrow(std::size_t count) {
  if (count > std::numeric_limits<std::uint32_t>::max()) {
    throw Error("the CPU back end cannot step over more than 2^32 numbers within one value");
  }
  return static_cast<std::uint32_t>(count);
}

Splats splats_of(const Step& step, std::size_t inputs) {
  Splats splats = 0;
  for (std::size_t i = 0; i < inputs; ++i) splats |= step.in[i].splat ? 1U << i : 0U;
  return splats;
}

template <class T>
void repeat_first_loop(const Step& step, Place place) {
  Step rest = step;
  for (std::size_t count = 0; count < step.extent[0]; ++count) {
    if (count > 0) rest.advance(0, 1, sizeof(T));
    step.repeated(rest, place);
  }
}

/// Sets a kernel that does only the last two loops.
Step with_two_loop_kernel(Step step, Kernel kernel, Precision precision) {
  step.kernel = kernel;
  if (step.extent[0] > 1) {
    step.repeated = kernel;
    step.kernel = precision == Precision::float32 ? repeat_first_loop<float> : repeat_first_loop<double>;
  }
  return step;
}

/// Covers `argument` bytes, or as many as can wait in the first-level cache.
void prefetch_for_writing(const Step& step, Place place) {
  const std::byte* row = step.out.at<std::byte>(place);
  for (std::size_t offset = 0; offset < std::min<std::size_t>(step.argument, 96 * line_bytes);
       offset += line_bytes) {
#if defined(__x86_64__)
    asm volatile("prefetchw %0" : : "m"(row[offset]));  // The built-in needs a flag that the baseline lacks.
#else
    __builtin_prefetch(row + offset, 1);
#endif
  }
}

void swap_last_loops(Step& step) {
  std::swap(step.extent[1], step.extent[2]);
  std::swap(step.out.strides[1], step.out.strides[2]);
  for (Port& input : step.in) std::swap(input.strides[1], input.strides[2]);
}

}  // namespace

Assembler::Assembler(const Program& program, Flavor flavor, Addresses addresses)
    : program_(program),
      flavor_(flavor),
      addresses_(addresses),
      scalar_bytes_(scalar_bytes(program.precision)),
      lanes_(program.target.lanes) {}

Port Assembler::port(const Instruction& instruction, const Operand& operand, std::size_t chunk) const {
  const Buffer& buffer = program_.buffers[operand.buffer];
  const std::size_t element = buffer.tasks > 0 ? lanes_ : 1;
  Port port{.scratch = buffer.home == Home::scratch,
            .splat = !instruction.tasks.shared() && buffer.tasks == 0};
  if (buffer.home == Home::store) {
    port.base = static_cast<const HostArray&>(*program_.arrays[buffer.address]).data();
  } else {
    port.base = buffer.home == Home::constants ? addresses_.constants
                : port.scratch                 ? addresses_.scratch
                                               : addresses_.arena;
    port.base += buffer.address * scalar_bytes_;
  }
  port.base += operand.offset * element * scalar_bytes_;
  if (port.scratch) {
    port.step = addresses_.scratch_bytes;
  } else if (chunk > 0) {
    port.step = operand.strides[0] * chunk * scalar_bytes_;
  } else if (buffer.tasks > 0) {
    port.step = buffer.size * line_bytes;
  }
  std::transform(operand.strides.rbegin(), operand.strides.rend(), port.strides.rbegin(),
                 [&](std::size_t stride) { return narrow(stride * element); });
  return port;
}

/// The instruction's loops become the step's last ones.
Step Assembler::start(const Instruction& instruction, std::size_t chunk) const {
  Step step{.op = instruction.op,
            .argument = instruction.argument,
            .tasks = instruction.tasks.size(),
            .out = port(instruction, instruction.out, chunk)};
  std::transform(instruction.extent.rbegin(), instruction.extent.rend(), step.extent.rbegin(), narrow);
  for (std::size_t i = 0; i < instruction.inputs.size(); ++i)
    step.in.at(i) = port(instruction, instruction.inputs[i], chunk);
  return step;
}

/// Vectorises a loop of a shared instruction.
void Assembler::count_in_lines(Step& step, std::size_t loop) const {
  step.tail = narrow(step.extent[loop] % lanes_);
  step.extent[loop] = narrow(divide_up(step.extent[loop], lanes_));
  step.out.strides[loop] *= narrow(lanes_);
  for (Port& input : step.in) {
    input.splat = input.strides[loop] == 0;
    input.strides[loop] *= narrow(lanes_);
  }
}

Step Assembler::map(const Instruction& instruction, Step step) const {
  const bool shared = instruction.tasks.shared();
  // The rows of a chunk may follow on from each other.
  const auto continues = [&](const Port& port) {
    return port.strides[1] == port.strides[2] * step.extent[2];
  };
  if (step.extent[2] > 1 && continues(step.out) && std::all_of(step.in.begin(), step.in.end(), continues)) {
    step.extent[2] *= std::exchange(step.extent[1], 1);
  }
  if (shared && instruction.is_copy() && step.out.strides[1] == 1 && step.out.strides[2] > 1)
    swap_last_loops(step);
  if (shared && (step.out.strides[2] > 1 || step.in[0].strides[2] > 1)) {
    // Rows shorter than a vector, as a narrow Jacobian has, are quicker a column at a time.
    const bool narrow_rows = step.extent[2] < std::min<std::size_t>(4, step.extent[1]);
    if (narrow_rows) swap_last_loops(step);
    const bool transposes = !narrow_rows && step.out.strides[2] == 1 && step.in[0].strides[1] == 1;
    if (transposes && step.extent[0] == 1) step.form = Form::transposition;
    if (transposes) return with_two_loop_kernel(step, transfer_kernel(flavor_, Kind::map), flavor_.precision);
    step.kernel = matrix_kernel(flavor_, Kind::map, false);
    return step;
  }
  if (shared) {
    const bool single = step.extent[2] == 1;
    count_in_lines(step, 2);
    for (Port& input : step.in) input.splat = input.splat && !single;
    // A buffer has room up to the end of its last line.
    if (instruction.extent.size() == 1 && instruction.out.offset % lanes_ == 0 &&
        instruction.out.offset + instruction.extent[0] == program_.buffers[instruction.out.buffer].size) {
      step.tail = 0;
    }
  }
  // A long inner loop costs the least, unless it would stride through more than the cache holds.
  constexpr std::size_t cached_lines = 128;
  const bool any_order = step.extent[2] == 1 || std::size_t{step.extent[1]} * step.extent[2] <= cached_lines;
  if (step.tail == 0 && step.extent[1] > step.extent[2] && any_order) swap_last_loops(step);
  step.form = Form::map;
  const Kernel kernel = map_kernel(flavor_, instruction.op, splats_of(step, instruction.inputs.size()));
  return with_two_loop_kernel(step, kernel, flavor_.precision);
}

Step Assembler::reduce(const Instruction& instruction, Step step) const {
  const std::size_t inputs = instruction.inputs.size();
  const Reduction reduction = inputs == 2                 ? Reduction::dot
                              : instruction.op == Op::max ? Reduction::max
                              : instruction.op == Op::min ? Reduction::min
                                                          : Reduction::sum;
  const auto steps_by_one = [&](std::size_t loop) {
    return step.in[0].strides[loop] <= 1 && step.in[1].strides[loop] <= 1;
  };
  const bool across_lanes =
      instruction.tasks.shared() && steps_by_one(2) && (step.extent[1] == 1 || !steps_by_one(1));
  if (instruction.tasks.shared()) count_in_lines(step, across_lanes ? 2 : 1);
  if (!across_lanes && instruction.op == Op::sum) step.form = inputs == 2 ? Form::dot : Form::sum;
  const Kernel kernel = reduce_kernel(flavor_, across_lanes, reduction, splats_of(step, inputs));
  return with_two_loop_kernel(step, kernel, flavor_.precision);
}

void Assembler::product(const Instruction& instruction, Step step, std::vector<Step>& steps) const {
  step.has_addend = instruction.has_addend();
  if (instruction.multiplies_long_rows()) {
    step.kernel = long_rows_kernel(flavor_);
    return steps.push_back(step);
  }
  if (instruction.op == Op::gate) step.in[3] = step.in[instruction.inputs.size() - 1];
  if (instruction.tasks.shared()) count_in_lines(step, 1);
  append_product_blocks(flavor_, step, steps);
}

Step Assembler::reserve_rows(const Instruction& instruction) const {
  const std::size_t rows = instruction.kind == Kind::stack ? lanes_ : 1;
  Step step{.kernel = prefetch_for_writing,
            .argument = rows * instruction.argument * scalar_bytes_,
            .out = port(instruction, instruction.out, 0)};
  step.out.step = step.argument;
  return step;
}

void Assembler::evict(const Instruction& instruction, std::size_t chunk, std::vector<Step>& steps) const {
  const Kind kind = instruction.kind;
  if (kind == Kind::stack || kind == Kind::sum_tile) {
    Step& step = steps.emplace_back(reserve_rows(instruction));
    step.kernel = evict_rows;
    step.argument = instruction.argument * scalar_bytes_;
    step.extent[1] = narrow(kind == Kind::stack ? lanes_ : 1);
    step.tasks = kind == Kind::stack ? instruction.tasks.size() : 0;
    return;
  }
  const bool is_strided = kind == Kind::map || kind == Kind::reduce || kind == Kind::product ||
                          kind == Kind::finish_distances || kind == Kind::gather;
  if (!is_strided || !instruction.tasks.shared() || instruction.extent.size() > step_loops) return;
  Instruction written{.extent = instruction.extent, .out = instruction.out};
  for (std::size_t loop = 0; loop < written.extent.size(); ++loop) {
    if (written.out.strides[loop] == 0) written.extent[loop] = 1;
  }
  merge_loops(written, written.extent.size());
  if (written.extent.size() == 2 && written.out.strides[0] == 1) written.swap_loops(0, 1);
  if (written.extent.size() > 2 || written.out.strides.back() != 1) return;
  Step& step = steps.emplace_back(Step{.kernel = evict_rows,
                                       .argument = written.extent.back() * scalar_bytes_,
                                       .out = port(instruction, instruction.out, chunk)});
  step.extent[0] = narrow(written.work() / written.extent.back());
  step.out.strides[0] = narrow(written.out.strides[0] * scalar_bytes_);
}

void Assembler::assemble(const Instruction& instruction, std::size_t chunk, std::vector<Step>& steps) const {
  if (instruction.extent.size() > step_loops) {
    for (std::size_t index = 0; index < instruction.extent[0]; ++index) {
      Instruction turn = part_of(instruction, 0, index, index + 1);
      turn.erase_loop(0);
      assemble(turn, chunk, steps);
    }
    return;
  }
  Step step = start(instruction, chunk);
  const bool per_task = !instruction.tasks.shared();
  // clang-format off
  switch (instruction.kind) {
    case Kind::map: step = map(instruction, step); break;
    case Kind::reduce: step = reduce(instruction, step); break;
    case Kind::product: return product(instruction, step, steps);
    case Kind::finish_distances: step.kernel = distances_kernel(flavor_, per_task); break;
    case Kind::cholesky: case Kind::solve_triangular: case Kind::gather: case Kind::scatter: case Kind::put:
      step.kernel = matrix_kernel(flavor_, instruction.kind, per_task); break;
    case Kind::stack: case Kind::unstack: case Kind::sum_tile:
      step.kernel = transfer_kernel(flavor_, instruction.kind); break;
  }
  // clang-format on
  if (instruction.kind == Kind::stack) step.form = Form::stack;
  if (instruction.kind == Kind::unstack) step.form = Form::unstack;
  steps.push_back(step);
}

}  // namespace tanml::autodiff::detail::cpu
