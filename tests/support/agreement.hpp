// Holds a back end against the interpreter.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "gradcheck/op_cases.hpp"
#include "tanml/autodiff/device.hpp"

namespace tanml::test {

/// The table of operations, each with shared arguments, per-task ones, and every mixture of the two.
std::vector<apps::OpCase> op_cases_in_all_forms();

/// A few dozen operations drawn at random, on shared and per-task values. A large one has shapes that a back
/// end divides among threads.
apps::OpCase random_graph(std::uint64_t seed, bool large);

/// Checks that each device gives the interpreter's value and first two derivatives.
void check_agreement(const apps::OpCase& example, const std::vector<autodiff::Device>& devices,
                     autodiff::Precision precision);

/// How the devices' results must compare with each other.
enum class Bits { may_differ, same };

/// The same for several cases, with different names, in one plan.
void check_agreement(std::span<const apps::OpCase> examples, const std::vector<autodiff::Device>& devices,
                     autodiff::Precision precision, Bits bits = Bits::may_differ);

}  // namespace tanml::test
