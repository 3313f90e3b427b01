#include <algorithm>
#include <limits>

#include "cpu/assembler.hpp"

namespace tanml::autodiff::detail::cpu {
namespace {

/// `count` blocks of `size`, from `begin` on.
struct Run {
  std::size_t begin;
  std::size_t count;
  std::size_t size;
};

/// Cuts a length into the fewest blocks of at most `largest`, as even as can be. If `last_apart`, the last
/// block is a run of its own.
std::vector<Run> cut(std::size_t length, std::size_t largest, bool last_apart) {
  const std::size_t blocks = divide_up(length, largest);
  const std::size_t size = length / blocks;
  const std::size_t longer = length % blocks;
  const std::size_t apart = last_apart ? 1 : 0;
  std::vector<Run> runs{{0, longer, size + 1},
                        {longer * (size + 1), blocks - longer - apart, size},
                        {length - size, apart, size}};
  std::erase_if(runs, [](const Run& run) { return run.count == 0; });
  return runs;
}

/// Issue slots for one term. A block is bound by its multiplications, its loads or the latency of one
/// addition.
double cost(const Step& product, Block largest) {
  double total = 0;
  for (const Run& rows : cut(product.extent[0], largest.rows, false)) {
    for (const Run& lines : cut(product.extent[1], largest.lines, false)) {
      const double loads =
          static_cast<double>(lines.size) + static_cast<double>(rows.size) * (product.in[0].splat ? 0.5 : 1);
      const double block = std::max(static_cast<double>(rows.size * lines.size), 6.0) + 0.5 * loads;
      total += block * static_cast<double>(rows.count * lines.count);
    }
  }
  return total;
}

Block best_block(Flavor flavor, const Step& product) {
  Block best;
  double least = std::numeric_limits<double>::infinity();
  for (std::size_t lines = 1; lines <= largest_block.lines; ++lines) {
    Block block{.rows = largest_block.rows, .lines = lines};
    while (block.rows > 0 && product_kernel(flavor, block, product.in[0].splat) == nullptr) --block.rows;
    if (block.rows == 0) break;
    if (const double own = cost(product, block); own < least) {
      best = block;
      least = own;
    }
  }
  return best;
}

/// Whether the second factor's rows lie so far apart, that a compact copy is repaid within a few blocks. It
/// is not where they are an odd number of lines apart, and lie in the second-level cache.
bool worth_packing(const Step& product, Precision precision) {
  const std::size_t apart = product.in[1].strides[2] * scalar_bytes(precision);
  constexpr std::size_t cached_bytes = 1 << 18;
  const bool is_spaced = apart % (2 * line_bytes) == line_bytes && apart * product.extent[2] <= cached_bytes;
  return product.in[0].splat && product.extent[2] >= 8 && apart >= 8 * line_bytes && !is_spaced;
}

void append_blocks(Flavor flavor, const Step& product, Block largest, std::vector<Step>& steps) {
  for (const Run& lines : cut(product.extent[1], largest.lines, product.tail > 0)) {
    const bool last = lines.begin + lines.count * lines.size == product.extent[1];
    const bool half = last && lines.size == 1 && product.tail > 0 &&
                      product.tail * scalar_bytes(flavor.precision) <= line_bytes / 2 &&
                      product_kernel(flavor, {.lines = 0}, true) != nullptr;
    for (const Run& rows : cut(product.extent[0], half ? largest_block.rows : largest.rows, false)) {
      Step& step = steps.emplace_back(product);
      step.form = Form::product;
      step.block = {.rows = rows.size, .lines = half ? 0 : lines.size};
      step.kernel = product_kernel(flavor, step.block, product.in[0].splat);
      step.packs = product.packs && rows.count >= 4;
      step.extent[0] = static_cast<std::uint32_t>(rows.count);
      step.extent[1] = static_cast<std::uint32_t>(lines.count);
      if (!last) step.tail = 0;
      step.advance(0, rows.begin, scalar_bytes(flavor.precision));
      step.advance(1, lines.begin, scalar_bytes(flavor.precision));
    }
  }
}

}  // namespace

void append_product_blocks(Flavor flavor, const Step& product, std::vector<Step>& steps) {
  const Block block = best_block(flavor, product);
  const std::size_t terms = product.extent[2];
  const bool panel_is_reused = product.extent[0] > block.rows;
  const std::size_t lines = std::min<std::size_t>(block.lines, product.extent[1]);
  const std::size_t passes = panel_is_reused ? divide_up(terms, panel_lines / lines) : 1;
  for (std::size_t pass = 0; pass < passes; ++pass) {
    const std::size_t begin = terms * pass / passes;
    Step part = product;
    part.packs = panel_is_reused && worth_packing(product, flavor.precision);
    part.extent[2] = static_cast<std::uint32_t>(terms * (pass + 1) / passes - begin);
    part.advance(2, begin, scalar_bytes(flavor.precision));
    if (pass > 0) {
      part.has_addend = true;
      part.in[2] = part.out;
    }
    if (pass + 1 < passes) part.op = Op::identity;
    append_blocks(flavor, part, block, steps);
  }
}

}  // namespace tanml::autodiff::detail::cpu
