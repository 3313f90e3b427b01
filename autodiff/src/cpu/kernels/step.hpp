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

  template <class T>
  T* at(Place place) const {
    return reinterpret_cast<T*>(base + (scratch ? place.worker : place.tile) * step);
  }
};

struct Step;
using Kernel = void (*)(const Step&, Place);

struct Step {
  Kernel kernel = nullptr;
  Kernel repeated = nullptr;  ///< If `kernel` only does the first loop: what does the other two.
  std::array<std::uint32_t, 3> extent{1, 1, 1};
  /// The scalars in the last line of the vectorised loop, if it is partial; else 0. Kernels may read a whole
  /// line there, since all memory ends with a spare one, but write only these.
  std::uint32_t tail = 0;
  Op op = Op::identity;
  bool has_addend = false;
  bool packs = false;  ///< A product copies each panel of its second factor before it uses it.
  std::uint64_t argument = 0;
  std::size_t tasks = 0;
  Port out{};
  std::array<Port, 4> in{};

  /// Moves every operand on by so many iterations of a loop.
  void advance(std::size_t loop, std::size_t count, std::size_t scalar_bytes) {
    out.base += count * out.strides[loop] * scalar_bytes;
    for (Port& input : in) input.base += count * input.strides[loop] * scalar_bytes;
  }
};

}  // namespace tanml::autodiff::detail::cpu
