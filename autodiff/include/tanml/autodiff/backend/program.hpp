// What the compiler makes of a tape, and what the compiling back ends run.
// This is part of the interface for back ends: see backend.hpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tanml/autodiff/backend/backend.hpp"
#include "tanml/autodiff/backend/op.hpp"

namespace tanml::autodiff::backend {

/// For each axis, the distance in elements between neighbours.
using Strides = std::vector<std::size_t>;

/// An axis of length 1 gets stride 0. In an instruction it may have any.
inline Strides row_major(const Shape& shape) {
  Strides strides(shape.size());
  std::size_t step = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = shape[axis] == 1 ? 0 : step;
    step *= shape[axis];
  }
  return strides;
}

/// The strides that show a value in the larger shape that it broadcasts to.
inline Strides stretched(Strides strides, const Shape& to) {
  strides.insert(strides.begin(), to.size() - strides.size(), 0);
  return strides;
}

/// Where the element with a row-major position in `shape` lies.
inline std::size_t locate(std::size_t position, const Shape& shape, const Strides& strides) {
  std::size_t offset = 0;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    offset += position % shape[axis] * strides[axis];
    position /= shape[axis];
  }
  return offset;
}

/// Whether the loops step through consecutive elements.
bool is_contiguous(const Shape& extent, const Strides& strides);

constexpr std::size_t divide_up(std::size_t count, std::size_t size) { return (count + size - 1) / size; }
constexpr std::size_t round_up(std::size_t count, std::size_t size) { return divide_up(count, size) * size; }

/// What the compiler needs to know of a back end.
struct Target {
  /// The tasks in a tile. Element e of task t of a per-task buffer is scalar (t / lanes · size + e) · lanes +
  /// t % lanes.
  std::size_t lanes = 1;
  /// Buffers in the arena and the scratch start at multiples of this many scalars. Constants need not.
  std::size_t alignment = 1;
  /// The elements in a tile of a chunked stage of flat maps.
  std::size_t chunk = 1024;
  /// Instructions on tall matrices with rows up to this length are chunked by rows. 0 leaves only flat maps
  /// chunked.
  std::size_t longest_row = 0;
  /// A shared instruction with more loop iterations than this is worth spreading over threads.
  std::size_t large_work = 16384;
  /// A product of per-task rows with a shared matrix of more elements than this is done for all tasks at
  /// once.
  std::size_t large_matrix = 32768;
};

using BufferId = std::uint32_t;

enum class Home : std::uint8_t {
  store,      ///< `address` indexes Program::arrays.
  constants,  ///< `address` is a position in Program::constants.
  arena,      ///< Lives from one stage to a later one. `address` is in scalars.
  scratch,    ///< Lives within one tile of one stage, and holds that tile alone. `address` is in scalars.
};

struct Buffer {
  std::size_t size = 0;   ///< Elements, for one task.
  std::size_t tasks = 0;  ///< 0 if shared.
  Home home = Home::arena;
  std::size_t address = 0;
};

/// The element for a loop index is offset + Σ index · stride.
struct Operand {
  BufferId buffer = 0;
  std::size_t offset = 0;
  Strides strides{};

  bool operator==(const Operand&) const = default;
};

/// An instruction is a nest of loops, whose lengths are its `extent`. Each operand has one stride for each
/// loop.
enum class Kind : std::uint8_t {
  /// out = op(inputs). `argument` is the seed of Op::random.
  map,
  /// out = the sum, max or min (`op`) over the last loop of the one input, or the sum of the product of two.
  reduce,
  /// Loops (m, n, k). out = inputs[0] · inputs[1] summed over k, plus inputs[2] if has_addend(); then, by
  /// `op`, as it is (identity), through relu, or gated by the last input.
  product,
  /// Loops (m, r, d). As Op::finish_distances, with the same inputs.
  finish_distances,
  /// Loops (n, n), the rows and columns of the input and of the contiguous output.
  cholesky,
  /// Loops (n, k), the rows and columns of inputs[1] and of the contiguous output. The strides of inputs[0]
  /// are those of its own rows and columns. `argument` is 1 for a transposed solve.
  solve_triangular,
  /// Loops (positions, width). Row i of out is row inputs[1][i] of inputs[0], which has `argument` contiguous
  /// rows. A position goes through to_word, and one out of range gives zeros.
  gather,
  /// Loops (positions, width). Clears out's `argument` contiguous rows, then adds row i of inputs[0] to row
  /// inputs[1][i], if that is in range.
  scatter,
  /// Loops (1, width). Copies inputs[0] to row inputs[1] of out's `argument` contiguous rows, if that is in
  /// range, and leaves the other rows. The position is shared.
  put,
  /// Copies each task's input to its row of the shared output; rows are `argument` apart. The compiler gives
  /// it one contiguous loop.
  stack,
  /// The reverse of stack.
  unstack,
  /// One contiguous loop. Adds up each tile's tasks into that tile's row of the shared output.
  sum_tile,
};

