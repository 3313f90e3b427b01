#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hwy/targets.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstring>
#include <utility>

#include "cpu/machine_code.hpp"
#include "cpu/memory.hpp"
#include "cpu/pieces.hpp"
#include "cpu/routines.hpp"
#include "cpu/threads/pacer.hpp"

namespace tanml::autodiff {
namespace detail::cpu {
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

/// A program with its memory, ready to replay.
class CpuExecutable final : public Executable {
 public:
  CpuExecutable(Program program, Flavor flavor, std::size_t workers, bool poison)
      : program_(std::move(program)),
        flavor_(flavor),
        workers_(workers),
        constants_(program_.constants.size() * scalar_bytes(program_.precision)),
        arena_(program_.arena_size * scalar_bytes(program_.precision)),
        scratch_(workers * scratch_bytes(program_)),
        code_(assemble(poison, false)),
        pacer_(code_.routines, workers) {
    with_scalar(program_.precision, [&]<class T>(T) {
      std::transform(program_.constants.begin(), program_.constants.end(),
                     reinterpret_cast<T*>(constants_.data()),
                     [](double value) { return static_cast<T>(value); });
    });
  }

  void run(std::size_t replays) override { pacer_.run(replays); }

  std::string listing() const override { return backend::listing(program_); }

  PlanSummary summary() const override {
    PlanSummary summary = summarise(program_, workers_);
    summary.flop -= mirrored_flop(program_);
    return summary;
  }

  std::string profile(std::size_t replays) override {
    using Clock = std::chrono::steady_clock;
    using Microseconds = std::chrono::duration<double, std::micro>;
    // A reading of the clock takes as long as a short step, so its least cost is taken off each.
    Microseconds overhead = Microseconds::max();
    for (int trial = 0; trial < 1000; ++trial) {
      const auto start = Clock::now();
      overhead = std::min<Microseconds>(overhead, Clock::now() - start);
    }
    const Code apart = assemble(false, true);
    const FlushDenormals flush;
    std::vector<double> times(summary().instructions);
    for (std::size_t replay = 0; replay < replays; ++replay) {
      for (const Routine& routine : apart.routines) {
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

 private:
  struct Code {
    std::vector<Routine> routines;
    MachineCode generated{};
  };

  Code assemble(bool poison, bool timed) const {
    const Addresses addresses{.constants = constants_.data(),
                              .arena = arena_.data(),
                              .scratch = scratch_.data(),
                              .scratch_bytes = scratch_bytes(program_)};
    Code code{make_routines(program_, Assembler(program_, flavor_, addresses))};
    if constexpr (can_generate_code) {
      if (flavor_.generates) code.generated = generate_code(code.routines, program_.precision, timed);
    }
    if (poison) add_poison(code.routines, addresses, program_.arena_size * scalar_bytes(program_.precision));
    return code;
  }

  Program program_;
  Flavor flavor_;
  std::size_t workers_;
  Memory constants_;
  Memory arena_;
  Memory scratch_;
  Code code_;
  Pacer pacer_;
};

/// The target's position in Highway's dispatch tables, found without touching the process-wide choice.
std::size_t dispatch_index(std::int64_t target) {
  if (std::has_single_bit(static_cast<std::uint64_t>(HWY_TARGETS))) return 0;
  hwy::ChosenTarget chosen;
  chosen.Update(target);
  return chosen.GetIndex();
}

class CpuBackend final : public Backend {
 public:
  CpuBackend(std::int64_t target, std::size_t threads, bool poison)
      : target_(target), threads_(threads), poison_(poison) {}

  std::string description() const override {
    return fmt::format("cpu ({}, {} thread{})", instruction_set_name(target_), threads_,
                       threads_ == 1 ? "" : "s");
  }

  std::shared_ptr<Array> allocate(const ArrayType& type) const override {
    return std::make_shared<HostArray>(type);
  }

  std::unique_ptr<Executable> compile(const Computation& computation, Precision precision) const override {
    const std::size_t lanes = line_bytes / scalar_bytes(precision);
    const Target target{.lanes = lanes,
                        .alignment = lanes,
                        .chunk = 64 * lanes,
                        .longest_row = 64 * lanes,
                        .large_work = 256 * lanes};
    const Flavor flavor{
        .target = dispatch_index(target_), .precision = precision, .generates = target_ == HWY_AVX3};
    return compile_executable(computation, precision, target, *this, [&](Program program) {
      return std::make_unique<CpuExecutable>(std::move(program), flavor, threads_, poison_);
    });
  }

  std::size_t threads() const override { return threads_; }

  void run_jobs(std::size_t count, const std::function<void(std::size_t)>& job) const override {
    if (threads_ == 1 || count < 2) return Backend::run_jobs(count, job);
    run_side_by_side(threads_, count, job);
  }

  static std::string instruction_set_name(std::int64_t target) {
    if (target == HWY_SCALAR || target == HWY_EMU128) return "portable";
    return target == HWY_AVX3 ? "AVX-512" : hwy::TargetName(target);
  }

 private:
  std::int64_t target_;
  std::size_t threads_;
  bool poison_;
};

}  // namespace
}  // namespace detail::cpu

using detail::cpu::CpuBackend;

std::vector<std::string> cpu_instruction_sets() {
  std::vector<std::string> names;
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets())
    names.push_back(CpuBackend::instruction_set_name(target));
  return names;
}

Device cpu_device(const CpuOptions& options) {
  constexpr std::size_t most_threads = 1024;
  if (options.threads > most_threads) {
    throw Error(fmt::format("threads is {}, but must be at most {}", options.threads, most_threads));
  }
  const std::size_t threads = options.threads > 0 ? options.threads : default_threads();
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    if (options.instruction_set.empty() ||
        options.instruction_set == CpuBackend::instruction_set_name(target)) {
      return Device(std::make_shared<CpuBackend>(target, threads, options.poison_memory));
    }
  }
  throw Error(fmt::format("instruction set \"{}\" is not one that this machine can use: {}",
                          options.instruction_set, fmt::join(cpu_instruction_sets(), ", ")));
}

}  // namespace tanml::autodiff
