#include "mapping/division.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace tanml::gpu::detail {
namespace {

// Latencies in cycles. The loads of a round of unrolled terms overlap.
constexpr double item_cycles = 40;
constexpr double term_cycles = 4;
constexpr double near_round_cycles = 30;  // From shared memory.
constexpr double far_round_cycles = 250;
constexpr double shuffle_cycles = 30;
constexpr std::size_t scalars_per_line = 32;

/// The multiprocessor serves one line a cycle.
std::size_t lines_per_term(const Instruction& sum, std::size_t ways) {
  const Shape results(sum.extent.begin(), sum.extent.end() - 1);
  const std::size_t threads = std::min(warp_size, sum.results() * ways);
  std::size_t count = 0;
  for (const Operand& input : sum.inputs) {
    if (input.strides.back() == 0) continue;
    std::array<std::size_t, warp_size> lines{};
    for (std::size_t thread = 0; thread < warp_size; ++thread) {
      const std::size_t own = thread % threads;
      lines[thread] =
          (locate(own / ways, results, input.strides) + own % ways * input.strides.back()) / scalars_per_line;
    }
    std::ranges::sort(lines);
    count += std::unique(lines.begin(), lines.end()) - lines.begin();
  }
  return count;
}

/// The time for a team to get through its items, at `latency` cycles each unless the loads of all the warps
/// on a multiprocessor take longer.
double cycles_for(std::size_t items, const Team& team, double latency, double loads) {
  const auto threads = static_cast<double>(std::min(round_up(items, warp_size), team.threads));
  const double warps = std::max(threads / warp_size / team.multiprocessors, 1.0);
  return static_cast<double>(divide_up(items, team.threads)) * std::max(latency, warps * loads);
}

}  // namespace

void sort_loops(Instruction& instruction) {
  if (instruction.kind == Kind::gather || instruction.kind == Kind::put) return;
  const Strides& strides = instruction.out.strides;
  // A loop of one turn may have any stride.
  const auto rank = [&](std::size_t loop) { return instruction.extent[loop] == 1 ? 0 : strides[loop]; };
  for (std::size_t next = 1; next < instruction.result_loops(); ++next) {
    for (std::size_t loop = next; loop > 0 && rank(loop - 1) < rank(loop); --loop)
      instruction.swap_loops(loop - 1, loop);
  }
}

bool has_inner_barriers(const Instruction& instruction) {
  return instruction.kind == Kind::cholesky || instruction.kind == Kind::solve_triangular;
}

Division::Division(const Program& program, const Instruction& instruction) : items_(instruction.results()) {
  const Shape& extent = instruction.extent;
  switch (instruction.kind) {
    case Kind::map:
    case Kind::stack:
    case Kind::unstack:
    case Kind::sum_tile:
      break;
    case Kind::finish_distances:
    case Kind::gather:
    case Kind::put:
      steps_ = 2;
      break;
    case Kind::reduce:
    case Kind::product:
      terms_ = extent.back();
      reads_far_ = std::ranges::any_of(instruction.inputs, [&](const Operand& input) {
        return input.strides.back() != 0 && program.buffers[input.buffer].home != Home::scratch;
      });
      for (std::size_t ways = 1; ways <= std::min(warp_size, terms_); ways *= 2)
        lines_.push_back(lines_per_term(instruction, ways));
      break;
    case Kind::cholesky:
      items_ = extent[0];
      steps_ = divide_up(extent[0] * extent[0], 4);
      break;
    case Kind::solve_triangular:
      items_ = element_count(extent);
      steps_ = extent[0];
      break;
    case Kind::scatter:
      items_ = instruction.argument * extent[1];
      steps_ = extent[0];
      break;
  }
}

double Division::cycles(const Team& team, std::size_t ways) const {
  const auto steps = static_cast<double>(steps_);
  if (terms_ == 0) return cycles_for(items_ * ways, team, item_cycles * steps, 3 * steps);
  const auto terms = static_cast<double>(divide_up(terms_, ways));
  const double later_rounds = std::ceil(terms / unrolled_terms) - 1;
  const auto shuffles = static_cast<std::size_t>(std::countr_zero(ways));
  const double latency = item_cycles + terms * term_cycles + static_cast<double>(shuffles) * shuffle_cycles +
                         later_rounds * (reads_far_ ? far_round_cycles : near_round_cycles);
  const auto lines = static_cast<double>(lines_[std::min(shuffles, lines_.size() - 1)]);
  return cycles_for(items_ * ways, team, latency, terms * lines + static_cast<double>(shuffles));
}

std::size_t Division::best_ways(const Team& team) const {
  std::size_t best = 1;
  for (std::size_t ways = 2; ways <= std::min({warp_size, terms_, team.threads}); ways *= 2) {
    if (cycles(team, ways) < cycles(team, best)) best = ways;
  }
  return best;
}

}  // namespace tanml::gpu::detail
