#include <algorithm>
#include <map>

#include "compiler/passes.hpp"

namespace tanml::autodiff::detail {
namespace {

/// A second factor with at most so many elements stays in the second-level cache from chunk to chunk.
constexpr std::size_t cached_factor = std::size_t{96} * 1024;

std::size_t second_factor(const Instruction& instruction) {
  return instruction.kind == Kind::product ? instruction.extent[1] * instruction.extent[2] : 0;
}

/// A few hundred rows are often a row for each task. Chunks like tiles of tasks then keep a row with one
/// worker, and a chunk of a square matrix in the first-level cache. But a large factor needs more rows to
/// repay fetching it, and other chunks have about 64.
std::size_t chunk_of_rows(std::size_t rows, std::size_t largest_factor) {
  constexpr std::size_t tile = 16;
  // Fewer than 6 tiles divide too unevenly, and with more than 32 a chunk of a square matrix is too large.
  if (rows >= 6 * tile && rows <= 32 * tile && largest_factor <= cached_factor / 4) return tile;
  return divide_up(rows, std::max<std::size_t>(round_up(rows / 64, 2), 2));
}

class Chooser {
 public:
  explicit Chooser(Draft& draft)
      : draft_(draft), target_(draft.program.target), rows_of_(draft.program.buffers.size()) {
    for (const Instruction& instruction : draft.code) {
      const bool contracts =
          instruction.kind == Kind::product && instruction.extent[2] > instruction.extent[0];
      if (instruction.extent.size() > 1 && is_large(instruction) && has_short_rows(instruction) &&
          !contracts) {
        std::size_t& largest_factor = tall_[instruction.extent[0]];
        largest_factor = std::max(largest_factor, second_factor(instruction));
      }
    }
  }

  StageKey choose(std::size_t index) {
    Instruction& instruction = draft_.code[index];
    if (instruction.external) return {Domain::wide, index};
    if (instruction.spread) return StageKey::of_elements(instruction);
    if (!instruction.tasks.shared()) {
      if (instruction.kind == Kind::stack) rows_of_[instruction.out.buffer] = instruction.tasks.size();
      return folds_tiles(instruction) ? StageKey{Domain::wide, index}
                                      : StageKey{Domain::tasks, Access::id(instruction.tasks)};
    }
    if (is_flat(instruction)) restore_rows(instruction);
    if (const std::size_t rows = instruction.extent[0]; tall_.contains(rows) && has_short_rows(instruction)) {
      if (is_large(instruction) || reads_rows(instruction, rows)) {
        rows_of_[instruction.out.buffer] = rows;
        return {Domain::chunks, rows, chunk_of_rows(rows, tall_[rows])};
      }
    }
    if (!is_large(instruction)) return {};
    return is_flat(instruction) ? StageKey{Domain::chunks, instruction.extent[0], target_.chunk}
                                : StageKey{Domain::wide, index};
  }

 private:
  /// Tile by tile, a large shared matrix would be fetched again for every few tasks.
  bool folds_tiles(const Instruction& instruction) const {
    return instruction.kind == Kind::product && draft_.buffer_of(instruction.inputs[0]).tasks == 0 &&
           instruction.extent[1] == 1 && instruction.work() > target_.large_matrix &&
           instruction.tasks.size() > target_.lanes;
  }

  bool is_large(const Instruction& instruction) const {
    return instruction.work() > target_.large_work * (instruction.kind == Kind::product ? 12 : 1);
  }

  static bool is_flat(const Instruction& instruction) {
    return instruction.kind == Kind::map && instruction.extent.size() == 1 &&
           instruction.out.strides[0] == 1 && instruction.inputs[0].strides[0] <= 1;
  }

  /// Whether the first loop is long and can be cut anywhere, and a few dozen turns of it fit in the cache.
  bool has_short_rows(const Instruction& instruction) const {
    const Shape& extent = instruction.extent;
    const bool matrices = instruction.kind == Kind::product || instruction.kind == Kind::finish_distances;
    const bool divisible = matrices || instruction.kind == Kind::map || instruction.kind == Kind::reduce ||
                           instruction.kind == Kind::gather;
    if (!instruction.tasks.shared() || !divisible || extent[0] < 32) return false;
    const std::size_t row = matrices ? std::max(extent[1], extent[2]) : instruction.work() / extent[0];
    return row <= target_.longest_row / (second_factor(instruction) > cached_factor ? 2 : 1);
  }

  bool reads_rows(const Instruction& instruction, std::size_t rows) const {
    return std::any_of(instruction.inputs.begin(), instruction.inputs.end(),
                       [&](const Operand& input) { return rows_of_[input.buffer] == rows; });
  }

  void restore_rows(Instruction& map) const {
    const std::size_t length = map.extent[0];
    for (const Operand& source : map.inputs) {
      const std::size_t rows = rows_of_[source.buffer];
      if (!tall_.contains(rows) || length == rows || length % rows != 0 ||
          length / rows > target_.longest_row)
        continue;
      map.extent = {rows, length / rows};
      for (Operand* operand : map.operands())
        operand->strides = {operand->strides[0] * map.extent[1], operand->strides[0]};
      return;
    }
  }

  Draft& draft_;
  const Target& target_;
  // The numbers of rows that have enough work to be worth chunking, and the largest second factor of each.
  std::map<std::size_t, std::size_t> tall_;
  std::vector<std::size_t> rows_of_;  // For each buffer, its rows, if it is written by rows.
};

}  // namespace

std::vector<StageKey> choose_stage_keys(Draft& draft) {
  Chooser chooser(draft);
  std::vector<StageKey> keys(draft.code.size());
  for (std::size_t index = 0; index < keys.size(); ++index) keys[index] = chooser.choose(index);
  return keys;
}

}  // namespace tanml::autodiff::detail
