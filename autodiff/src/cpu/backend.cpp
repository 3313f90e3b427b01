#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hwy/targets.h>
#include <omp.h>

#include <algorithm>
#include <bit>

#include "cpu/executable.hpp"

namespace tanml::autodiff {
namespace detail::cpu {
namespace {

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
                        .longest_row = 32 * lanes,
                        .large_work = 256 * lanes};
    const Flavor flavor{.target = dispatch_index(target_), .precision = precision};
    return std::make_unique<CpuExecutable>(compile_program(computation, precision, target), flavor, threads_,
                                           poison_);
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
  const std::size_t threads =
      options.threads > 0 ? options.threads : static_cast<std::size_t>(omp_get_max_threads());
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
