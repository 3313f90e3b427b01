#include "table/reading/column_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "io/csv/csv.hpp"
#include "io/csv/date_text.hpp"
#include "io/csv/number_text.hpp"
#include "io/text.hpp"

namespace tanml::meta::detail {
namespace {

/// How messages speak of numbers or dates.
struct KindWording {
  const char* noun;
  std::array<const char*, 2> conventions;
  const char* flags;
};

KindWording wording_of_kind(ColumnKind kind) {
  if (kind == ColumnKind::number) {
    return {"a number", {"a decimal point", "a decimal comma"}, "--decimal point or --decimal comma"};
  }
  return {
      "a date", {"the day first", "the month first"}, "--date-order day-first or --date-order month-first"};
}

}  // namespace

void ColumnReader::add(std::string_view cell, std::size_t line) {
  if (passes_over_) return;
  if (setup_.keeps_values && setup_.role == Role::order) column_.add_zone(zone_of(cell));
  if (settled_) {
    if (identifier_ || (!setup_.keeps_values && takes_plain_numbers() && is_plain_decimal(cell))) return;
    const Value value = read(cell, line);
    gaps_ += std::isnan(value.first) ? 1 : 0;
    if (!setup_.keeps_values) return;
    column_.values.emplace_back();
    return store(value, column_.values.size() - 1);
  }
  if (cell.size() > max_name_bytes) {
    refuse(cell, line, fmt::format("is longer than the limit of {} bytes", max_name_bytes));
  }
  const std::size_t number = texts_.number(cell);
  if (number == tallies_.size()) tallies_.push_back({.first_line = line});
  ++tallies_[number].count;
  if (setup_.keeps_values) column_.values.push_back(static_cast<double>(number));
  if (texts_.size() <= voting_texts) return;

  choose_kind();
  if (kind() != ColumnKind::category) return settle_kind();
  const bool feature = setup_.role == Role::feature;
  if (const std::size_t limit = feature ? max_categories : max_classes; texts_.size() > limit) {
    if (looks_like_identifier()) return settle_kind();
    refuse(cell, line,
           fmt::format("is past the limit of {} different texts in a column{}", limit,
                       feature ? "; to leave it out, name the others with --features" : ""));
  }
}

void ColumnReader::take_whole(ColumnKind kind, Column column) {
  setup_.kind = kind;
  column_ = std::move(column);
  gaps_ = std::ranges::count_if(column_.values, [](double value) { return std::isnan(value); });
  const auto has_decimals = [](double value) { return value > std::floor(value); };
  if (kind == ColumnKind::number && std::ranges::any_of(column_.values, has_decimals))
    convention_ = static_cast<Convention>(DecimalMark::point);
}

void ColumnReader::choose_kind() {
  if (setup_.kind) return;
  guessed_ = true;
  KindVote vote;
  for (std::size_t i = 0; i < texts_.size(); ++i) {
    if (!setup_.missing.contains(texts_[i], ColumnKind::number)) vote.add(texts_[i], tallies_[i].count);
  }
  setup_.kind = setup_.role == Role::order ? kind_of_order(vote) : vote.winner();
}

ColumnKind ColumnReader::kind_of_order(const KindVote& vote) const {
  std::vector<std::string_view> texts(texts_.size());
  for (std::size_t i = 0; i < texts.size(); ++i) texts[i] = texts_[i];
  if (texts.empty() || !are_periods(texts)) return vote.number_or_date();
  if (lack_a_year(texts)) refuse(texts[0], tallies_[0].first_line, "seems to be a day, but has no year");
  return ColumnKind::date;
}

bool ColumnReader::looks_like_identifier() const {
  constexpr std::size_t least_texts = 20;
  if (!setup_.optional || !guessed_ || kind() != ColumnKind::category) return false;
  std::size_t filled = 0;
  for (std::size_t i = 0; i < texts_.size(); ++i)
    filled += setup_.missing.contains(texts_[i], kind()) ? 0 : tallies_[i].count;
  return texts_.size() >= least_texts && 20 * texts_.size() >= 19 * filled;
}

void ColumnReader::settle_kind() {
  if (std::exchange(settled_, true)) return;
  choose_kind();
  for (std::size_t i = 0; setup_.role == Role::order && i < texts_.size(); ++i) samples_.push_back(texts_[i]);
  identifier_ = looks_like_identifier();
  if (kind() == ColumnKind::category) {
    convert_to_categories();
  } else {
    convert_to_values();
  }
  if (setup_.keeps_values || kind() != ColumnKind::category || identifier_) texts_ = {};
  tallies_ = {};
}

Column ColumnReader::finish(std::optional<Convention> fallback) {
  if (is_undecided()) {
    if (!fallback && ambiguous_cell_) {
      const KindWording words = wording_of_kind(kind());
      refuse(ambiguous_cell_->text, ambiguous_cell_->line,
             fmt::format("could have {} or {}: give {}", words.conventions[0], words.conventions[1],
                         words.flags));
    }
    adopt(fallback.value_or(0));
  }
  return std::move(column_);
}

double ColumnReader::value_of(std::string_view cell, std::size_t line) {
  if (kind() != ColumnKind::category) return read(cell, line).first;
  const std::size_t number = texts_.number(cell);
  if (number >= places_.size()) refuse(cell, line, "is new: the file changed while it was read");
  return places_[number];
}

void ColumnReader::add_again(std::string_view cell, std::size_t line, Column& column) {
  if (setup_.role == Role::order) column.add_zone(zone_of(cell));
  column.values.push_back(value_of(cell, line));
}

void ColumnReader::convert_to_values() {
  if (kind() == ColumnKind::number && setup_.decimal_mark)
    adopt(static_cast<Convention>(*setup_.decimal_mark));
  if (kind() == ColumnKind::date && setup_.date_order) adopt(static_cast<Convention>(*setup_.date_order));
  std::vector<Value> values;
  for (std::size_t i = 0; i < texts_.size(); ++i) {
    if (std::isnan(values.emplace_back(read(texts_[i], tallies_[i].first_line)).first))
      gaps_ += tallies_[i].count;
  }
  for (std::size_t row = 0; row < column_.values.size(); ++row) {
    store(values[static_cast<std::size_t>(column_.values[row])], row);
  }
}

void ColumnReader::convert_to_categories() {
  // Beside "250.1" or "V10", "250.0" is a code of its own.
  bool whole_numbers = true;
  for (std::size_t i = 0; whole_numbers && i < texts_.size(); ++i) {
    whole_numbers = setup_.missing.contains(texts_[i], ColumnKind::category) ||
                    category_key(texts_[i]).find_first_not_of("-0123456789") == std::string::npos;
  }
  // Of the spellings of one category, the shortest stands for all.
  std::map<std::string, std::string> spellings;
  std::vector<const std::string*> own(texts_.size());
  for (std::size_t i = 0; i < texts_.size(); ++i) {
    if (setup_.missing.contains(texts_[i], ColumnKind::category)) continue;
    std::string text = composed(texts_[i]);
    std::string& shortest = spellings[whole_numbers ? category_key(text) : text];
    if (shortest.empty() || std::pair(text.size(), text) < std::pair(shortest.size(), shortest))
      shortest = std::move(text);
    own[i] = &shortest;
  }
  std::vector<std::string>& categories = column_.categories;
  for (const auto& [key, text] : spellings) categories.push_back(text);
  std::ranges::sort(categories);
  places_.assign(texts_.size(), missing);
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (own[i]) {
      places_[i] = static_cast<double>(std::ranges::lower_bound(categories, *own[i]) - categories.begin());
    } else {
      gaps_ += tallies_[i].count;
    }
  }
  for (double& value : column_.values) value = places_[static_cast<std::size_t>(value)];
}

