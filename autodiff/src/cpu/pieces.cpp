#include "cpu/pieces.hpp"

#include <algorithm>
#include <bit>

#include "cpu/kernels/kernels.hpp"

namespace tanml::autodiff::detail::cpu {
namespace {

/// Makes the tiles the columns of a per-task product that has only one.
Instruction fold_tiles(const Program& program, Instruction product) {
  product.extent[1] = divide_up(product.tasks.size(), program.target.lanes);
  for (Operand* operand : product.operands()) {
    const Buffer& buffer = program.buffers[operand->buffer];
    operand->strides[1] = buffer.tasks > 0 ? buffer.size : 0;
  }
  return product;
}

/// Cuts each of some instructions along a loop, into at most so many pieces of whole granules.
std::vector<Instruction> cut(const std::vector<Instruction>& wholes, std::size_t loop, std::size_t granule,
                             std::size_t pieces) {
  const std::size_t length = wholes.front().extent[loop];
  const std::size_t granules = divide_up(length, granule);
  pieces = std::min(pieces, granules);
  std::vector<Instruction> parts;
  for (const Instruction& whole : wholes) {
    for (std::size_t piece = 0; piece < pieces; ++piece) {
      parts.push_back(part_of(whole, loop, granules * piece / pieces * granule,
                              std::min(length, granules * (piece + 1) / pieces * granule)));
    }
  }
  return parts;
}

std::vector<Instruction> cut_by_results(const Program& program, const Instruction& instruction) {
  constexpr std::size_t most_pieces = 64;
  if (instruction.kind == Kind::cholesky || instruction.kind == Kind::solve_triangular ||
      instruction.kind == Kind::scatter) {
    return {instruction};
  }
  const bool product = instruction.kind == Kind::product;
  const auto affordable =
      static_cast<std::size_t>(cycles_of(program, instruction) / (product ? 25'000 : 4000));
  const std::size_t pieces = std::clamp<std::size_t>(std::bit_floor(affordable), 2, most_pieces);
  const std::size_t line = instruction.tasks.shared() ? program.target.lanes : 1;
  if (!product) return cut({instruction}, 0, instruction.out.strides[0] == 1 ? line : 1, pieces);

  // A piece should have enough rows to repay fetching the second factor, and keep whole register blocks.
  const std::size_t rows = instruction.extent[0];
  const std::size_t columns = largest_block.lines * line;
  const std::size_t by_rows =
      is_broad(program, instruction) ? 1 : std::clamp<std::size_t>(std::bit_floor(rows / 64), 2, pieces);
  return cut(cut({instruction}, 0, rows >= 48 ? 6 : 1, by_rows), 1, columns, pieces / by_rows);
}

/// Whether it is AAᵀ, plus at most one number.
bool is_symmetric(const Instruction& product) {
  if (!product.multiplies_long_rows() || product.extent[0] != product.extent[1]) return false;
  const Operand& a = product.inputs[0];
  const Operand transposed{a.buffer, a.offset, {0, a.strides[0], a.strides[2]}};
  return product.inputs[1] == transposed &&
         (!product.has_addend() || product.inputs[2].strides == Strides(3));
}

/// Squares on the diagonal and below it. Each of the latter is then copied to its place above.
std::vector<Piece> cut_lower_triangle(const Instruction& product) {
  const std::size_t rows = product.extent[0];
  // The kernel's blocks have 4 or 5 rows.
  const std::size_t side = round_up(divide_up(rows, 8), 20);
  std::vector<Piece> pieces;
  for (std::size_t top = 0; top < rows; top += side) {
    const Instruction band = part_of(product, 0, top, std::min(rows, top + side));
    for (std::size_t left = 0; left < top; left += side) {
      const Instruction square = part_of(band, 1, left, left + side);
      const Operand& out = product.out;
      const std::size_t row = out.strides[0];
      pieces.push_back({square,
                        {.extent = {side, square.extent[0]},
                         .out = {out.buffer, out.offset + left * row + top, {row, 1}},
                         .inputs = {{out.buffer, square.out.offset, {1, row}}}}});
    }
    pieces.push_back({part_of(band, 1, top, top + band.extent[0])});
  }
  return pieces;
}

}  // namespace

Instruction part_of(Instruction instruction, std::size_t loop, std::size_t begin, std::size_t end) {
  instruction.extent[loop] = end - begin;
  for (Operand* operand : instruction.operands()) operand->offset += begin * operand->strides[loop];
  return instruction;
}

double cycles_of(const Program& program, const Instruction& instruction) {
  constexpr double call = 20;
  const bool vectorised =
      instruction.kind == Kind::map || instruction.kind == Kind::reduce || instruction.kind == Kind::product;
  const double lines =
      static_cast<double>(instruction.work()) /
      (instruction.tasks.shared() && vectorised ? static_cast<double>(program.target.lanes) : 1);
  return call + lines * (instruction.kind == Kind::product ? 0.6 : vectorised ? 1.5 : 3);
}

bool is_broad(const Program& program, const Instruction& product) {
  const std::size_t line = product.tasks.shared() ? program.target.lanes : 1;
  return product.extent[1] >= std::max(4 * product.extent[0], 2 * largest_block.lines * line);
}

std::vector<Piece> pieces_of(const Program& program, const Instruction& wide) {
  if (is_symmetric(wide)) return cut_lower_triangle(wide);
  std::vector<Piece> pieces;
  for (const Instruction& part :
       cut_by_results(program, wide.tasks.shared() ? wide : fold_tiles(program, wide)))
    pieces.push_back({part});
  return pieces;
}

double mirrored_flop(const Program& program) {
  std::size_t terms = 0;
  for (const Stage& stage : program.stages) {
    const Instruction& first = stage.instructions.front();
    if (stage.domain != Domain::wide || !is_symmetric(first)) continue;
    for (const Piece& piece : cut_lower_triangle(first)) terms += piece.size() > 1 ? piece.front().work() : 0;
  }
  return 2 * static_cast<double>(terms);
}

}  // namespace tanml::autodiff::detail::cpu
