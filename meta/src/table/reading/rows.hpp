// From a file's records to the rows of a long table.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "table/reading/records.hpp"

namespace tanml::meta::detail {

/// It is valid until the reader moves on.
struct TextRow {
  std::string_view task;
  /// Whether the row before was of another task.
  bool starts_run;
  Fields fields;
  std::size_t line;
  /// Counted from 0.
  std::uint32_t number;
};

/// Leaves out titles, row numbers and a total, and turns a wide table into a long one.
class RowReader {
 public:
  /// Reads the header. `bytes` is the size of the stream, or 0 if that is not known.
  RowReader(std::istream& csv, const std::string& source, std::size_t bytes, const Columns& columns,
            const ReadOptions& options);
  RowReader(std::unique_ptr<RecordSource> records, std::string source, const Columns& columns,
            const ReadOptions& options);

  const std::string& source() const { return source_; }
  const Header& header() const { return header_; }
  const MissingCells& missing() const { return missing_; }
  /// Errs towards yes, since the targets' kinds may not be known yet.
  bool lacks_target(Fields fields) const;

  /// Visits every row, unless `abandon` is called meanwhile.
  ReadFacts for_each(const PhaseCallback& phase, std::function<void(const TextRow&)> visit);
  void abandon() { abandoned_ = true; }

 private:
  struct HeldRow {
    std::vector<std::string> fields;
    std::size_t line;
  };

  void add(Fields fields, std::size_t line);
  Fields without_row_number(Fields fields, std::size_t line);
  [[noreturn]] void refuse_width(std::size_t fields, std::size_t line) const;
  bool names_task(Fields fields) const;
  bool is_total(Fields fields) const;
  std::string task_name(Fields fields) const;
  /// Returns whether it is another than the last row's.
  bool take_task(Fields fields);
  void add_record(Fields fields, std::size_t line);
  void add_row(Fields fields, std::size_t line);
  void visit_row(bool starts_run, Fields fields, std::size_t line);

  std::string source_;
  std::unique_ptr<RecordSource> reader_;
  Header header_;
  MissingCells missing_;
  std::function<void(const TextRow&)> visit_;
  bool abandoned_ = false;
  std::string task_;
  /// Those so far whose rows could be taken for a total.
  std::set<std::string, std::less<>> tasks_like_totals_;
  std::size_t records_ = 0;
  std::uint32_t rows_ = 0;
  std::size_t first_line_ = 0;
  std::optional<double> row_number_;
  std::optional<HeldRow> total_;
};

}  // namespace tanml::meta::detail
