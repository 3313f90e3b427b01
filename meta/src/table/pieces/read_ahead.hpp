#pragma once

#include <condition_variable>
#include <future>
#include <mutex>
#include <optional>
#include <utility>

namespace tanml::meta::detail {

/// Calls `consume` on this thread with each item that `produce` gives to its argument, while another thread
/// makes the next. If either throws, the other stops at its next item, and this throws the same.
template <class Item, class Produce, class Consume>
void read_ahead(const Produce& produce, const Consume& consume) {
  struct Unwanted {};
  std::mutex mutex;
  std::condition_variable changed;
  std::optional<Item> slot;  // It stays full until its item has been consumed.
  bool producing = true;
  bool consuming = true;
  const auto tell = [&](const auto& change) {
    const std::scoped_lock lock(mutex);
    change();
    changed.notify_all();
  };
  const auto wait_for = [&](const auto& condition, const auto& answer) {
    std::unique_lock lock(mutex);
    changed.wait(lock, condition);
    return answer();
  };

  const auto give = [&](Item item) {
    if (!wait_for([&] { return !slot || !consuming; }, [&] { return consuming; })) throw Unwanted{};
    tell([&] { slot = std::move(item); });
  };
  // Should this thread throw, the future waits for the other to end, and drops what that threw.
  std::future<void> producer = std::async(std::launch::async, [&] {
    try {
      produce(give);
    } catch (...) {
      tell([&] { producing = false; });
      throw;
    }
    tell([&] { producing = false; });
  });
  while (wait_for([&] { return slot || !producing; }, [&] { return slot.has_value(); })) {
    try {
      consume(*slot);
    } catch (...) {
      tell([&] { consuming = false; });
      throw;
    }
    tell([&] { slot.reset(); });
  }
  producer.get();
}

}  // namespace tanml::meta::detail
