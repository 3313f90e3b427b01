#include "launch/launch.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "launch/dependencies.hpp"
#include "mapping/division.hpp"
#include "mapping/layout.hpp"

namespace tanml::gpu::detail {
namespace {

/// What every multiprocessor since sm_75 can hold at once.
constexpr std::size_t resident_threads = 1024;
/// So many times what runs at once evens out the load; more would only be more to schedule.
constexpr std::size_t most_waves = 4;
/// The kernels number them in 32 bits.
constexpr std::size_t most_strand_threads = std::size_t{1} << 30;

/// A strand before its team is chosen.
struct Work {
  std::vector<Instruction> code;
  /// Whether a team may have several blocks.
  bool spreads = false;
  std::vector<Division> divisions{};
  std::size_t scratch_bytes = 0;
  // If it spreads.
  std::size_t ways = 1;
  std::size_t team = 0;

  std::size_t tiles() const { return std::max<std::size_t>(code.front().tasks.size(), 1); }

  double cycles(const Team& share, std::size_t with_ways) const {
    double total = 0;
    for (const Division& division : divisions) total += division.cycles(share, with_ways);
    return total;
  }
};

/// In cycles: for one tile, and as the share of the whole GPU that all tiles take.
struct Cost {
  double latency = 0;
  double load = 0;
};

void count_parts(Pass& pass, std::size_t team) {
  const auto exchanges = [](const Instruction& instruction) {
    return instruction.kind == Kind::finish_distances;
  };
  pass.parts = pass.code.front().results() * pass.ways;
  if (pass.ways > 1 || std::ranges::any_of(pass.code, exchanges))
    pass.parts = round_up(pass.parts, std::min(team, warp_size));
}

class Planner {
 public:
  Planner(const Program& program, std::span<const Stage* const> stages, const Tuning& tuning)
      : program_(program),
        tuning_(tuning),
        scalar_(scalar_bytes(program.precision)),
        launch_{.usage = {program, stages}} {
    for (const Stage* stage : stages) add_work(*stage);
  }

  Launch plan() {
    // The first size wins a tie.
    constexpr std::array<std::size_t, 5> sizes{128, 64, 256, 512, 1024};
    std::array<double, sizes.size()> cycles{};
    std::ranges::transform(sizes, cycles.begin(), [&](std::size_t threads) { return cycles_with(threads); });
    launch_.threads = sizes.at(std::ranges::min_element(cycles) - cycles.begin());
    for (Work& work : works_) add_strand(work.spreads ? across_blocks(work) : within_block(work));
    launch_.resident_blocks =
        std::min(divide_up(launch_.blocks, tuning_.multiprocessors), resident_threads / launch_.threads);
    return std::move(launch_);
  }

 private:
  void add_work(const Stage& stage) {
    const Instruction& first = stage.instructions.front();
    const bool spreads =
        stage.domain == Domain::elements || (stage.domain == Domain::wide && !has_inner_barriers(first));
    // Where the tasks alone fill the GPU, more blocks would gain nothing.
    const bool splits = spreads || first.tasks.size() <= most_waves * tuning_.multiprocessors;
    for (std::vector<Instruction>& code :
         splits ? split_into_strands(program_, stage, launch_.usage) : std::vector(1, stage.instructions)) {
      Work& work = works_.emplace_back(Work{.code = std::move(code), .spreads = spreads});
      for (const Instruction& instruction : work.code) work.divisions.emplace_back(program_, instruction);
      work.scratch_bytes = Scratch(program_, work.code, SIZE_MAX).shared_size * scalar_;
      if (spreads) choose_spread(work);
    }
  }

  /// How many teams a multiprocessor holds.
  std::size_t resident_teams(const Work& work, std::size_t threads) const {
    const std::size_t by_memory = 2 * tuning_.shared_bytes / std::max<std::size_t>(work.scratch_bytes, 1);
    return std::min(resident_threads / threads, std::max<std::size_t>(by_memory, 2));
  }

  Team team_of(const Work& work, std::size_t threads) const {
    const std::size_t beside =
        std::min(divide_up(work.tiles(), tuning_.multiprocessors), resident_teams(work, threads));
    return {threads, 1 / static_cast<double>(beside)};
  }

  /// Larger teams finish a tile sooner, but fewer of them run at once.
  Cost cost_of(const Work& work, std::size_t threads) const {
    const Team team = team_of(work, threads);
    const double barrier = threads > warp_size ? 20 + static_cast<double>(threads) / 16 : 10;
    double latency = 0;
    for (const Division& division : work.divisions)
      latency += division.cycles(team, division.best_ways(team)) + barrier;
    const std::size_t at_once = tuning_.multiprocessors * resident_teams(work, threads);
    return {latency, latency * static_cast<double>(work.tiles()) / static_cast<double>(at_once)};
  }

  /// The whole block, or up to a warp of it if all its teams' temporaries then fit in shared memory.
  std::pair<std::size_t, Cost> best_team(const Work& work, std::size_t block) const {
    constexpr double never = std::numeric_limits<double>::infinity();
    std::pair best(block, block <= tuning_.largest_team && block >= tuning_.smallest_team
                              ? cost_of(work, block)
                              : Cost{never});
    for (std::size_t threads = std::min(warp_size, tuning_.largest_team); threads >= tuning_.smallest_team;
         threads /= 2) {
      if (block / threads * (work.scratch_bytes + warp_size * scalar_) > tuning_.shared_bytes) break;
      const Cost cost = cost_of(work, threads);
      if (cost.latency + cost.load < best.second.latency + best.second.load) best = {threads, cost};
    }
    return best;
  }

