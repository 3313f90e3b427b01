#include "codegen/generate.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "codegen/scalars.hpp"
#include "mapping/adapt.hpp"

namespace tanml::gpu::detail {
namespace {

/// NVRTC would take many minutes over more.
constexpr std::size_t most_instructions = 20'000;

Program compile_for_gpu(const Computation& computation, Precision precision, const Tuning& tuning) {
  // A tile is one task, or one element of a chunked stage. Buffers start on the 32-byte sectors that loads
  // fetch.
  const Target target{.lanes = 1,
                      .alignment = 32 / scalar_bytes(precision),
                      .chunk = 1,
                      .large_work = tuning.block_work,
                      .large_matrix = SIZE_MAX};
  return compile_program(computation, precision, target, [&](Draft& draft) {
    leave_products_to_cublas(draft, tuning);
    split_long_reductions(draft, tuning);
  });
}

/// The longest array or loop.
std::size_t largest_index(const Code& code) {
  std::size_t largest = spill_start(code.program) + code.spill_size;
  for (const Stage& stage : code.program.stages) {
    for (const Instruction& instruction : stage.instructions) {
      largest = std::max({largest, instruction.extent.back(), instruction.tasks.size()});
    }
  }
  for (const Buffer& buffer : code.program.buffers) {
    if (buffer.home == Home::store) largest = std::max(largest, total_size(buffer));
  }
  return largest;
}

std::string describe(const Kernel& kernel) {
  return fmt::format("kernel in {} blocks of {} threads, {} bytes of shared memory{}", kernel.blocks,
                     kernel.threads, kernel.shared_bytes, kernel.spill_size > 0 ? ", spills" : "");
}

std::string describe(const Gemm& gemm) {
  return fmt::format("cuBLAS {}{} {}x{}x{}{}", gemm.a.transposed ? 'T' : 'N', gemm.b.transposed ? 'T' : 'N',
                     gemm.m, gemm.n, gemm.k,
                     gemm.batch > 1 ? fmt::format(" in a batch of {}", gemm.batch) : "");
}

}  // namespace

Code generate(const Computation& computation, Precision precision, const Tuning& tuning) {
  Code code{.program = compile_for_gpu(computation, precision, tuning)};
  const Program& program = code.program;
  if (const std::size_t count = summarise(program, 0).instructions; count > most_instructions) {
    throw Error(fmt::format("the plan has {} instructions, but the CUDA back end takes at most {}", count,
                            most_instructions));
  }
  std::string kernels;
  for (auto stage = program.stages.begin(); stage != program.stages.end();) {
    Phase& phase = code.phases.emplace_back(Phase{.number = stage->phase});
    std::vector<const Stage*> generated;
    for (; stage != program.stages.end() && stage->phase == phase.number; ++stage) {
      if (stage->instructions.front().external) {
        phase.products.push_back(as_gemm(program, stage->instructions.front()).value());
      } else {
        generated.push_back(&*stage);
      }
    }
    if (generated.empty()) continue;
    phase.kernel = write_kernel(program, generated, tuning, kernels);
    code.spill_size = std::max(code.spill_size, phase.kernel->spill_size);
  }
  code.source = prelude(program.precision, largest_index(code) > tuning.narrow_index) + kernels;
  return code;
}

std::string listing(const Code& code, const std::vector<double>& microseconds) {
  std::string text = autodiff::backend::listing(code.program) + "launches\n";
  for (std::size_t i = 0; i < code.phases.size(); ++i) {
    const Phase& phase = code.phases[i];
    std::vector<std::string> launches;
    if (phase.kernel) launches.push_back(describe(*phase.kernel));
    for (const Gemm& gemm : phase.products) launches.push_back(describe(gemm));
    if (!microseconds.empty()) text += fmt::format("{:10.2f} us", microseconds[i]);
    text += fmt::format("  phase {}: {}\n", phase.number, fmt::join(launches, "; "));
  }
  return text;
}

}  // namespace tanml::gpu::detail
