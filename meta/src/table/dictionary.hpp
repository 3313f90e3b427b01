#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>

namespace tanml::meta::detail {

/// Numbers different texts from 0, as they first appear.
class Dictionary {
 public:
  Dictionary() = default;
  Dictionary(Dictionary&&) = default;
  Dictionary& operator=(Dictionary&&) = default;

  /// A text that is new gets the number that size() had.
  std::size_t number(std::string_view text) {
    // Equal cells often come together, which saves the look-up.
    if (!texts_.empty() && texts_[latest_] == text) return latest_;
    auto found = numbers_.find(text);
    if (found == numbers_.end()) found = numbers_.emplace(texts_.emplace_back(text), numbers_.size()).first;
    return latest_ = found->second;
  }

  std::size_t size() const { return texts_.size(); }
  const std::string& operator[](std::size_t number) const { return texts_[number]; }

 private:
  std::deque<std::string> texts_;  ///< A deque never moves them, so the keys can point at them.
  std::unordered_map<std::string_view, std::size_t> numbers_;
  std::size_t latest_ = 0;
};

}  // namespace tanml::meta::detail
