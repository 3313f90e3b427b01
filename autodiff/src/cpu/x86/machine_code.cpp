#include "cpu/machine_code.hpp"

#include <algorithm>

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
  return is_near(step.out) && std::ranges::all_of(step.in, is_near);
}

namespace {

/// A product that packs its panels is long enough to gain nothing.
bool can_write(const Step& step, Precision precision) {
  if (step.form == Form::map) return can_chain(step, precision);
  return step.form != Form::other && !step.packs && is_within_reach(step, precision);
}

/// Returns the index of the next step to write.
std::size_t write_loops(Writer& code, std::span<const Step> steps, std::size_t index, Precision precision) {
  if (steps[index].form == Form::map) return write_chain(code, steps, index, precision);
  (steps[index].form == Form::product ? write_product : write_reduction)(code, steps[index]);
  return index + 1;
}

/// The steps from `begin` to before `end`, as one kernel.
struct Replacement {
  Routine* routine;
  std::size_t begin;
  std::size_t end;
  std::size_t position;
};

void write_routine(Writer& code, Routine& routine, Precision precision, bool timed,
                   std::vector<Replacement>& replacements) {
  const auto is_next = [&](std::size_t index) {
    return index < routine.steps.size() && can_write(routine.steps[index], precision);
  };
  for (std::size_t index = 0; index < routine.steps.size();) {
    if (!is_next(index)) {
      ++index;
      continue;
    }
    const std::size_t begin = index;
    const std::size_t position = code.begin_kernel();
    do {
      index = write_loops(code, routine.steps, index, precision);
    } while (!timed && is_next(index));
    code.end_kernel();
    replacements.push_back({&routine, begin, index, position});
  }
}

}  // namespace
}  // namespace x86

MachineCode generate_code(std::vector<Routine>& routines, Precision precision, bool timed) {
  const auto code = std::make_shared<x86::Writer>(precision);
  std::vector<x86::Replacement> replacements;
  for (Routine& routine : routines) x86::write_routine(*code, routine, precision, timed, replacements);
  if (replacements.empty() || !code->setProtectModeRE(false)) return nullptr;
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
