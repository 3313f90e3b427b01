#include "table/reading/cell_kinds.hpp"

#include <algorithm>
#include <initializer_list>

#include "io/csv/date_text.hpp"
#include "io/csv/number_text.hpp"
#include "io/text.hpp"
#include "table/columns.hpp"

namespace tanml::meta::detail {

MissingCells::MissingCells(const std::optional<std::vector<std::string>>& given) {
  if (!given) return;
  texts_.emplace();
  for (const std::string& text : *given) {
    texts_->insert(caseless(trimmed(text)));
    if (const std::optional<double> number = parse_number(trimmed(text))) numbers_.insert(*number);
  }
}

bool MissingCells::contains(std::string_view cell, ColumnKind kind) const {
  constexpr std::size_t longest = 7;
  if (cell.empty()) return true;
  if (texts_) {
    const auto is_code = [&](std::optional<double> number) { return number && numbers_.contains(*number); };
    // "-999.0" and "-999,00" are the code -999, whichever the decimal mark.
    const Readings readings = numbers_.empty() ? Readings{} : read_number(cell);
    return is_code(readings.under[0] ? readings.under[0] : readings.under[1]) ||
           texts_->contains(caseless(cell));
  }
  if (cell.size() > longest || count_leading_digits(cell.substr(cell.size() - 1)) > 0) return false;
  const std::string lower = lower_case(cell);
  const auto among = [&](std::initializer_list<std::string_view> spellings) {
    return std::find(spellings.begin(), spellings.end(), lower) != spellings.end();
  };
  return among({"na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "-nan", "null", "\\n", "?"}) ||
         (kind != ColumnKind::category && among({"none", "nil", "missing", "nat", ".", "-", "--", "–", "—"}));
}

std::string category_key(std::string_view text) {
  const std::size_t sign = text.starts_with('-') ? 1 : 0;
  const std::size_t point = sign + count_leading_digits(text.substr(sign));
  const std::string_view rest = text.substr(point);
  const bool whole = point > sign && (rest == ".0" || rest == ",0" || rest == ".00" || rest == ",00");
  return composed(whole ? text.substr(0, point) : text);
}

bool is_total_label(std::string_view text) {
  // Every row's first field comes here, so most should not need folding.
  if (std::ranges::none_of(text, [](char c) { return c == 'l' || c == 'L'; })) return false;
  const std::string word = folded(text);
  return word == "total" || word == "totals" || word == "grandtotal";
}

bool are_periods(std::span<const std::string_view> texts) {
  std::size_t periods = 0;
  std::size_t numbers = 0;
  std::set<std::chrono::year> years;
  for (const std::string_view text : texts) {
    const std::optional<double> start = read_period(text);
    periods += start ? 1 : 0;
    numbers += parse_number(text) ? 1 : 0;
    if (start) years.insert(date_of(*start).year());
  }
  if (2 * numbers <= texts.size()) return 2 * periods > texts.size();
  // A year of 13 periods counts on from what would be its last month.
  const auto counts_on = [&](std::string_view text) {
    return text.ends_with("13") && !read_period(text) &&
           std::ranges::count(texts, std::string(text.substr(0, text.size() - 1)) + '2') > 0;
  };
  if (10 * periods >= 9 * texts.size() && std::ranges::any_of(texts, counts_on)) return false;
  // A counter passes for dates only for a while, and a date that is mistyped should be an error.
  return periods == texts.size() || (years.size() > 1 && 10 * periods >= 9 * texts.size());
}

bool lack_a_year(std::span<const std::string_view> texts) {
  std::set<double> numbers;
  for (const std::string_view text : texts) {
    const std::size_t digits = text.find_first_of("0123456789");
    if (digits < 3 || digits + 2 != text.size()) return false;
    numbers.insert(parse_number(text.substr(digits)).value_or(0));
  }
  return !numbers.empty() && *numbers.begin() >= 1 && *numbers.begin() <= 7 && *numbers.rbegin() >= 28 &&
         *numbers.rbegin() <= 31;
}

void KindVote::add(std::string_view cell, std::size_t count) {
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