  /// A tile's share of the GPU, if only so many multiprocessors take part.
  Team share_of(const Work& work, double multiprocessors) const {
    return {round_up(divide_up(tuning_.multiprocessors * resident_threads, work.tiles()), warp_size),
            multiprocessors / static_cast<double>(work.tiles())};
  }

  /// All its instructions are one pass, so they must agree on the ways.
  void choose_spread(Work& work) const {
    const Team share = share_of(work, static_cast<double>(tuning_.multiprocessors));
    for (const Division& division : work.divisions) {
      if (const std::size_t ways = division.best_ways(share);
          work.cycles(share, ways) < work.cycles(share, work.ways))
        work.ways = ways;
    }
    work.team =
        std::min(round_up(work.divisions.front().items() * work.ways, warp_size), most_waves * share.threads);
  }

  /// Large blocks leave multiprocessors idle.
  Cost spread_cost(const Work& work, std::size_t block) const {
    const std::size_t blocks = divide_up(work.tiles() * work.team, block);
    const double busy =
        static_cast<double>(blocks) / static_cast<double>(divide_up(blocks, tuning_.multiprocessors));
    return {.latency = work.cycles(share_of(work, busy), work.ways)};
  }

  double cycles_with(std::size_t block) const {
    Cost all;
    for (const Work& work : works_) {
      const Cost own = work.spreads ? spread_cost(work, block) : best_team(work, block).second;
      all = {std::max(all.latency, own.latency), all.load + own.load};
    }
    return all.latency + all.load;
  }

  static Strand across_blocks(Work& work) {
    const std::size_t tiles = work.tiles();
    Pass pass{.ways = work.ways, .code = std::move(work.code)};
    count_parts(pass, work.team);
    return {.tiles = tiles, .team = work.team, .teams = tiles, .passes = {std::move(pass)}};
  }

  Strand within_block(Work& work) const {
    const std::size_t threads = best_team(work, launch_.threads).first;
    const std::size_t alignment = program_.target.alignment;
    Strand strand{.tiles = work.tiles(),
                  .team = threads,
                  .teams = work.tiles(),
                  .scratch = {program_, work.code, tuning_.shared_bytes / scalar_ / alignment * alignment}};
    // The teams of a warp then start in different banks of the shared memory.
    std::size_t& shared = strand.scratch.shared_size;
    if (threads < warp_size && shared > 0) shared += (warp_size + threads - shared % warp_size) % warp_size;
    // Each team needs room of its own to spill, so then a few take the tasks in turn.
    if (strand.scratch.spill_size > 0)
      strand.teams = std::min(strand.tiles, most_waves * tuning_.multiprocessors);
    strand.teams = std::min(strand.teams, most_strand_threads / threads);
    add_passes(work, strand);
    return strand;
  }

  void add_passes(Work& work, Strand& strand) const {
    const Team team = team_of(work, strand.team);
    Footprint footprint(program_, strand.scratch);
    for (std::size_t index = 0; index < work.code.size(); ++index) {
      Instruction& instruction = work.code[index];
      const std::size_t ways = work.divisions[index].best_ways(team);
      const bool sums = instruction.kind == Kind::reduce || instruction.kind == Kind::product;
      const auto can_join = [&](const Pass& pass) {
        const Instruction& first = pass.code.front();
        return instruction.result_loops() > 0 && first.result_loops() > 0 &&
               first.results() == instruction.results() && (!sums || ways == pass.ways) &&
               !footprint.clashes(instruction, pass.ways);
      };
      if (strand.passes.empty() || !can_join(strand.passes.back()))
        strand.passes.push_back({.waits = footprint.clashes(instruction, ways), .ways = ways});
      Pass& pass = strand.passes.back();
      if (pass.waits && pass.code.empty()) footprint.clear();
      footprint.add(instruction, pass.ways);
      pass.code.push_back(std::move(instruction));
    }
    for (Pass& pass : strand.passes) count_parts(pass, strand.team);
  }

  /// Gives it the next blocks of the grid.
  void add_strand(Strand strand) {
    strand.first_block = launch_.blocks;
    strand.end_block = launch_.blocks += divide_up(strand.teams * strand.team, launch_.threads);
    strand.spill_start = spill_start(program_) + launch_.spill_size;
    launch_.spill_size += strand.teams * strand.scratch.spill_size;
    const std::size_t teams_in_block = std::min(divide_up(launch_.threads, strand.team), strand.teams);
    launch_.shared_bytes =
        std::max(launch_.shared_bytes, teams_in_block * strand.scratch.shared_size * scalar_);
    launch_.strands.push_back(std::move(strand));
  }

  const Program& program_;
  const Tuning& tuning_;
  std::size_t scalar_;
  Launch launch_;
  std::vector<Work> works_;
};

}  // namespace

Launch plan_launch(const Program& program, std::span<const Stage* const> stages, const Tuning& tuning) {
  return Planner(program, stages, tuning).plan();
}

}  // namespace tanml::gpu::detail
