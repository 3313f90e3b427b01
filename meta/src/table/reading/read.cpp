#include "table/reading/read.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "io/csv/date_spelling.hpp"
#include "io/csv/date_text.hpp"
#include "io/file.hpp"
#include "io/text.hpp"

namespace tanml::meta {
namespace detail {

CellReader::CellReader(const RowReader& rows, const Columns& columns, const ReadOptions& options,
                       bool keeps_values)
    : table_{.source = rows.source(),
             .columns = rows.header().columns,
             .header = rows.header().names,
             .places = rows.header().places},
      picks_features_(columns.features.empty()),
      allows_no_rows_(options.allow_no_rows),
      allows_pending_(options.allow_pending) {
  Columns& own = table_.columns;
  if (options.missing) own.usual.missing = options.missing;
  own.usual.wide = rows.header().wide.has_value();
  for (const std::string& name : value_columns(own)) {
    const bool feature = readers_.size() < own.features.size();
    const auto kind = own.kinds.find(name);
    readers_.emplace_back(ColumnReader::Setup{
        .source = table_.source,
        .name = name,
        .role = name == own.order ? Role::order : (feature ? Role::feature : Role::target),
        .kind = kind == own.kinds.end() ? std::nullopt : std::optional(kind->second),
        .decimal_mark = options.decimal_mark,
        .date_order = options.date_order,
        .comma_separated = rows.header().separator == ',',
        .missing = rows.missing(),
        .optional = feature && picks_features_,
        .keeps_values = keeps_values});
  }
}

void CellReader::add(const TextRow& row) {
  for (std::size_t i = 0; i < readers_.size(); ++i) {
    const std::string_view cell = row.fields[table_.places.values[i]];
    const bool pending =
        allows_pending_ && i >= table_.columns.features.size() && lower_case(cell) == "pending";
    if (pending) table_.pending_lines.push_back(row.line);
    readers_[i].add(pending ? std::string_view() : cell, row.line);
  }
}

void CellReader::add_again(const TextRow& row, TableData& table) {
  for (std::size_t i = 0; i < readers_.size(); ++i)
    readers_[i].add_again(row.fields[table.places.values[i]], row.line, table.cells[i]);
}

/// The convention that the columns of a kind show, unless they disagree, which then becomes the usual one.
/// If they show none and need one, it is the usual one.
template <class Enum>
std::optional<Convention> CellReader::settle_convention(ColumnKind kind, std::optional<Enum>& usual,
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

TableData CellReader::finish(ReadFacts& facts) {
  for (ColumnReader& reader : readers_) reader.settle_kind();
  Conventions& usual = table_.columns.usual;
  const auto decimal_mark = settle_convention(ColumnKind::number, usual.decimal_mark, facts);
  const auto date_order = settle_convention(ColumnKind::date, usual.date_order, facts);

  const std::vector<std::string> names = value_columns(table_.columns);
  for (std::size_t i = 0; i < names.size(); ++i) {
    ColumnReader& reader = readers_[i];
    const ColumnKind kind = table_.columns.kinds[names[i]] = reader.kind();
    if (reader.is_identifier()) facts.identifiers.push_back(names[i]);
    table_.cells.push_back(reader.finish(kind == ColumnKind::date ? date_order : decimal_mark));
    facts.gaps[names[i]] = reader.gaps();
    if (reader.convention()) facts.conventions.emplace(kind, *reader.convention());
    if (kind == ColumnKind::date && !reader.samples().empty()) keep_spelling(reader, facts);
  }
  settle_time_origin(table_.columns);
  if (facts.rows == 0 && !allows_no_rows_)
    throw Error(fmt::format("{}: there are no rows below the header", table_.source));
  if (picks_features_) drop_useless_features(facts);
  std::erase_if(readers_,
                [&](const ColumnReader& reader) { return !table_.columns.kinds.contains(reader.name()); });
  return std::move(table_);
}

void CellReader::keep_spelling(ColumnReader& order, ReadFacts& facts) {
  std::vector<WrittenDate> dates;
  for (const std::string& text : order.samples())
    dates.push_back({text, order.value_of(text, 0), zone_of(text)});
  table_.order_spelling = find_spelling(dates);
  const std::string& first = order.samples().front();
  if (!read_date(first).any()) facts.period = {first, dates[0].seconds};
}

/// A column that was never asked for by name is no feature if it has nothing in it, or nothing twice.
void CellReader::drop_useless_features(ReadFacts& facts) {
  for (const std::string& name : facts.identifiers) {
    if (table_.columns.features.size() == 1) {
      throw Error(
          fmt::format("{}: there is no feature to predict from: column {} has another text in each row",
                      table_.source, in_quotes(name)));
    }
    table_.drop_feature(table_.place_of(name));
  }
  facts.empty_columns =
      table_.drop_empty_features([&](const std::string& name) { return facts.gaps.at(name) == facts.rows; });
}

void RowKeeper::add(const TextRow& row) {
  const std::uint32_t number = !row.starts_run ? tasks_.add_row_of_latest()
                               : grouped_      ? tasks_.add_row_of_new(row.task)
                                               : tasks_.add_row(row.task);
  if (kept_text_ == KeptText::all_rows)
    text_bytes_ += sizeof(std::string) + kept_.records.emplace_back(csv_record(row.fields)).size();
  kept_.set_line(number, row.line);
  if (rows_.lacks_target(row.fields)) {
    kept_.open_rows.push_back({number, kept_text_ == KeptText::none ? "" : csv_record(row.fields)});
    text_bytes_ += sizeof(OpenRow) + kept_.open_rows.back().record.size();
  }
  const std::size_t row_bytes = sizeof(std::uint32_t) + rows_.header().places.values.size() * sizeof(double);
  // Half, since a vector is held twice while it grows.
  if (text_bytes_ + number * row_bytes <= memory_ / 2) return;
  fail_at_line(rows_.source(), row.line,
               fmt::format("the table takes over half of the {} of memory here: use fewer rows or --features",
                           bytes_text(static_cast<double>(memory_))));
}

TableData RowKeeper::finish(TableData cells) && {
  cells.tasks = std::move(tasks_).finish();
  cells.lines = std::move(kept_.lines);
  cells.records = std::move(kept_.records);
  cells.open_rows = std::move(kept_.open_rows);
  std::erase_if(cells.open_rows, [&](const OpenRow& open) { return !cells.is_open(open.row); });
  return cells;
}

TableData finish_reading(const Header& header, CellReader& cells, RowKeeper keeper, ReadFacts& facts,
                         const NoteCallback& note) {
  TableData table = std::move(keeper).finish(cells.finish(facts));
  facts.tasks = table.tasks.size();
  for (const std::string& text : read_notes(table, header, facts)) note(text);
  note_repeats(find_repeats(table), note);
  return table;
}

namespace {

TableData read_table(std::istream& csv, const std::string& source, std::size_t bytes, const Columns& columns,
                     const ReadOptions& options) {
  RowReader rows(csv, source, bytes, columns, options);
  CellReader cells(rows, columns, options, /*keeps_values=*/true);
  RowKeeper keeper(rows, options.keep_text ? KeptText::all_rows : KeptText::open_rows, /*grouped=*/false);
  ReadFacts facts = rows.for_each(options.phase, [&](const TextRow& row) {
    keeper.add(row);
    cells.add(row);
  });
  return finish_reading(rows.header(), cells, std::move(keeper), facts, options.note);
}

}  // namespace
}  // namespace detail

Table Table::read(const std::filesystem::path& path, const Columns& columns, const ReadOptions& options) {
  std::ifstream file = detail::open_file(path);
  const std::size_t bytes = std::filesystem::is_regular_file(path) ? std::filesystem::file_size(path) : 0;
  return Table(detail::read_table(file, path.string(), bytes, columns, options));
}

Table Table::read(std::istream& csv, const std::string& source, const Columns& columns,
                  const ReadOptions& options) {
  return Table(detail::read_table(csv, source, 0, columns, options));
}

}  // namespace tanml::meta
