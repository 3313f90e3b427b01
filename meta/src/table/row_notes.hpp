#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "table/table_data.hpp"

namespace tanml::meta::detail {

/// Counts remarks of one kind on a table's rows, and keeps the first few. Those of its parts add up to those
/// of the whole.
struct RowNotes {
  std::size_t count = 0;
  /// In order, each with its row in the whole table.
  std::vector<std::pair<std::size_t, std::string>> first{};

  static auto fields(auto& self) { return std::tie(self.count, self.first); }

  /// Puts the row's file and line in front.
  void add(const TableData& table, std::size_t row, const std::string& remark) {
    add(table.origin(row), table.place(row) + ": " + remark);
  }

  void add(std::size_t origin, std::string text) {
    constexpr std::size_t most_told = 5;
    ++count;
    first.emplace(std::ranges::upper_bound(first, origin, {}, &decltype(first)::value_type::first), origin,
                  std::move(text));
    if (first.size() > most_told) first.pop_back();
  }

  void merge(const RowNotes& other) {
    for (const auto& [origin, text] : other.first) add(origin, text);
    count += other.count - other.first.size();
  }

  void send(const std::string& source, const NoteCallback& note) const {
    for (const auto& [origin, text] : first) note("Warning: " + text + ".");
    if (count > first.size())
      note("Warning: " + source + " has " + std::to_string(count - first.size()) + " more like these.");
  }
};

}  // namespace tanml::meta::detail
