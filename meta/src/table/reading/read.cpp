// From CSV records to a table.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "io/csv/csv.hpp"
#include "io/csv/date_spelling.hpp"
#include "io/csv/date_text.hpp"
#include "io/file.hpp"
#include "io/memory.hpp"
#include "io/text.hpp"
#include "table/reading/cell_kinds.hpp"
#include "table/reading/column_reader.hpp"
#include "table/reading/header.hpp"
#include "table/reading/read_notes.hpp"

namespace tanml::meta {
namespace detail {
namespace {

bool is_filled(std::string_view field) { return !field.empty(); }

/// Fills a table with the rows below a header.
class TableReader {
 public:
  TableReader(std::string source, Header header, const ReadOptions& options, bool picks_features)
      : header_(std::move(header)),
        table_{.source = std::move(source), .columns = header_.columns, .places = header_.places},
        missing_(options.missing ? options.missing : table_.columns.usual.missing),
        keep_text_(options.keep_text) {
    Columns& columns = table_.columns;
    if (options.missing) columns.usual.missing = options.missing;
    columns.usual.wide = header_.wide.has_value();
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
          .comma_separated = header_.separator == ',',
          .missing = missing_,
          .optional = feature && picks_features});
    }
  }

  void add(Fields fields, std::size_t line) {
    if (total_) {
      const HeldRow row = *std::exchange(total_, std::nullopt);
      add_record(std::vector<std::string_view>(row.fields.begin(), row.fields.end()), row.line);
    }
    fields = without_row_number(fields, line);
    if (is_total(fields)) {
      total_ = {{fields.begin(), fields.end()}, line};
    } else {
      add_record(fields, line);
    }
  }

