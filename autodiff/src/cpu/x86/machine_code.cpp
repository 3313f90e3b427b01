#include "cpu/machine_code.hpp"

#include <algorithm>
#include <utility>

#include "cpu/x86/loops.hpp"

namespace tanml::autodiff::detail::cpu {
namespace x86 {

bool is_within_reach(const Step& step, Precision precision) {
  constexpr std::size_t reach = std::size_t{1} << 30;
  const std::array<std::size_t, 3> turns{step.extent[0] * step.block.rows, step.extent[1] * step.block.lines,
                                         step.extent[2]};
  const auto is_near = [&](const Port& port) {
    std::size_t scalars = 0;
    for (std::size_t loop = 0; loop < turns.size(); ++loop) scalars += turns[loop] * port.strides[loop];
    return port.step < reach && scalars * scalar_bytes(precision) < reach;
  };
  const bool moves_rows = step.form == Form::stack || step.form == Form::unstack;
  if (moves_rows && step.argument * line_bytes >= reach) return false;
  return is_near(step.out) && std::ranges::all_of(step.in, is_near);
}

namespace {

/// A product that packs its panels is long enough to gain nothing. Blocks of half a line do not occur, since
/// a vector holds a whole one.
bool can_write(const Step& step, Precision precision) {
  if (step.form == Form::map) return can_chain(step, precision);
  return step.form != Form::other && !step.packs && is_within_reach(step, precision);
}

/// Returns the index of the next step to write.
std::size_t write_loops(Writer& code, std::span<const Step> steps, std::size_t index, Precision precision) {
  if (steps[index].form == Form::map) return write_chain(code, steps, index, precision);
  const Step& step = steps[index];
  if (step.form == Form::product) {
    write_product(code, step);
  } else if (step.form == Form::sum || step.form == Form::dot) {
    write_reduction(code, step);
  } else {
    write_transposition(code, step);
  }
  return index + 1;
}

/// The steps from `begin` to before `end`, as one kernel.
struct Replacement {
  Routine* routine = nullptr;
  std::size_t begin = 0;
  std::size_t end = 0;
  std::size_t position = 0;  ///< In the code.
};

void write_routine(Writer& code, Routine& routine, Precision precision, bool timed,
                   std::vector<Replacement>& replacements) {
  const auto is_next = [&](std::size_t index) {
    return index < routine.steps.size() && can_write(routine.steps[index], precision);
  };
  // Returns the index of the step after its last.
  const auto write_kernel = [&](std::size_t index, std::size_t tasks) {
    code.begin_kernel(tasks);
    do {
      index = write_loops(code, routine.steps, index, precision);
    } while (!timed && is_next(index));
    code.end_kernel();
    return index;
  };
  const std::size_t last_tile = routine.first_tile + routine.tiles - 1;
  const std::size_t all_tasks = routine.steps.back().tasks;
  const std::size_t last_tasks =
      all_tasks > 0 ? std::min(code.lanes(), all_tasks - last_tile * code.lanes()) : code.lanes();
  for (std::size_t index = 0; index < routine.steps.size(); ++index) {
    if (!is_next(index)) continue;
    Replacement replacement{.routine = &routine, .begin = index, .position = code.getSize()};
    replacement.end = write_kernel(index, last_tasks);
    if (last_tasks < code.lanes() && routine.tiles > 1) {
      code.divert(last_tile, std::exchange(replacement.position, code.getSize()));
      write_kernel(index, code.lanes());
    }
    replacements.push_back(replacement);
    index = replacement.end - 1;
  }
}

}  // namespace
}  // namespace x86

MachineCode generate_code(std::vector<Routine>& routines, Precision precision, bool timed) {
  std::shared_ptr<x86::Writer> code;
  std::vector<x86::Replacement> replacements;
  try {
    code = std::make_shared<x86::Writer>(precision);
    for (Routine& routine : routines) x86::write_routine(*code, routine, precision, timed, replacements);
    if (replacements.empty()) return nullptr;
    code->setProtectModeRE();
  } catch (const Xbyak::Error& error) {
    if (error != Xbyak::ERR_CANT_ALLOC && error != Xbyak::ERR_CANT_PROTECT) throw;
    return nullptr;
  }
  for (const auto& [routine, begin, end, position] : replacements) {
    for (std::size_t index = begin; index < end; ++index) routine->steps[index].kernel = nullptr;
    routine->steps[end - 1].kernel = reinterpret_cast<Kernel>(code->getCode<std::uint8_t*>() + position);
  }
  for (Routine& routine : routines) {
    std::size_t index = 0;
    std::erase_if(routine.origins, [&](std::size_t) { return routine.steps[index++].kernel == nullptr; });
    std::erase_if(routine.steps, [](const Step& step) { return step.kernel == nullptr; });
  }
  return code;
}

}  // namespace tanml::autodiff::detail::cpu
