#include "table/reading/read_notes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "io/csv/date_text.hpp"
#include "io/text.hpp"

namespace tanml::meta::detail {
namespace {

const char* describe_convention(ColumnKind kind, Convention convention) {
  if (kind == ColumnKind::number) return convention == 0 ? "decimal points" : "decimal commas";
  return convention == 0 ? "day before month" : "month before day";
}

std::string describe_form(const Header& header, const ReadFacts& facts) {
  const std::map<char, std::string_view> separators{
      {',', "comma"}, {';', "semicolon"}, {'\t', "tab"}, {'|', "bar"}};
  std::string form =
      fmt::format("{}{}, {}-separated", facts.gzip ? "gzip, " : "",
                  facts.encoding.empty() ? "UTF-8" : facts.encoding, separators.at(header.separator));
  for (const auto& [kind, convention] : facts.conventions)
    form += fmt::format(", {}", describe_convention(kind, convention));
  if (header.wide) form += ", wide with " + counted(header.wide->period_count(), "period");
  return form;
}

/// For example: "ward" (3 categories, 2 missing). A target that is missing is there to be predicted.
std::string describe_column(const std::string& name, ColumnKind kind, const Column& column, std::size_t gaps,
                            Role role) {
  std::vector<std::string> remarks;
  if (kind == ColumnKind::date) remarks.emplace_back("dates");
  if (kind == ColumnKind::category) {
    const std::size_t count = column.categories.size();
    const char* const classes = count == 1 ? "class" : "classes";
    const char* const categories = count == 1 ? "category" : "categories";
    remarks.push_back(fmt::format("{} {}", count, role == Role::target ? classes : categories));
  }
  if (gaps > 0) remarks.push_back(fmt::format("{} {}", gaps, role == Role::target ? "empty" : "missing"));
  return in_quotes(name) + (remarks.empty() ? "" : fmt::format(" ({})", fmt::join(remarks, ", ")));
}

std::string describe_columns(const TableData& table, const ReadFacts& facts, Role role) {
  constexpr std::size_t most = 30;
  const std::vector<std::string>& names =
      role == Role::target ? table.columns.targets : table.columns.features;
  const std::span<const Column> cells = role == Role::target ? table.targets() : table.features();
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < std::min(names.size(), most); ++i) {
    parts.push_back(
        describe_column(names[i], table.columns.kinds.at(names[i]), cells[i], facts.gaps.at(names[i]), role));
  }
  if (names.size() > most) parts.push_back(fmt::format("{} more", names.size() - most));
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::vector<std::string> parts_left_out(const Header& header, const ReadFacts& facts) {
  std::vector<std::string> parts;
  if (header.title_lines > 0) parts.push_back(counted(header.title_lines, "line") + " above the header");
  if (facts.total_line) parts.push_back(fmt::format("the total on line {}", *facts.total_line));
  if (facts.row_numbers) parts.emplace_back("the row numbers");
  std::vector<std::string> unused = header.unused;
  if (const std::size_t unnamed = std::erase(unused, ""); unnamed > 0) {
    parts.push_back(counted(unnamed, "unnamed column"));
  }
  if (!unused.empty()) parts.push_back(counted(unused.size(), "unused column") + ": " + listed(unused));
  if (!facts.empty_columns.empty()) {
    parts.push_back(counted(facts.empty_columns.size(), "empty column") + ": " + listed(facts.empty_columns));
  }
  if (header.wide && header.wide->has_total()) parts.emplace_back("the column of totals");
  if (!facts.identifiers.empty()) {
    parts.push_back(fmt::format("{} with another text in each row: {}",
                                counted(facts.identifiers.size(), "column"), listed(facts.identifiers)));
  }
  return parts;
}

}  // namespace

std::vector<std::string> read_notes(const TableData& table, const Header& header, const ReadFacts& facts) {
  const std::string tasks = table.columns.task.empty() ? "" : " of " + counted(facts.tasks, "task");
  std::vector<std::string> notes{
      fmt::format("Read {}{} from {} ({}).", counted(facts.rows, "row"), tasks, table.source,
                  describe_form(header, facts)),
      fmt::format("Features: {}. {}: {}.", describe_columns(table, facts, Role::feature),
                  table.columns.targets.size() == 1 ? "Target" : "Targets",
                  describe_columns(table, facts, Role::target))};
  // A frame has no form to tell of.
  if (facts.of_frame) notes.erase(notes.begin());
  const std::vector<std::string> left_out = parts_left_out(header, facts);
  if (!left_out.empty()) notes.push_back(fmt::format("Left out {}.", fmt::join(left_out, "; ")));
  for (const auto& [kind, convention] : facts.as_usual) {
    notes.push_back(fmt::format("The {} of {} could be read in two ways, and are read as in training: {}.",
                                kind == ColumnKind::date ? "dates" : "numbers", table.source,
                                describe_convention(kind, convention)));
  }
  if (facts.period) {
    notes.push_back(fmt::format("Column {} holds periods: {} starts on {}.", in_quotes(*table.columns.order),
                                in_quotes(facts.period->first), date_text(facts.period->second)));
  }
  return notes;
}

RowNotes find_repeats(const TableData& table) {
  if (!table.columns.order || table.columns.task.empty()) return {};
  const std::vector<double>& time = table.column(*table.columns.order).values;
  std::size_t count = 0;
  std::pair first{SIZE_MAX, SIZE_MAX};
  for (const TaskRows& task : table.tasks) {
    const Rows rows = table.in_time_order(task.rows);
    for (std::size_t i = 1; i < rows.size(); ++i) {
      if (time[rows[i]] != time[rows[i - 1]]) continue;
      ++count;
      first = std::min<decltype(first)>(first, {rows[i], rows[i - 1]});
    }
  }
  RowNotes repeats;
  if (count > 0)
    repeats.add(table, first.first,
                fmt::format("the task and the time are those of line {}", table.line(first.second)));
  repeats.count = count;
  return repeats;
}

void note_repeats(const RowNotes& repeats, const NoteCallback& note) {
  if (repeats.count == 0) return;
  note(
      fmt::format("Warning: {}, and {} in all repeat{} another's. All are kept. If a further column tells "
                  "them apart, add it to --task.",
                  repeats.first[0].second, counted(repeats.count, "row"), repeats.count == 1 ? "s" : ""));
}

}  // namespace tanml::meta::detail
