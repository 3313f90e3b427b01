#include "cpu/executable.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <utility>

namespace tanml::autodiff::detail::cpu {
namespace {

/// Sets `argument` bytes to all ones, which is a NaN in both precisions.
void fill_with_nan(const Step& step, Place place) {
  std::memset(step.out.at<std::byte>(place), 0xff, step.argument);
}

void add_poison(std::vector<Routine>& routines, const Addresses& addresses, std::size_t arena_bytes) {
  const Port scratch{.base = addresses.scratch, .step = addresses.scratch_bytes, .scratch = true};
  for (Routine& routine : routines) {
    routine.steps.insert(routine.steps.begin(),
                         {.kernel = fill_with_nan, .argument = addresses.scratch_bytes, .out = scratch});
    routine.origins.insert(routine.origins.begin(), routine.origins.front());
    ++routine.phase;
  }
  const Step fill_arena{.kernel = fill_with_nan, .argument = arena_bytes, .out = {.base = addresses.arena}};
  if (!routines.empty()) routines.insert(routines.begin(), {.steps = {fill_arena}, .origins = {0}});
}

/// A page apart, so that no worker's prefetching takes lines from its neighbour.
std::size_t scratch_bytes(const Program& program) {
  return program.scratch_size * scalar_bytes(program.precision) + 4096;
}

}  // namespace

CpuExecutable::CpuExecutable(Program program, Flavor flavor, std::size_t workers, bool poison)
    : program_(std::move(program)),
      workers_(workers),
      constants_(program_.constants.size() * scalar_bytes(program_.precision)),
      arena_(program_.arena_size * scalar_bytes(program_.precision)),
      scratch_(workers * scratch_bytes(program_)),
      routines_(assemble(flavor, poison)),
      pacer_(routines_, workers) {
  with_scalar(program_.precision, [&]<class T>(T) {
    std::transform(program_.constants.begin(), program_.constants.end(),
                   reinterpret_cast<T*>(constants_.data()),
                   [](double value) { return static_cast<T>(value); });
  });
}

std::vector<Routine> CpuExecutable::assemble(Flavor flavor, bool poison) const {
  const Addresses addresses{.constants = constants_.data(),
                            .arena = arena_.data(),
                            .scratch = scratch_.data(),
                            .scratch_bytes = scratch_bytes(program_)};
  std::vector<Routine> routines = make_routines(program_, Assembler(program_, flavor, addresses));
  if (poison) add_poison(routines, addresses, program_.arena_size * scalar_bytes(program_.precision));
  return routines;
}

std::string CpuExecutable::profile(std::size_t replays) {
  using Clock = std::chrono::steady_clock;
  using Microseconds = std::chrono::duration<double, std::micro>;
  // A reading of the clock takes as long as a short step, so its least cost is taken off each.
  Microseconds overhead = Microseconds::max();
  for (int trial = 0; trial < 1000; ++trial) {
    const auto start = Clock::now();
    overhead = std::min<Microseconds>(overhead, Clock::now() - start);
  }
  const FlushDenormals flush;
  std::vector<double> times(summary().instructions);
  for (std::size_t replay = 0; replay < replays; ++replay) {
    for (const Routine& routine : routines_) {
      for (std::size_t tile = routine.first_tile; tile < routine.first_tile + routine.tiles; ++tile) {
        for (std::size_t index = 0; index < routine.steps.size(); ++index) {
          const Step& step = routine.steps[index];
          const auto start = Clock::now();
          step.kernel(step, {.tile = tile});
          times[routine.origins[index]] +=
              (Microseconds(Clock::now() - start) - overhead).count() / static_cast<double>(replays);
        }
      }
    }
  }
  return backend::listing(program_, times);
}

}  // namespace tanml::autodiff::detail::cpu
