// The CPU back end's unit of work: a kernel with its addresses worked out.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "tanml/autodiff/backend/program.hpp"

namespace tanml::autodiff::detail::cpu {

using namespace backend;

/// Kernels work on lines of 64 bytes on every instruction set. In a per-task buffer a line holds one element
/// of each task of a tile; in a shared buffer it holds consecutive elements.
constexpr std::size_t line_bytes = 64;

template <class T>
constexpr std::size_t line_size = line_bytes / sizeof(T);

/// A reduction of at least so many lines keeps several totals. They hide the latency of an addition and lose
/// less to rounding. Shorter ones overlap with each other.
constexpr std::size_t reduction_ways = 4;
constexpr std::size_t least_for_ways = 4 * reduction_ways;

struct Place {
  std::size_t tile = 0;
  std::size_t worker = 0;
};

struct Port {
  std::byte* base = nullptr;
  std::size_t step = 0;  ///< Bytes from one tile to the next, or for scratch, one worker to the next.
  std::array<std::uint32_t, 3> strides{};  ///< Scalars from one iteration of each loop to the next.
  bool scratch = false;
  bool splat = false;  ///< One scalar stands for the whole line.

  bool operator==(const Port&) const = default;

  template <class T>
  T* at(Place place) const {
    return reinterpret_cast<T*>(base + (scratch ? place.worker : place.tile) * step);
  }
};

/// The result of a product that stays in registers: so many rows by so many lines.
struct Block {
  std::size_t rows = 1;
  std::size_t lines = 1;  ///< 0 stands for half a line, where that is one vector.
};

/// What a step's kernel does, where lines alone are enough to say it.
enum class Form : std::uint8_t { other, map, sum, dot, product, transposition, stack, unstack };

struct Step;
using Kernel = void (*)(const Step&, Place);

struct Step {
  Kernel kernel = nullptr;
  Kernel repeated = nullptr;  ///< If `kernel` only does the first loop: what does the other two.
  std::array<std::uint32_t, 3> extent{1, 1, 1};
  /// The scalars in the last line of the vectorised loop, if it is partial; else 0. Kernels may read a whole
  /// line there, since all memory ends with a spare one, but write only these.
  std::uint32_t tail = 0;
  Form form = Form::other;
  Op op = Op::identity;
  bool has_addend = false;
  bool packs = false;  ///< A product copies each panel of its second factor before it uses it.
  std::uint64_t argument = 0;
  std::size_t tasks = 0;
  Block block{};
  /// The index of the routine's last step to read the output, or SIZE_MAX if that outlives the routine.
  std::size_t last_reader = SIZE_MAX;
  Port out{};
  std::array<Port, 4> in{};

  /// Moves every operand on by so many iterations of a loop.
  void advance(std::size_t loop, std::size_t count, std::size_t scalar_bytes) {
    out.base += count * out.strides[loop] * scalar_bytes;
    for (Port& input : in) input.base += count * input.strides[loop] * scalar_bytes;
  }
};

}  // namespace tanml::autodiff::detail::cpu
