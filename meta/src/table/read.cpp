// From CSV records to a table.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "io/csv/csv.hpp"
#include "io/file.hpp"
#include "io/memory.hpp"
#include "io/text.hpp"
#include "table/cell_kinds.hpp"
#include "table/column_reader.hpp"
#include "table/header.hpp"
#include "table/read_notes.hpp"

namespace tanml::meta {
namespace detail {
namespace {

bool is_filled(std::string_view field) { return !field.empty(); }

/// Fills a table with the rows below a header.
class TableReader {
 public:
  TableReader(std::string source, Header header, const ReadOptions& options)
      : header_(std::move(header)), table_{.source = std::move(source), .columns = header_.columns} {
    const Columns& columns = table_.columns;
    for (const std::string& name : value_columns(columns)) {
      const bool feature = readers_.size() < columns.features.size();
      const auto kind = columns.kinds.find(name);
      readers_.emplace_back(ColumnReader::Setup{
          .source = table_.source,
          .name = name,
          .role = name == columns.order ? Role::order : (feature ? Role::feature : Role::target),
          .kind = kind == columns.kinds.end() ? std::nullopt : std::optional(kind->second),
          .decimal_mark = options.decimal_mark,
          .date_order = options.date_order,
          .comma_separated = header_.separator == ','});
    }
  }

  void add(Fields fields, std::size_t line) {
    if (total_) {
      const HeldRow row = *std::exchange(total_, std::nullopt);
      add_row(std::vector<std::string_view>(row.fields.begin(), row.fields.end()), row.line);
    }
    fields = without_row_number(fields, line);
    if (is_total(fields)) {
      total_ = {{fields.begin(), fields.end()}, line};
    } else {
      add_row(fields, line);
    }
  }

  TableData finish(ReadFacts& facts) && {
    if (row_number_ && rows_ == 1) refuse_width(header_.names.size() + 1, first_line_);
    for (ColumnReader& reader : readers_) reader.settle_kind();
    const std::optional<Convention> decimal_mark = shared_convention(ColumnKind::number);
    const std::optional<Convention> date_order = shared_convention(ColumnKind::date);

    const std::vector<std::string> names = value_columns(table_.columns);
    for (std::size_t i = 0; i < names.size(); ++i) {
      const ColumnKind kind = table_.columns.kinds[names[i]] = readers_[i].kind();
      table_.cells.push_back(
          std::move(readers_[i]).finish(kind == ColumnKind::date ? date_order : decimal_mark));
      if (readers_[i].convention()) facts.conventions.emplace(kind, *readers_[i].convention());
    }
    settle_time_origin(table_.columns);
    table_.tasks = std::move(tasks_).finish();
    table_.header = header_.names;
    std::erase_if(table_.open_rows, [&](const OpenRow& open) { return !table_.is_open(open.row); });
    facts.row_numbers = row_number_.has_value();
    if (total_) facts.total_line = total_->line;
    return std::move(table_);
  }

 private:
  struct HeldRow {
    std::vector<std::string> fields;
    std::size_t line;
  };

  /// R's write.table starts each row with a number that the header has no field for. That the numbers rise
  /// tells them from a task's rows that are each split at a decimal comma.
  Fields without_row_number(Fields fields, std::size_t line) {
    const std::size_t width = header_.names.size();
    const bool first = first_line_ == 0;
    if (first) first_line_ = line;
    if (fields.size() == width && !row_number_) return fields;

    const bool numbered = fields.size() == width + 1 && count_leading_digits(fields[0]) == fields[0].size();
    const std::optional<double> number = numbered ? parse_number(fields[0]) : std::nullopt;
    if (number && (first || (row_number_ && *number > *row_number_))) {
      row_number_ = number;
      return fields.subspan(1);
    }
    if (row_number_ && fields.size() == width) refuse_width(width + 1, first_line_);
    refuse_width(fields.size(), line);
  }

  [[noreturn]] void refuse_width(std::size_t fields, std::size_t line) const {
    fail_at_line(
        table_.source, line,
        fmt::format("the row has {}, but the header has {}", counted(fields, "field"), header_.names.size()));
  }

  /// Whether the row would be a spreadsheet's sum of the others, if none followed it.
  bool is_total(Fields fields) const {
    const auto label = std::find_if(fields.begin(), fields.end(), is_filled);
    if (label == fields.end() || !is_ascii_letter(label->front()) || lacks_target(fields)) return false;
    if (header_.task && is_filled(fields[*header_.task])) {
      if (fields[*header_.task] != *label || tasks_.has_task(*label)) return false;
    }
    const std::string word = folded(*label);
    return word == "total" || word == "totals" || word == "grandtotal";
  }

