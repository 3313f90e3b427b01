#pragma once

#include <vector>

#include "cpu/assembler.hpp"
#include "cpu/threads/work_plan.hpp"

namespace tanml::autodiff::detail::cpu {

/// The program's stages as routines, in order. How it is divided does not depend on the number of threads.
std::vector<Routine> make_routines(const Program& program, const Assembler& assembler);

}  // namespace tanml::autodiff::detail::cpu