  TableData finish(ReadFacts& facts) && {
    if (row_number_ && records_ == 1) refuse_width(header_.width() + 1, first_line_);
    for (ColumnReader& reader : readers_) reader.settle_kind();
    Conventions& usual = table_.columns.usual;
    const auto decimal_mark = settle_convention(ColumnKind::number, usual.decimal_mark, facts);
    const auto date_order = settle_convention(ColumnKind::date, usual.date_order, facts);

    const std::vector<std::string> names = value_columns(table_.columns);
    for (std::size_t i = 0; i < names.size(); ++i) {
      const ColumnKind kind = table_.columns.kinds[names[i]] = readers_[i].kind();
      if (readers_[i].is_identifier()) facts.identifiers.push_back(names[i]);
      const std::vector<ColumnReader::Sample> samples = readers_[i].samples();
      table_.cells.push_back(
          std::move(readers_[i]).finish(kind == ColumnKind::date ? date_order : decimal_mark));
      if (readers_[i].convention()) facts.conventions.emplace(kind, *readers_[i].convention());
      if (kind == ColumnKind::date && !samples.empty()) keep_spelling(samples, facts);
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

  /// The convention that the columns of a kind show, unless they disagree, which then becomes the usual one.
  /// If they show none and need one, it is the usual one.
  template <class Enum>
  std::optional<Convention> settle_convention(ColumnKind kind, std::optional<Enum>& usual,
                                              ReadFacts& facts) const {
    std::set<Convention> shown;
    bool needed = false;
    for (const ColumnReader& reader : readers_) {
      if (reader.kind() != kind) continue;
      if (reader.convention()) shown.insert(*reader.convention());
      needed |= reader.is_ambiguous();
    }
    if (shown.size() == 1) {
      usual = static_cast<Enum>(*shown.begin());
      return *shown.begin();
    }
    if (!shown.empty() || !needed || !usual) return std::nullopt;
    facts.as_usual.emplace(kind, static_cast<Convention>(*usual));
    return static_cast<Convention>(*usual);
  }

  /// Of the order column, which has just been finished.
  void keep_spelling(std::span<const ColumnReader::Sample> samples, ReadFacts& facts) {
    const Column& column = table_.cells.back();
    std::vector<WrittenDate> dates;
    for (const auto& [text, row] : samples)
      dates.push_back({text, column.values[row], column.zones.empty() ? 0 : column.zones[row]});
    table_.order_spelling = find_spelling(dates);
    if (!read_date(samples[0].text).any()) facts.period = {samples[0].text, dates[0].seconds};
  }

  /// R's write.table starts each row with a number that the header has no field for. That the numbers rise
  /// tells them from a task's rows that are each split at a decimal comma.
  Fields without_row_number(Fields fields, std::size_t line) {
    const std::size_t width = header_.width();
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
        fmt::format("the row has {}, but the header has {}", counted(fields, "field"), header_.width()));
  }

  /// Whether the row would be a spreadsheet's sum of the others, if none followed it.
  bool is_total(Fields fields) const {
    const auto label = std::find_if(fields.begin(), fields.end(), is_filled);
    if (label == fields.end() || !is_ascii_letter(label->front()) || !is_total_label(*label)) return false;
    if (header_.wide) return !tasks_.has_task(*label);
    const auto names_task = [&](std::size_t place) {
      return is_filled(fields[place]) && !is_total_label(fields[place]);
    };
    return !lacks_target(fields) && std::ranges::none_of(header_.places.task, names_task) &&
           !tasks_.has_task(task_name(fields));
  }

  std::string task_name(Fields fields) const {
    const std::vector<std::size_t>& places = header_.places.task;
    if (places.size() < 2) return places.empty() ? "all" : composed(fields[places[0]]);
    std::vector<std::string_view> values(places.size());
    std::ranges::transform(places, values.begin(), [&](std::size_t place) { return fields[place]; });
    return composed(joined_key(values));
  }

  /// Errs towards yes, since the targets' kinds may not be known yet.
  bool lacks_target(Fields fields) const {
    const auto lacks = [&](std::size_t place) {
      return missing_.contains(fields[place], ColumnKind::number);
    };
    return std::ranges::any_of(std::span(header_.places.values).last(table_.columns.targets.size()), lacks);
  }

  void add_record(Fields fields, std::size_t line) {
    ++records_;
    if (!header_.wide) return add_row(fields, line);
    header_.wide->for_each_row(fields, missing_, [&](Fields row) { add_row(row, line); });
  }

  void add_row(Fields fields, std::size_t line) {
    try {
      for (const std::size_t place : header_.places.task) {
        if (!fields[place].empty()) continue;
        const bool alone = header_.places.task.size() == 1;
        throw Error(fmt::format("the task column {} is empty",
                                in_quotes(alone ? table_.columns.task : header_.names[place])));
      }
      const std::uint32_t row = tasks_.add_row(task_name(fields));
      if (keep_text_)
        text_bytes_ += sizeof(std::string) + table_.records.emplace_back(csv_record(fields)).size();
      table_.set_line(row, line);
      if (lacks_target(fields)) {
        table_.open_rows.push_back({row, csv_record(fields)});
        text_bytes_ += sizeof(OpenRow) + table_.open_rows.back().record.size();
      }
      if (++rows_ % 4096 == 0) check_room();
    } catch (const Error& error) {
      fail_at_line(table_.source, line, error.what());
    }
    for (std::size_t i = 0; i < readers_.size(); ++i) readers_[i].add(fields[header_.places.values[i]], line);
  }

  /// Half, since a vector is held twice while it grows.
  void check_room() const {
    const std::size_t held = text_bytes_ + rows_ * (sizeof(std::uint32_t) + readers_.size() * sizeof(double));
    if (held <= memory_ / 2) return;
    throw Error(
        fmt::format("the table takes over half of the {} of memory here: use fewer rows or --features",
                    bytes_text(static_cast<double>(memory_))));
  }

  Header header_;
  TableData table_;
  MissingCells missing_;
  bool keep_text_;
  std::vector<ColumnReader> readers_;
  TaskGatherer tasks_;
  std::size_t records_ = 0;
  std::size_t rows_ = 0;
  std::size_t text_bytes_ = 0;
  std::size_t memory_ = memory_limit();
  std::size_t first_line_ = 0;
  std::optional<double> row_number_;
  std::optional<HeldRow> total_;
};

/// A column that was never asked for by name is no feature if it has nothing in it, or nothing twice.
void drop_useless_features(TableData& table, ReadFacts& facts) {
  for (const std::string& name : facts.identifiers) {
    if (table.columns.features.size() == 1) {
      throw Error(
          fmt::format("{}: there is no feature to predict from: column {} has another text in each row",
                      table.source, in_quotes(name)));
    }
    table.drop_feature(table.place_of(name));
  }
  facts.empty_columns = table.drop_empty_features();
}

TableData read_table(std::istream& csv, const std::string& source, const Columns& columns,
                     const ReadOptions& options) {
  CsvReader reader(csv, source);
  const Header header = read_header(reader, columns, options.wide);
  TableReader rows(source, header, options, columns.features.empty());
  while (reader.next()) {
    if (reader.line() > 2 * max_rows)
      reader.fail(fmt::format("the file has more than {} lines", 2 * max_rows));
    if (std::ranges::any_of(reader.fields(), is_filled)) rows.add(reader.fields(), reader.line());
  }
  ReadFacts facts{.gzip = reader.text().gzip(), .encoding = reader.text().encoding()};
  TableData table = std::move(rows).finish(facts);
  if (table.row_count() == 0 && !options.allow_no_rows)
    throw Error(fmt::format("{}: there are no rows below the header", source));
  if (columns.features.empty()) drop_useless_features(table, facts);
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