  /// Errs towards yes, since the targets' kinds may not be known yet.
  bool lacks_target(Fields fields) const {
    const auto lacks = [&](std::size_t place) { return is_missing(fields[place], ColumnKind::number); };
    return std::ranges::any_of(std::span(header_.values).last(table_.columns.targets.size()), lacks);
  }

  void add_row(Fields fields, std::size_t line) {
    try {
      const std::string_view task = header_.task ? fields[*header_.task] : "all";
      if (task.empty())
        throw Error(fmt::format("the task column {} is empty", in_quotes(table_.columns.task)));
      const std::uint32_t row = tasks_.add_row(task);
      table_.set_line(row, line);
      if (lacks_target(fields)) {
        table_.open_rows.push_back({row, csv_record(fields)});
        text_bytes_ += sizeof(OpenRow) + table_.open_rows.back().record.size();
      }
      if (++rows_ % 4096 == 0) check_room();
    } catch (const Error& error) {
      fail_at_line(table_.source, line, error.what());
    }
    for (std::size_t i = 0; i < readers_.size(); ++i) readers_[i].add(fields[header_.values[i]], line);
  }

  /// Half, since a vector is held twice while it grows.
  void check_room() const {
    const std::size_t held = text_bytes_ + rows_ * (sizeof(std::uint32_t) + readers_.size() * sizeof(double));
    if (held <= memory_ / 2) return;
    throw Error(
        fmt::format("the table takes over half of the {} of memory here: use fewer rows or --features",
                    bytes_text(static_cast<double>(memory_))));
  }

  /// The convention that the columns of a kind show, unless they disagree.
  std::optional<Convention> shared_convention(ColumnKind kind) const {
    std::set<Convention> shown;
    for (const ColumnReader& reader : readers_) {
      if (reader.kind() == kind && reader.convention()) shown.insert(*reader.convention());
    }
    return shown.size() == 1 ? std::optional(*shown.begin()) : std::nullopt;
  }

  Header header_;
  TableData table_;
  std::vector<ColumnReader> readers_;
  TaskGatherer tasks_;
  std::size_t rows_ = 0;
  std::size_t text_bytes_ = 0;
  std::size_t memory_ = memory_limit();
  std::size_t first_line_ = 0;
  std::optional<double> row_number_;
  std::optional<HeldRow> total_;
};

/// A column that was never asked for by name, and has nothing in it, is no feature.
std::vector<std::string> drop_empty_features(TableData& table) {
  std::vector<std::string> dropped;
  std::vector<std::string>& names = table.columns.features;
  for (std::size_t i = names.size(); i-- > 0 && names.size() > 1;) {
    const std::vector<double>& values = table.cells[i].values;
    const auto is_blank = [](double value) { return std::isnan(value); };
    if (names[i] == table.columns.weight || !std::ranges::all_of(values, is_blank)) continue;
    dropped.insert(dropped.begin(), names[i]);
    table.columns.kinds.erase(names[i]);
    names.erase(names.begin() + static_cast<std::ptrdiff_t>(i));
    table.cells.erase(table.cells.begin() + static_cast<std::ptrdiff_t>(i));
  }
  return dropped;
}

TableData read_table(std::istream& csv, const std::string& source, const Columns& columns,
                     const ReadOptions& options) {
  CsvReader reader(csv, source);
  const Header header = read_header(reader, columns);
  TableReader rows(source, header, options);
  while (reader.next()) {
    if (reader.line() > 2 * max_rows)
      reader.fail(fmt::format("the file has more than {} lines", 2 * max_rows));
    if (std::ranges::any_of(reader.fields(), is_filled)) rows.add(reader.fields(), reader.line());
  }
  ReadFacts facts{.gzip = reader.text().gzip(), .encoding = reader.text().encoding()};
  TableData table = std::move(rows).finish(facts);
  if (table.row_count() == 0 && !options.allow_no_rows)
    throw Error(fmt::format("{}: there are no rows below the header", source));
  if (columns.features.empty()) facts.empty_columns = drop_empty_features(table);
  for (const std::string& note : read_notes(table, header, facts)) options.note(note);
  return table;
}

}  // namespace
}  // namespace detail

Table Table::read(const std::filesystem::path& path, const Columns& columns, const ReadOptions& options) {
  std::ifstream file = detail::open_file(path);
  return read(file, path.string(), columns, options);
}

Table Table::read(std::istream& csv, const std::string& source, const Columns& columns,
                  const ReadOptions& options) {
  return Table(detail::read_table(csv, source, columns, options));
}

}  // namespace tanml::meta
