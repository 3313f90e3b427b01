#include "models/tables/adapter_pool.hpp"

#include <algorithm>
#include <utility>

namespace tanml::meta::detail {

std::optional<Adapter> AdapterPool::take(const Use& use) {
  const std::lock_guard lock(mutex_);
  const auto found =
      std::find_if(idle_.begin(), idle_.end(), [&](const Idle& idle) { return idle.use == use; });
  if (found == idle_.end()) return std::nullopt;
  Adapter adapter = std::move(found->adapter);
  idle_.erase(found);
  return adapter;
}

void AdapterPool::give_back(const Use& use, Adapter adapter) {
  // Bounds what a caller who makes a new device for each call leaves behind.
  constexpr std::size_t most_idle = 64;
  const std::lock_guard lock(mutex_);
  idle_.push_front({use, std::move(adapter)});
  if (idle_.size() > most_idle) idle_.pop_back();
}

}  // namespace tanml::meta::detail
