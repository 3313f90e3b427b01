#include "table/cell_kinds.hpp"

#include <algorithm>
#include <initializer_list>

#include "io/csv/date_text.hpp"
#include "io/csv/number_text.hpp"
#include "io/text.hpp"

namespace tanml::meta::detail {

bool is_missing(std::string_view cell, ColumnKind kind) {
  constexpr std::size_t longest = 7;
  if (cell.empty()) return true;
  if (cell.size() > longest || count_leading_digits(cell.substr(cell.size() - 1)) > 0) return false;
  const std::string lower = lower_case(cell);
  const auto among = [&](std::initializer_list<std::string_view> spellings) {
    return std::find(spellings.begin(), spellings.end(), lower) != spellings.end();
  };
  return among({"na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "-nan", "null", "\\n", "?"}) ||
         (kind != ColumnKind::category && among({"none", "nil", "missing", "nat", ".", "-", "--", "–", "—"}));
}

void KindVote::add(std::string_view cell, std::size_t count) {
  if (is_missing(cell, ColumnKind::number)) return;
  all_ += count;
  if (read_number(cell).any()) {
    numbers_ += count;
  } else if (read_date(cell).any()) {
    dates_ += count;
  } else if (const std::optional<std::string> unit = unit_of(cell)) {
    by_unit_[*unit] += count;
  }
}

ColumnKind KindVote::winner() const {
  if (2 * (numbers_ + dates_) >= all_) return number_or_date();
  // Doses such as "12 mg" and "15 mg" would make poor categories, and nothing would show it.
  for (const auto& [unit, count] : by_unit_) {
    if (2 * (numbers_ + count) > all_) return ColumnKind::number;
  }
  return ColumnKind::category;
}

}  // namespace tanml::meta::detail
