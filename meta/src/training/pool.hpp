#pragma once

#include <algorithm>
#include <list>
#include <mutex>
#include <utility>

#include "tanml/autodiff/device.hpp"

namespace tanml::meta::detail {

/// Idle things that keep their compiled plans from one call to the next. A caller takes one out for as long
/// as it uses it, so threads can share a model. A copy starts empty, since its owner may go on to change.
template <class Compiled>
class Pool {
 public:
  Pool() = default;
  Pool(const Pool& /*other*/) noexcept {}
  Pool& operator=(const Pool& other) noexcept {
    if (this != &other) idle_.clear();
    return *this;
  }
  ~Pool() = default;

  /// What `use` returns for an idle one, or else for a new one from `make`.
  template <class Make, class Use>
  auto lend(const autodiff::Device& device, const Make& make, const Use& use) const {
    // Bounds what a caller who makes a new device for each call leaves behind.
    constexpr std::size_t most_idle = 64;
    std::list<Entry> own;
    std::unique_lock lock(mutex_);
    const auto found = std::ranges::find(idle_, device, &Entry::first);
    if (found != idle_.end()) own.splice(own.end(), idle_, found);
    lock.unlock();
    if (own.empty()) own.emplace_back(device, make());
    auto result = use(own.front().second);
    lock.lock();
    idle_.splice(idle_.begin(), own);
    if (idle_.size() > most_idle) idle_.pop_back();
    return result;
  }

 private:
  using Entry = std::pair<autodiff::Device, Compiled>;

  mutable std::mutex mutex_;
  mutable std::list<Entry> idle_;  ///< The last used comes first.
};

}  // namespace tanml::meta::detail
