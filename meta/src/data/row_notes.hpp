#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "table/table_data.hpp"

namespace tanml::meta::detail {

/// Gathers remarks of one kind on a table's rows. It tells of the first few, each with its file and line.
class RowNotes {
 public:
  explicit RowNotes(const TableData& table) : table_(table) {}

  void add(std::size_t row, std::string remark) {
    constexpr std::size_t most_told = 5;
    ++count_;
    first_.emplace(row, std::move(remark));
    if (first_.size() > most_told) first_.erase(std::prev(first_.end()));
  }

  void send(const NoteCallback& note) const {
    for (const auto& [row, remark] : first_) note("Warning: " + table_.place(row) + ": " + remark + ".");
    if (count_ > first_.size())
      note("Warning: " + table_.source + " has " + std::to_string(count_ - first_.size()) +
           " more like these.");
  }

 private:
  const TableData& table_;
  std::multimap<std::size_t, std::string> first_;
  std::size_t count_ = 0;
};

}  // namespace tanml::meta::detail
