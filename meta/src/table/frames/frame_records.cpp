#include "table/frames/frame_records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "io/csv/date_text.hpp"
#include "io/text.hpp"
#include "table/phase.hpp"

namespace tanml::meta::detail {
namespace {

/// Of the years 1 to 9999, with a day to spare for the zone.
bool is_in_calendar(double seconds) {
  return seconds >= start_of_month(12) + seconds_per_day &&
         seconds < start_of_month(12 * 10'000) - seconds_per_day;
}

std::string spelt_number(double number) {
  // Whole numbers, as tasks' names mostly are, are several times quicker this way.
  const bool is_whole = std::abs(number) < 0x1p53 && number == std::trunc(number);
  return is_whole ? fmt::format_int(static_cast<long long>(number)).str() : fmt::to_string(number);
}

void check_column(const FrameColumn& column, std::size_t rows) {
  const auto refuse = [&](std::string_view cause) {
    throw Error(fmt::format("column {} {}", in_quotes(column.name), cause));
  };
  if (column.values.size() != rows || (!column.zones.empty() && column.zones.size() != rows))
    refuse(fmt::format("does not have {}, as others do", counted(rows, "row")));
  if (!std::ranges::all_of(column.texts, is_utf8)) refuse("has text that is not UTF-8");
  const auto is_no_text = [&](double place) {
    return place < 0 || place >= static_cast<double>(column.texts.size());
  };
  if (column.kind == ColumnKind::category && std::ranges::any_of(column.values, is_no_text))
    refuse("names a text that it does not have");
}

/// Whether numbers such as 201501 would be read as dates, by the same first texts as a ColumnReader takes.
bool spells_periods(const std::vector<double>& numbers) {
  constexpr double first_year = 1000;
  if (std::ranges::all_of(numbers, [](double number) { return number < first_year; })) return false;
  std::unordered_set<double> seen;
  std::vector<std::string> texts;
  for (std::size_t row = 0; row < numbers.size() && texts.size() <= voting_texts; ++row) {
    if (seen.insert(numbers[row]).second) texts.push_back(spelt_number(numbers[row]));
  }
  return are_periods(std::vector<std::string_view>(texts.begin(), texts.end()));
}

/// Whether its values are what its text would give. One with a value that is to be refused is spelt, for the
/// usual message.
bool can_be_direct(const FrameColumn& column, const Columns& columns, const std::string& name) {
  const auto wanted = columns.kinds.find(name);
  if (column.kind == ColumnKind::category || (wanted != columns.kinds.end() && wanted->second != column.kind))
    return false;
  const bool is_order = name == columns.order;
  const auto is_fine = [&](double value) {
    if (std::isnan(value)) return !is_order;
    return column.kind == ColumnKind::date ? is_in_calendar(value) : std::abs(value) <= max_magnitude;
  };
  if (!std::ranges::all_of(column.values, is_fine)) return false;
  return !is_order || column.kind == ColumnKind::date || wanted != columns.kinds.end() ||
         !spells_periods(column.values);
}

}  // namespace

FrameRecords::FrameRecords(const DataFrame& frame)
    : frame_(frame), cells_(frame.columns.size()), fields_(cells_.size()) {
  for (const FrameColumn& column : frame.columns) rows_ = std::max(rows_, column.values.size());
  for (std::size_t place = 0; place < cells_.size(); ++place) {
    const FrameColumn& column = frame.columns[place];
    if (column.unreadable.empty()) naming_place(frame.source, [&] { check_column(column, rows_); });
    std::ranges::transform(column.texts, std::back_inserter(cells_[place].trimmed_texts), trimmed);
  }
}

Header FrameRecords::read_header(const Columns& columns, const ReadOptions& options) {
  std::vector<std::string_view> names(cells_.size());
  std::ranges::transform(frame_.columns, names.begin(),
                         [](const FrameColumn& column) { return trimmed(column.name); });
  Header header = naming_place(frame_.source, [&] { return header_of(names, columns, options.wide); });
  const auto refuse_if_unreadable = [&](const FrameColumn& column) {
    if (column.unreadable.empty()) return;
    throw Error(fmt::format("{}: column {} is of type {}, which is neither numbers, dates nor text",
                            frame_.source, in_quotes(column.name), column.unreadable));
  };
  if (header.wide) {
    std::ranges::for_each(frame_.columns, refuse_if_unreadable);
    return header;
  }
  for (Cell& cell : cells_) cell.spelt = false;
  const std::vector<std::string> used = value_columns(header.columns);
  const bool has_codes = options.missing || header.columns.usual.missing;
  for (std::size_t i = 0; i < used.size(); ++i) {
    const FrameColumn& column = frame_.columns[header.places.values[i]];
    refuse_if_unreadable(column);
    cells_[header.places.values[i]].spelt = has_codes || !can_be_direct(column, header.columns, used[i]);
  }
  for (const std::size_t place : header.places.task) {
    refuse_if_unreadable(frame_.columns[place]);
    cells_[place].spelt = true;
  }
  return header;
}

std::string_view FrameRecords::field(std::size_t column) {
  const FrameColumn& own = frame_.columns[column];
  const double value = own.unreadable.empty() ? own.values[row_] : missing;
  Cell& cell = cells_[column];
  if (std::isnan(value)) return {};
  if (own.kind == ColumnKind::category) return cell.trimmed_texts[static_cast<std::size_t>(value)];
  if (!cell.spelt) return "0";
  const std::int32_t zone = own.zones.empty() ? 0 : own.zones[row_];
  if (value == cell.value && zone == cell.zone) return cell.text;
  if (own.kind == ColumnKind::date && !is_in_calendar(value))
    fail_at_line(frame_.source, row_ + 1,
                 fmt::format("the date in column {} is not within the years 1 to 9999", in_quotes(own.name)));
  cell.value = value;
  cell.zone = zone;
  return cell.text = own.kind == ColumnKind::date ? date_text(value, zone) : spelt_number(value);
}

bool FrameRecords::next(const PhaseCallback& phase) {
  if (row_ == rows_) return false;
  if (row_ % piece_rows == 0) report_phase(phase, {"reading", row_, rows_});
  for (std::size_t column = 0; column < fields_.size(); ++column) fields_[column] = field(column);
  ++row_;
  return true;
}

}  // namespace tanml::meta::detail
