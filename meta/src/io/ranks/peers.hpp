// What ranks tell each other, by means of Ranks::sum alone.
#pragma once

#include <functional>
#include <iterator>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

#include "io/ranks/packing.hpp"
#include "tanml/meta/trainer.hpp"

namespace tanml::meta::detail {

/// Every rank must make the same calls in the same order, and each gets the same answer unless it says
/// otherwise. For one rank alone they cost nothing.
class Peers {
 public:
  Peers() = default;
  /// Throws if they are impossible.
  explicit Peers(const Ranks& ranks);

  std::size_t rank() const { return ranks_.rank; }
  std::size_t count() const { return ranks_.count; }
  bool alone() const { return count() == 1; }

  /// If the work throws on one rank, it throws on all, at their next call or at its end. So none is left
  /// waiting. The work must not use Ranks::sum in any other way.
  void together(const std::function<void()>& work) const;

  /// Each rank's value.
  template <class T>
  std::vector<T> gather(T own) const {
    std::vector<T> all(count());
    std::string bytes;
    if (!alone()) {
      pack(own, bytes);
      const std::vector<std::string> messages = exchange(bytes);
      for (std::size_t other = 0; other < count(); ++other) {
        std::string_view rest = messages[other];
        if (other != rank()) unpack(rest, all[other]);
      }
    }
    all[rank()] = std::move(own);
    return all;
  }

  /// As add_up adds.
  template <class T>
  T total(T own) const {
    std::vector<T> all = gather(std::move(own));
    for (std::size_t other = 1; other < count(); ++other) add_up(all[0], all[other]);
    return std::move(all[0]);
  }

  bool any(bool own) const { return total<std::size_t>(own ? 1 : 0) > 0; }

  /// The total of the ranks before this one.
  std::size_t before(std::size_t own) const {
    const std::vector<std::size_t> all = gather(own);
    return std::reduce(all.begin(), all.begin() + static_cast<std::ptrdiff_t>(rank()));
  }

  /// End to end.
  template <class T>
  std::vector<T> joined(std::vector<T> own) const {
    std::vector<std::vector<T>> all = gather(std::move(own));
    for (std::size_t other = 1; other < count(); ++other)
      std::ranges::move(std::exchange(all[other], {}), std::back_inserter(all[0]));
    return std::move(all[0]);
  }

  /// Throws this message unless all have one value.
  void require_same(const std::string& value, const std::string& message) const;

  /// Each rank in turn does the work, on the state as the one before left it, and all get the last state. A
  /// loop over each rank's own tasks then gives the bits of one loop over all of them.
  template <class Work, class... State>
  void in_turn(const Work& work, State&... state) const {
    if (alone()) return work();
    for (std::size_t turn = 0; turn < count(); ++turn) {
      std::string bytes;
      if (turn == rank()) {
        work();
        (pack(state, bytes), ...);
      }
      bytes = std::move(exchange(bytes)[turn]);
      std::string_view rest = bytes;
      (unpack(rest, state), ...);
    }
  }

 private:
  enum class Status { working, failed, stopped };

  /// Each rank's message. If another has failed or stopped, a rank that is working throws as that one did.
  std::vector<std::string> exchange(std::string_view message, Status status = Status::working) const;

  Ranks ranks_;
  /// Whether all ranks know that one has thrown. Copies share it.
  std::shared_ptr<bool> ended_;
};

}  // namespace tanml::meta::detail
