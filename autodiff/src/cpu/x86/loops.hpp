// The loops of each form of step.
#pragma once

#include "cpu/x86/writer.hpp"

namespace tanml::autodiff::detail::cpu::x86 {

/// Writes the map at `first` and as many of the following as can share its loops, with their values passing
/// in registers. Returns the index of the step after them.
std::size_t write_chain(Writer& code, std::span<const Step> steps, std::size_t first, Precision precision);

/// Whether a chain can hold the step.
bool can_chain(const Step& step, Precision precision);

/// Whether all of a step's addresses are within the reach of an instruction's 32 bits.
bool is_within_reach(const Step& step, Precision precision);

void write_reduction(Writer& code, const Step& step);
void write_product(Writer& code, const Step& step);
/// Of a shared matrix, or to stack or unstack the kernel's tasks.
void write_transposition(Writer& code, const Step& step);

}  // namespace tanml::autodiff::detail::cpu::x86