ColumnReader::Value ColumnReader::read(std::string_view cell, std::size_t line) {
  // The usual cells need no second reading.
  if (cell.empty() && setup_.role != Role::order) return {missing};
  if (takes_plain_numbers()) {
    const std::optional<double> plain = parse_decimal<double>(cell);
    if (plain && std::abs(*plain) <= max_magnitude) return {*plain};
  }
  Readings readings;
  if (!setup_.missing.given() || !setup_.missing.contains(cell, kind())) {
    readings = kind() == ColumnKind::number ? read_number(cell) : read_date(cell);
    if (!readings.any() && kind() == ColumnKind::date && setup_.role == Role::order)
      readings = Readings::always(read_period(cell));
  }
  if (!readings.any()) {
    if (!setup_.missing.contains(cell, kind())) refuse_unreadable(cell, line);
    if (setup_.role == Role::order)
      refuse(cell, line, "is missing, but every row needs its place in the order");
    return {missing};
  }
  const auto& [first, second] = readings.under;
  if (std::max(std::abs(first.value_or(0)), std::abs(second.value_or(0))) > max_magnitude) {
    refuse(cell, line, fmt::format("is not within ±{}", max_magnitude));
  }
  if (first == second) return {*first};

  if (!convention_) {
    if (first && second) {
      const bool plain = setup_.comma_separated && parse_number(cell);
      if (!plain && !ambiguous_cell_) ambiguous_cell_ = {std::string(cell), line};
      two_readings_ = true;
      return {*first, second};
    }
    adopt(first ? 0 : 1);
    deciding_cell_ = {std::string(cell), line};
  }
  if (const std::optional<double>& value = readings.under[*convention_]) return {*value};
  const auto conventions = wording_of_kind(kind()).conventions;
  const std::string other =
      deciding_cell_ ? fmt::format("{} on line {} has", in_quotes(deciding_cell_->text), deciding_cell_->line)
                     : "the table was said to have";
  refuse(cell, line,
         fmt::format("needs {}, but {} {}", conventions[1 - *convention_], other, conventions[*convention_]));
}

void ColumnReader::store(const Value& value, std::size_t row) {
  column_.values[row] = value.second && convention_ == 1 ? *value.second : value.first;
  if (value.second && !convention_) alternatives_.emplace_back(row, *value.second);
}

void ColumnReader::adopt(Convention convention) {
  convention_ = convention;
  for (const auto& [row, value] : std::exchange(alternatives_, {})) {
    if (convention == 1) column_.values[row] = value;
  }
}

void ColumnReader::refuse(std::string_view cell, std::size_t line, std::string_view cause) const {
  fail_at_line(setup_.source, line,
               fmt::format("{} in column {} {}", in_quotes(cell), in_quotes(setup_.name), cause));
}

void ColumnReader::refuse_unreadable(std::string_view cell, std::size_t line) const {
  std::string cause = fmt::format("is not {}", wording_of_kind(kind()).noun);
  if (guessed_ && setup_.role == Role::order && kind() == ColumnKind::number) cause += " or a date";
  if (guessed_ && setup_.role == Role::feature)
    cause += "; if the column holds categories, use --categorical";
  if (guessed_ && setup_.role == Role::target) cause += "; if the column holds classes, use --classify";
  if (setup_.missing.given() && MissingCells().contains(cell, kind()))
    cause = fmt::format("is not {}; if it means missing, add it to --missing", wording_of_kind(kind()).noun);
  refuse(cell, line, cause);
}

}  // namespace tanml::meta::detail
