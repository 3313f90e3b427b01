// The elementwise operations on single numbers, which every back end must agree with.
// This is part of the interface for back ends: see backend.hpp.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "tanml/autodiff/backend/op.hpp"

namespace tanml::autodiff::backend {

/// A counter or position as an integer. Anything negative, huge or NaN becomes a value that no array reaches.
template <class T>
inline std::uint32_t to_word(T x) {
  return static_cast<std::uint32_t>(static_cast<std::int32_t>(x >= 0 && x < T{0x1p31} ? x : T{-1}));
}

/// Folds a word into a hash with MurmurHash3's finaliser.
inline std::uint32_t absorb(std::uint32_t hash, std::uint32_t word) {
  hash = (hash ^ word) + 0x9e3779b9U;
  hash = (hash ^ (hash >> 16)) * 0x85ebca6bU;
  hash = (hash ^ (hash >> 13)) * 0xc2b2ae35U;
  return hash ^ (hash >> 16);
}

/// Has 24 bits, so that both precisions hold it exactly.
template <class T>
inline T counter_random(std::uint64_t seed, T iteration, T task, T position) {
  std::uint32_t hash =
      absorb(absorb(0, static_cast<std::uint32_t>(seed)), static_cast<std::uint32_t>(seed >> 32));
  hash = absorb(absorb(absorb(hash, to_word(iteration)), to_word(task)), to_word(position));
  return static_cast<T>(static_cast<std::int32_t>(hash >> 8)) * T{0x1p-24};
}

}  // namespace tanml::autodiff::backend

// Inside tanml::autodiff, a formula's sqrt would be the tape's.
namespace tanml::formulas {

/// The formula of an elementwise operation's row. Operands past its arity are ignored.
template <class T>
inline T apply(autodiff::backend::Op op, T a, T b, T c, std::uint64_t seed) {
  using namespace std;
  using autodiff::backend::counter_random;
#define TANML_EVALUATE(name, arity, formula) \
  case autodiff::backend::Op::name:          \
    return formula;
  switch (op) {
    TANML_ELEMENTWISE_OPS(TANML_EVALUATE)
    default:
      return std::numeric_limits<T>::quiet_NaN();
  }
}

}  // namespace tanml::formulas
