#pragma once

#include <cstddef>
#include <list>
#include <mutex>
#include <optional>

#include "tanml/meta/adapter.hpp"

namespace tanml::meta::detail {

/// A model's idle adapters, which keep their compiled plans from one call to the next. A caller has an
/// adapter to itself until it gives it back, so threads can share a model.
class AdapterPool {
 public:
  struct Use {
    std::size_t target = 0;
    autodiff::Device device{};

    bool operator==(const Use&) const = default;
  };

  std::optional<Adapter> take(const Use& use);
  void give_back(const Use& use, Adapter adapter);

 private:
  struct Idle {
    Use use;
    Adapter adapter;
  };

  std::mutex mutex_;
  std::list<Idle> idle_;  // The last used comes first.
};

}  // namespace tanml::meta::detail
