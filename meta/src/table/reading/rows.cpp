#include "table/reading/rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "io/text.hpp"
#include "table/phase.hpp"

namespace tanml::meta::detail {
namespace {

bool is_filled(std::string_view field) { return !field.empty(); }

}  // namespace

RowReader::RowReader(std::istream& csv, const std::string& source, std::size_t bytes, const Columns& columns,
                     const ReadOptions& options)
    : source_(source),
      bytes_(bytes),
      reader_(csv, source),
      header_(read_header(reader_, columns, options.wide)),
      missing_(options.missing ? options.missing : header_.columns.usual.missing) {}

bool RowReader::lacks_target(Fields fields) const {
  const auto lacks = [&](std::size_t place) { return missing_.contains(fields[place], ColumnKind::number); };
  return std::ranges::any_of(std::span(header_.places.values).last(header_.columns.targets.size()), lacks);
}

ReadFacts RowReader::for_each(const PhaseCallback& phase, std::function<void(const TextRow&)> visit) {
  visit_ = std::move(visit);
  const TextSource& text = reader_.text();
  for (std::size_t reported = 0; !abandoned_ && reader_.next();) {
    if (text.bytes_read() != reported) report_phase(phase, {"reading", reported = text.bytes_read(), bytes_});
    if (reader_.line() > 2 * max_rows)
      reader_.fail(fmt::format("the file has more than {} lines", 2 * max_rows));
    if (std::ranges::any_of(reader_.fields(), is_filled)) add(reader_.fields(), reader_.line());
  }
  if (row_number_ && records_ == 1) refuse_width(header_.width() + 1, first_line_);
  return {.rows = rows_,
          .gzip = text.gzip(),
          .encoding = text.encoding(),
          .row_numbers = row_number_.has_value(),
          .total_line = total_ ? std::optional(total_->line) : std::nullopt};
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