/// A distance below this share of ‖a‖² has lost too many digits to cancellation, and is recomputed.
constexpr double cancellation_ratio = 1.0 / 256;

struct Instruction {
  Kind kind = Kind::map;
  Op op = Op::identity;
  Shape extent{};
  Operand out{};
  std::vector<Operand> inputs{};
  std::uint64_t argument = 0;
  /// It runs once for each task of this axis. Only map, product, gather, put and the last input of
  /// finish_distances mix shared inputs with per-task ones.
  TaskAxis tasks{};
  /// The back end leaves it to a library, so it gets a wide stage whatever its size.
  bool external = false;
  /// The back end spreads its results over the whole device, so it goes in a stage of elements.
  bool spread = false;

  bool has_addend() const { return inputs.size() == (op == Op::gate ? 4U : 3U); }
  bool is_copy() const { return kind == Kind::map && op == Op::identity; }
  /// Whether it is a shared product of a few long rows with a few long rows, best vectorised along them.
  bool multiplies_long_rows() const;
  /// The number of loop iterations for one task.
  std::size_t work() const;
  /// The leading loops, each turn of which gives one result apart from the others. None if the kind has to
  /// work on a whole matrix.
  std::size_t result_loops() const;
  /// The turns of those.
  std::size_t results() const;
  /// Whether, of this one of its operands, result i takes element i and no other.
  bool goes_by_element(const Operand& operand) const;
  /// The output, then the inputs.
  std::vector<Operand*> operands();
  void erase_loop(std::size_t loop);
  void swap_loops(std::size_t first, std::size_t second);
  bool operator==(const Instruction&) const = default;
};

/// Drops loops of length 1, and joins neighbours that every operand steps through evenly, among the first
/// `loops`. At least one of them remains.
void merge_loops(Instruction& instruction, std::size_t loops);

enum class Domain : std::uint8_t {
  /// Per-task instructions. Each tile of tasks runs them all in order, independently of the other tiles.
  tasks,
  /// Shared instructions whose first loops have one length. A tile is Stage::chunk turns of it.
  chunks,
  /// Small shared instructions, run in order.
  serial,
  /// One large instruction for the back end to divide as it likes: a shared one, an external one, or a
  /// product whose first input is a large shared matrix and whose n is 1.
  wide,
  /// Spread instructions, and maps of their results, with the same tasks and number of results. Result i of
  /// each depends
  /// on no other result of the stage but those numbered i.
  elements,
};

struct Stage {
  Domain domain = Domain::serial;
  std::size_t tiles = 1;
  std::size_t chunk = 0;  ///< 0 unless the domain is chunks.
  /// The stages of one phase are independent of each other, and all earlier phases must be complete.
  std::size_t phase = 0;
  std::vector<Instruction> instructions{};
};

struct Program {
  Target target;
  Precision precision = Precision::float32;
  std::vector<Buffer> buffers{};
  std::vector<std::shared_ptr<Array>> arrays{};
  std::vector<double> constants{};
  std::vector<Stage> stages{};   ///< In order of phase.
  std::size_t arena_size = 0;    ///< In scalars.
  std::size_t scratch_size = 0;  ///< In scalars, for one tile of the neediest stage.
};

/// A program whose instructions are not yet in stages. Until they are placed, all temporaries count as arena.
struct Draft {
  Program program;
  std::vector<Instruction> code{};

  BufferId add_buffer(const Buffer& buffer);
  const Buffer& buffer_of(const Operand& operand) const { return program.buffers[operand.buffer]; }
  bool is_temporary(const Operand& operand) const { return buffer_of(operand).home == Home::arena; }
};

/// Rewrites the instructions to suit a back end, just before they are cut into stages.
using AdaptDraft = std::function<void(Draft&)>;
using LoadProgram = std::function<std::unique_ptr<Executable>(Program)>;

/// In the result, no instruction reads what has not been written, and all assignments take effect together.
Program compile_program(const Computation& computation, Precision precision, const Target& target,
                        const AdaptDraft& adapt = {});

/// The same, loaded. Where one replay feeds the next, dear work on arrays that it does not assign becomes a
/// second program, which runs only after those change. A back end compiles all its computations this way, or
/// none.
std::unique_ptr<Executable> compile_executable(const Computation& computation, Precision precision,
                                               const Target& target, const Backend& backend,
                                               const LoadProgram& load, const AdaptDraft& adapt = {});

/// `microseconds`, if given, has an entry for each instruction in order.
std::string listing(const Program& program, const std::vector<double>& microseconds = {});

/// `workers` is the number of tiles that can be in progress at once.
PlanSummary summarise(const Program& program, std::size_t workers);

}  // namespace tanml::autodiff::backend
