// Where the threads of a block must wait for each other.
#pragma once

#include <vector>

#include "codegen/places.hpp"
#include "mapping/division.hpp"

namespace tanml::gpu::detail {

class Barriers {
 public:
  explicit Barriers(const Places& places) : places_(&places) {}

  /// Takes a stage's instructions in order. Says whether this one may touch what another thread has touched
  /// since the last barrier, one of the two by writing.
  bool needed_before(const Division& division);

 private:
  struct Access {
    Range range;
    bool writes;
    bool follows_items;
  };

  const Places* places_;
  std::vector<Access> since_barrier_;
};

}  // namespace tanml::gpu::detail
