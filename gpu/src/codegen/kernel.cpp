#include "codegen/kernel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "codegen/dependencies.hpp"
#include "codegen/instructions.hpp"
#include "mapping/layout.hpp"

namespace tanml::gpu::detail {
namespace {

/// What every multiprocessor since sm_75 can hold at once.
constexpr std::size_t resident_threads = 1024;
/// A kernel's parameters have room for 32,764 bytes.
constexpr std::size_t most_arrays = 4000;

/// Whether the stage's team is all its blocks together. Otherwise each block does a tile alone.
bool spans_blocks(const Stage& stage) {
  const Instruction& first = stage.instructions.front();
  if (stage.domain == Domain::wide) return first.tasks.shared() && !has_inner_barriers(first);
  return stage.domain == Domain::chunks;
}

std::size_t tiles_of(const Stage& stage) {
  return std::max<std::size_t>(stage.instructions.front().tasks.size(), 1);
}

std::vector<Division> divide_all(const Stage& stage, const Team& team) {
  std::vector<Division> divisions;
  divisions.reserve(stage.instructions.size());
  for (const Instruction& instruction : stage.instructions) divisions.push_back(divide(instruction, team));
  return divisions;
}

class KernelWriter {
 public:
  KernelWriter(const Program& program, std::span<const Stage* const> stages, const Tuning& tuning)
      : program_(program), tuning_(tuning), usage_(program, stages) {
    for (const Stage* stage : stages) {
      // Where the tasks alone fill the GPU, more blocks would gain nothing.
      const bool splits = !spans_blocks(*stage) && tiles_of(*stage) <= 4 * tuning.multiprocessors;
      for (Stage& part : splits ? split_into_strands(program, *stage, usage_) : std::vector{*stage}) {
        stages_.push_back(std::move(part));
      }
    }
  }

  Kernel write(std::string& source) {
    if (usage_.arrays.size() > most_arrays) {
      throw Error(fmt::format("a step of the plan uses {} arrays, but the CUDA back end takes at most {}",
                              usage_.arrays.size(), most_arrays));
    }
    kernel_ = {.name = fmt::format("phase_{}", stages_.front().phase),
               .threads = choose_threads(),
               .arrays = {usage_.arrays.begin(), usage_.arrays.end()}};
    std::string body;
    for (const Stage& stage : stages_) body += stage_source(stage);
    source += fmt::format("\nextern \"C\" __global__ void __launch_bounds__({}) {}({}) {{\n{}}}\n",
                          kernel_.threads, kernel_.name, parameters(), body);
    return kernel_;
  }

 private:
  /// What the kernel never writes is `restrict`, so that its loads can start early, even before a barrier.
  /// What it writes must not be, because other threads read that.
  std::string parameters() const {
    std::string list = "T* memory, const T* __restrict__ settled";
    for (const BufferId array : kernel_.arrays) {
      list += (usage_.changed.contains(array) ? ", T* " : ", const T* __restrict__ ") +
              buffer_name(program_, array);
    }
    return list;
  }

  /// Larger blocks finish a tile sooner, but fewer of them run at once.
  double cycles_with(std::size_t threads) const {
    const std::size_t at_once = tuning_.multiprocessors * (resident_threads / threads);
    const double barrier = 20 + static_cast<double>(threads) / 16;
    double longest = 0;
    double total = 0;
    for (const Stage& stage : stages_) {
      if (spans_blocks(stage)) continue;
      double tile = 0;
      for (const Division& division : divide_all(stage, {threads})) tile += division.cycles + barrier;
      longest = std::max(longest, tile);
      total += tile * static_cast<double>(tiles_of(stage));
    }
    return longest + total / static_cast<double>(at_once);
  }

  /// The first size wins a tie, as it does if every stage spans blocks.
  std::size_t choose_threads() const {
    constexpr std::array<std::size_t, 5> sizes{128, 64, 256, 512, 1024};
    std::array<double, sizes.size()> cycles{};
    std::transform(sizes.begin(), sizes.end(), cycles.begin(),
                   [&](std::size_t size) { return cycles_with(size); });
    return sizes.at(std::min_element(cycles.begin(), cycles.end()) - cycles.begin());
  }

  /// Gives the stage the next blocks of the grid.
  std::string stage_source(const Stage& stage) {
    const std::size_t scalar = scalar_bytes(program_.precision);
    const std::size_t alignment = program_.target.alignment;
    const Places places(program_, stage, usage_, tuning_.shared_bytes / scalar / alignment * alignment);
    kernel_.shared_bytes = std::max(kernel_.shared_bytes, places.shared_size() * scalar);
    const std::size_t first = kernel_.blocks;
    const std::string body =
        spans_blocks(stage) ? across_blocks(stage, places) : block_by_block(stage, places);
    return fmt::format("{}if (blockIdx.x < {}) {{\nconst Index block = Index(blockIdx.x) - {};\n{}}}\n",
                       first > 0 ? "else " : "", kernel_.blocks, first, body);
  }

  std::string across_blocks(const Stage& stage, const Places& places) {
    const Team machine{tuning_.multiprocessors * resident_threads, tuning_.multiprocessors};
    const std::vector<Division> divisions = divide_all(stage, machine);
    // Several times what runs at once evens out the load; more would only be more to schedule.
    const std::size_t blocks = divide_up(std::min(divisions[0].items, 4 * machine.threads), kernel_.threads);
    const std::size_t threads = blocks * kernel_.threads;
    kernel_.blocks += blocks;
    return fmt::format("const Index thread = block * {} + Index(threadIdx.x);\n{}", kernel_.threads,
                       instructions_source(divisions, threads, places));
  }

  std::string tile_source(const Stage& stage, const Places& places) const {
    const std::vector<Division> divisions = divide_all(stage, {kernel_.threads});
    const std::vector<bool> waits = needs_barriers(divisions, places);
    std::string body;
    for (std::size_t begin = 0, end = 1; begin < divisions.size(); begin = end++) {
      while (end < divisions.size() && !waits[end] && can_share_loop(divisions[begin], divisions[end])) ++end;
      if (waits[begin]) body += "__syncthreads();\n";
      body += instructions_source(std::span(divisions).subspan(begin, end - begin), kernel_.threads, places);
    }
    return body;
  }

  std::string block_by_block(const Stage& stage, const Places& places) {
    const std::string body = tile_source(stage, places);
    // Each block needs room of its own to spill, so then a few blocks take the tasks in turn.
    const std::size_t tiles = tiles_of(stage);
    const std::size_t blocks = places.spill_size() > 0 ? std::min(tiles, 4 * tuning_.multiprocessors) : tiles;
    std::string head = "const Index thread = Index(threadIdx.x);\n";
    if (places.spill_size() > 0) {
      head += fmt::format("T* const spill = memory + {} + block * {};\n",
                          spill_start(program_) + kernel_.spill_size, places.spill_size());
    }
    kernel_.blocks += blocks;
    kernel_.spill_size += blocks * places.spill_size();
    if (blocks == tiles) return head + "const Index task = block;\n" + body;
    return fmt::format(
        "{}#pragma unroll 1\nfor (Index task = block; task < {}; task += {}) {{\n{}__syncthreads();\n}}\n",
        head, tiles, blocks, body);
  }

  const Program& program_;
  const Tuning& tuning_;
  Usage usage_;
  std::vector<Stage> stages_;
  Kernel kernel_;
};

}  // namespace

Kernel write_kernel(const Program& program, std::span<const Stage* const> stages, const Tuning& tuning,
                    std::string& source) {
  return KernelWriter(program, stages, tuning).write(source);
}

}  // namespace tanml::gpu::detail
