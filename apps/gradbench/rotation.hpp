// Rotation in space, for the evals `ba` and `ht`.
#pragma once

#include "gradbench/evals.hpp"

namespace tanml::apps::gradbench {

inline Var cross(const Var& a, const Var& b) {
  const auto minor = [&](std::size_t i, std::size_t j) { return at(a, i) * at(b, j) - at(a, j) * at(b, i); };
  return autodiff::stack({minor(1, 2), minor(2, 0), minor(0, 1)});
}

/// Turns a point about the vector `rotation`, by that vector's length, with Rodrigues' formula.
inline Var rotate(const Var& rotation, const Var& point) {
  const Var angle = norm(rotation);
  const Var axis = rotation / angle;
  const Var turned =
      point * cos(angle) + cross(axis, point) * sin(angle) + axis * (sum(axis * point) * (1 - cos(angle)));
  // With no angle there is no axis, but the first-order term still gives the derivative.
  return select(angle > 0, turned, point + cross(rotation, point));
}

}  // namespace tanml::apps::gradbench
