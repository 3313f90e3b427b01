#include "table/reading/rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "io/text.hpp"
#include "table/phase.hpp"

namespace tanml::meta::detail {
namespace {

bool is_filled(std::string_view field) { return !field.empty(); }

class CsvRecords final : public RecordSource {
 public:
  CsvRecords(std::istream& csv, const std::string& source, std::size_t bytes)
      : reader_(csv, source), bytes_(bytes) {}

  Header read_header(const Columns& columns, const ReadOptions& options) override {
    return detail::read_header(reader_, columns, options.wide);
  }

  bool next(const PhaseCallback& phase) override {
    if (!reader_.next()) return false;
    const std::size_t done = reader_.text().bytes_read();
    if (std::exchange(reported_, done) != done) report_phase(phase, {"reading", done, bytes_});
    return true;
  }

  Fields fields() const override { return reader_.fields(); }
  std::size_t line() const override { return reader_.line(); }

  void add_facts(ReadFacts& facts) const override {
    facts.gzip = reader_.text().gzip();
    facts.encoding = reader_.text().encoding();
  }

 private:
  CsvReader reader_;
  std::size_t bytes_;
  std::size_t reported_ = 0;
};

}  // namespace

RowReader::RowReader(std::istream& csv, const std::string& source, std::size_t bytes, const Columns& columns,
                     const ReadOptions& options)
    : RowReader(std::make_unique<CsvRecords>(csv, source, bytes), source, columns, options) {}

RowReader::RowReader(std::unique_ptr<RecordSource> records, std::string source, const Columns& columns,
                     const ReadOptions& options)
    : source_(std::move(source)),
      reader_(std::move(records)),
      header_(reader_->read_header(columns, options)),
      missing_(options.missing ? options.missing : header_.columns.usual.missing) {}

bool RowReader::lacks_target(Fields fields) const {
  const auto lacks = [&](std::size_t place) { return missing_.contains(fields[place], ColumnKind::number); };
  return std::ranges::any_of(std::span(header_.places.values).last(header_.columns.targets.size()), lacks);
}

ReadFacts RowReader::for_each(const PhaseCallback& phase, std::function<void(const TextRow&)> visit) {
  visit_ = std::move(visit);
  while (!abandoned_ && reader_->next(phase)) {
    const std::size_t line = reader_->line();
    if (line > 2 * max_rows)
      fail_at_line(source_, line, fmt::format("the file has more than {} lines", 2 * max_rows));
    if (const Fields fields = reader_->fields(); std::ranges::any_of(fields, is_filled)) add(fields, line);
  }
  if (row_number_ && records_ == 1) refuse_width(header_.width() + 1, first_line_);
  ReadFacts facts{.rows = rows_,
                  .row_numbers = row_number_.has_value(),
                  .total_line = total_ ? std::optional(total_->line) : std::nullopt};
  reader_->add_facts(facts);
  return facts;
}

void RowReader::add(Fields fields, std::size_t line) {
  if (total_) {
    const HeldRow row = *std::exchange(total_, std::nullopt);
    add_record(std::vector<std::string_view>(row.fields.begin(), row.fields.end()), row.line);
  }
  fields = without_row_number(fields, line);
  // Most rows go on with the task before, which settles that they are no total.
  const std::vector<std::size_t>& task = header_.places.task;
  if (!header_.wide && task.size() == 1 && rows_ > 0 && fields[task[0]] == task_) {
    ++records_;
    visit_row(false, fields, line);
  } else if (is_total(fields)) {
    total_ = {{fields.begin(), fields.end()}, line};
  } else {
    add_record(fields, line);
  }
}

/// R's write.table starts each row with a number that the header has no field for. That the numbers rise
/// tells them from a task's rows that are each split at a decimal comma.
Fields RowReader::without_row_number(Fields fields, std::size_t line) {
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

void RowReader::refuse_width(std::size_t fields, std::size_t line) const {
  fail_at_line(
      source_, line,
      fmt::format("the row has {}, but the header has {}", counted(fields, "field"), header_.width()));
}

bool RowReader::names_task(Fields fields) const {
  return std::ranges::any_of(header_.places.task, [&](std::size_t place) {
    return is_filled(fields[place]) && !is_total_label(fields[place]);
  });
}

/// Whether the row would be a spreadsheet's sum of the others, if none followed it.
bool RowReader::is_total(Fields fields) const {
  const auto label = std::find_if(fields.begin(), fields.end(), is_filled);
  if (label == fields.end() || !is_ascii_letter(label->front()) || !is_total_label(*label)) return false;
  if (header_.wide) return !tasks_like_totals_.contains(*label);
  return !lacks_target(fields) && !names_task(fields) && !tasks_like_totals_.contains(task_name(fields));
}

std::string RowReader::task_name(Fields fields) const {
  const std::vector<std::size_t>& places = header_.places.task;
  if (places.size() < 2) return places.empty() ? "all" : composed(fields[places[0]]);
  std::vector<std::string_view> values(places.size());
  std::ranges::transform(places, values.begin(), [&](std::size_t place) { return fields[place]; });
  return composed(joined_key(values));
}

bool RowReader::take_task(Fields fields) {
  const std::vector<std::size_t>& places = header_.places.task;
  for (const std::size_t place : places) {
    if (!fields[place].empty()) continue;
    throw Error(fmt::format("the task column {} is empty",
                            in_quotes(places.size() == 1 ? header_.columns.task : header_.names[place])));
  }
  std::string name = task_name(fields);
  if (name == task_) return false;
  check_name(name, "task");
  if (!names_task(fields)) tasks_like_totals_.insert(name);
  task_ = std::move(name);
  return true;
}

void RowReader::add_record(Fields fields, std::size_t line) {
  ++records_;
  if (!header_.wide) return add_row(fields, line);
  header_.wide->for_each_row(fields, missing_, [&](Fields row) { add_row(row, line); });
}

void RowReader::add_row(Fields fields, std::size_t line) {
  bool starts_run = false;
  try {
    starts_run = take_task(fields);
  } catch (const Error& error) {
    fail_at_line(source_, line, error.what());
  }
  visit_row(starts_run, fields, line);
}

void RowReader::visit_row(bool starts_run, Fields fields, std::size_t line) {
  if (rows_ == max_rows)
    fail_at_line(source_, line, fmt::format("the table has more than {} rows", max_rows));
  visit_({task_, starts_run, fields, line, rows_++});
}

}  // namespace tanml::meta::detail
