#include "mapping/division.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <set>

namespace tanml::gpu::detail {
namespace {

// Latencies in cycles. The loads of a round of unrolled terms overlap, and most of them miss the nearest
// cache.
constexpr double item_cycles = 40;
constexpr double term_cycles = 4;
constexpr double round_cycles = 150;
constexpr double shuffle_cycles = 30;
constexpr std::size_t scalars_per_line = 32;

/// Puts the first `loops` in the order of the output's layout.
void sort_loops(Instruction& instruction, std::size_t loops) {
  std::vector<std::size_t> order(loops);
  std::iota(order.begin(), order.end(), 0);
  const Strides& out = instruction.out.strides;
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) { return out[a] > out[b]; });
  const auto permute = [&](std::vector<std::size_t>& values) {
    const std::vector<std::size_t> before = values;
    for (std::size_t loop = 0; loop < loops; ++loop) values[loop] = before[order[loop]];
  };
  permute(instruction.extent);
  for (Operand* operand : instruction.operands()) permute(operand->strides);
}

Division by_results(Instruction instruction, std::size_t loops) {
  sort_loops(instruction, loops);
  Shape parallel = instruction.extent;
  parallel.resize(loops);
  const std::size_t items = element_count(parallel);
  return {.instruction = std::move(instruction), .parallel = std::move(parallel), .items = items};
}

/// The time for a team to get through its items, at `latency` cycles each unless its loads take longer.
double cycles_for(std::size_t items, const Team& team, double latency, double loads) {
  const std::size_t warps = divide_up(std::min(items, team.threads), warp_size * team.multiprocessors);
  return static_cast<double>(divide_up(items, team.threads)) *
         std::max(latency, static_cast<double>(warps) * loads);
}

/// The cache lines that one warp reads for each term. The multiprocessor serves one a cycle.
std::size_t lines_per_term(const Division& division) {
  const std::size_t threads = std::min(warp_size, element_count(division.parallel) * division.ways);
  std::size_t count = 0;
  for (const Operand& input : division.instruction.inputs) {
    if (input.strides.back() == 0) continue;
    std::set<std::size_t> lines;
    for (std::size_t thread = 0; thread < threads; ++thread) {
      const std::size_t first = locate(thread / division.ways, division.parallel, input.strides);
      lines.insert((first + thread % division.ways * input.strides.back()) / scalars_per_line);
    }
    count += lines.size();
  }
  return count;
}

/// Sharing a sum keeps more threads busy when results are few, and lets a warp read along the summed loop.
Division share_reduction(Division division, const Team& team) {
  const std::size_t results = division.items;
  const std::size_t length = division.instruction.extent.back();
  Division best;
  for (std::size_t ways = 1; ways <= std::min(warp_size, length); ways *= 2) {
    const auto terms = static_cast<double>(divide_up(length, ways));
    const double later_rounds = std::ceil(terms / unrolled_terms) - 1;
    const auto shuffles = static_cast<double>(std::countr_zero(ways));
    division.ways = ways;
    division.items = ways == 1 ? results : round_up(results * ways, warp_size);
    const double latency =
        item_cycles + terms * term_cycles + later_rounds * round_cycles + shuffles * shuffle_cycles;
    division.cycles = cycles_for(division.items, team, latency,
                                 terms * static_cast<double>(lines_per_term(division)) + shuffles);
    if (ways == 1 || division.cycles < best.cycles) best = division;
  }
  return best;
}

/// An instruction whose items each take `steps` in turn.
Division with_steps(Division division, std::size_t steps, const Team& team) {
  const auto count = static_cast<double>(steps);
  division.cycles = cycles_for(division.items, team, item_cycles * count, 3 * count);
  return division;
}

}  // namespace

Division divide(const Instruction& instruction, const Team& team) {
  const Shape& extent = instruction.extent;
  switch (instruction.kind) {
    case Kind::map:
    case Kind::stack:
    case Kind::unstack:
    case Kind::sum_tile:
      return with_steps(by_results(instruction, extent.size()), 1, team);
    case Kind::reduce:
    case Kind::product:
      return share_reduction(by_results(instruction, extent.size() - 1), team);
    case Kind::finish_distances: {
      Division division = by_results(instruction, 2);
      division.items = round_up(division.items, warp_size);
      return with_steps(std::move(division), 2, team);
    }
    case Kind::cholesky:
      return with_steps({.instruction = instruction, .items = extent[0]}, extent[0] * extent[0] / 4, team);
    case Kind::solve_triangular:
      return with_steps({.instruction = instruction, .items = element_count(extent)}, extent[0], team);
    case Kind::gather:
    case Kind::put:
      return with_steps({.instruction = instruction, .parallel = extent, .items = element_count(extent)}, 2,
                        team);
    case Kind::scatter:
      break;
  }
  // An item owns one column of some of the rows, and looks at every position in turn.
  const std::size_t owners = std::clamp<std::size_t>(team.threads / extent[1], 1, instruction.argument);
  return with_steps({.instruction = instruction, .items = owners * extent[1]}, extent[0], team);
}

bool has_inner_barriers(const Instruction& instruction) {
  return instruction.kind == Kind::cholesky || instruction.kind == Kind::solve_triangular;
}

bool follows_items(const Division& division, const Operand& operand) {
  const Instruction& instruction = division.instruction;
  if (division.parallel.empty() || division.ways > 1 || !is_contiguous(division.parallel, operand.strides))
    return false;
  // A gather reads wherever its positions say, and a warp recomputes distances together.
  if (instruction.kind == Kind::gather || instruction.kind == Kind::finish_distances)
    return &operand == &instruction.out;
  if (instruction.kind == Kind::put) return &operand == &instruction.inputs.front();
  return division.parallel.size() == instruction.extent.size() || operand.strides.back() == 0;
}

}  // namespace tanml::gpu::detail
