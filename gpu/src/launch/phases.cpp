#include "launch/phases.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "mapping/layout.hpp"

namespace tanml::gpu::detail {
namespace {

std::string describe(const Launch& launch) {
  std::set<std::size_t> teams;
  for (const Strand& strand : launch.strands) teams.insert(strand.team);
  return fmt::format("kernel in {} blocks of {} threads, teams of {}, {} bytes of shared memory{}",
                     launch.blocks, launch.threads, fmt::join(teams, " or "), launch.shared_bytes,
                     launch.spill_size > 0 ? ", spills" : "");
}

std::string describe(const Gemm& gemm) {
  return fmt::format("cuBLAS {}{} {}x{}x{}{}", gemm.a.transposed ? 'T' : 'N', gemm.b.transposed ? 'T' : 'N',
                     gemm.m, gemm.n, gemm.k,
                     gemm.batch > 1 ? fmt::format(" in a batch of {}", gemm.batch) : "");
}

}  // namespace

Code plan_phases(Program scheduled, const Tuning& tuning) {
  Code code{.program = std::move(scheduled)};
  const Program& program = code.program;
  code.working_size = spill_start(program);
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
    phase.launch = plan_launch(program, generated, tuning);
    code.working_size = std::max(code.working_size, spill_start(program) + phase.launch->spill_size);
  }
  return code;
}

std::string listing(const Code& code, const std::vector<double>& microseconds) {
  std::string text = autodiff::backend::listing(code.program) + "launches\n";
  for (std::size_t i = 0; i < code.phases.size(); ++i) {
    const Phase& phase = code.phases[i];
    std::vector<std::string> launches;
    if (phase.launch) launches.push_back(describe(*phase.launch));
    for (const Gemm& gemm : phase.products) launches.push_back(describe(gemm));
    if (!microseconds.empty()) text += fmt::format("{:10.2f} us", microseconds[i]);
    text += fmt::format("  phase {}: {}\n", phase.number, fmt::join(launches, "; "));
  }
  return text;
}

}  // namespace tanml::gpu::detail
