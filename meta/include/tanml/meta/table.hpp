// Many tasks in one long table, with a row for each observation.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tanml/meta/adapter.hpp"
#include "tanml/meta/task.hpp"

namespace tanml::meta {

namespace detail {
struct TableData;
}

/// What a column's cells are.
enum class ColumnKind {
  number,
  date,      ///< A date, a time or both, held as seconds since the start of 1970.
  category,  ///< Text, held as its place among Table::categories(). A target of this kind has classes.
};

/// Where the order column is counted from.
enum class TimeOrigin {
  task,      ///< Each task's earliest row that has a target.
  calendar,  ///< One point for all tasks: the column is taken as it stands.
};

/// The part that each column plays. Names are matched whatever their letter case and spacing.
struct Columns {
  /// Says whose a row is: a patient, a machine, a shop. Left empty, all rows are one task.
  std::string task;
  /// What is predicted.
  std::vector<std::string> targets;
  /// What it is predicted from. Left empty, every other column of a file.
  std::vector<std::string> features{};
  /// A column of numbers or dates that says when. It is always a feature too.
  std::optional<std::string> order{};
  /// Left unset, `task` for dates and `calendar` for numbers.
  std::optional<TimeOrigin> time_origin{};
  /// The kind of a column that is not named here is told from its cells.
  std::map<std::string, ColumnKind> kinds{};
  /// How much each row counts, from 0 up. It is always a feature too. Only the default recipe takes one.
  std::optional<std::string> weight{};

  bool operator==(const Columns&) const = default;
};

/// Whether two names would match the same column, as "Patient ID" and "patient_id" do.
bool same_name(std::string_view a, std::string_view b);

enum class DecimalMark { point, comma };
enum class DateOrder { day_first, month_first };

/// Receives remarks meant for the user.
using NoteCallback = std::function<void(const std::string&)>;

/// What is left unset is told from the cells. If they leave it open, as 1,234 and 01/02/2024 can, reading
/// fails.
struct ReadOptions {
  std::optional<DecimalMark> decimal_mark{};
  std::optional<DateOrder> date_order{};
  /// Whether a header with no rows below it is a table, rather than an error.
  bool allow_no_rows = false;
  /// Told how the table was read, and what was left out.
  NoteCallback note = [](const std::string&) {};
};

/// All of a task's observations, not yet split into support and query points.
struct NamedPoints {
  std::string name;
  Points points;
};

/// What a model says of one target, with a row for each open row of a table.
struct TargetPrediction {
  std::string target;
  /// If there are any, the mean is the probability of each. For two, it may instead be a single column: a
  /// score that is positive for the second.
  std::vector<std::string> classes{};
  /// NaN in a row that has this target already.
  Prediction values{};
  /// Those that were asked for, by their level, each in the shape of the mean.
  std::map<double, Tensor> quantiles{};
};

/// A row is *open* if it lacks a target: it is there to be predicted. A table never changes, and its copies
/// share their memory.
class Table {
 public:
  /// Reads a table as spreadsheets and statistics programs save it: docs/own-data.md lists the forms. Throws,
  /// naming the line and the column, for a cell that is wrong or could be read in two ways.
  static Table read(const std::filesystem::path& path, const Columns& columns,
                    const ReadOptions& options = {});
  /// `source` is what messages call the stream.
  static Table read(std::istream& csv, const std::string& source, const Columns& columns,
                    const ReadOptions& options = {});

  /// A table of the tasks' points, in order. They are numbers unless `columns` says dates. NaN is missing.
  Table(const Columns& columns, std::span<const NamedPoints> tasks);

  /// With every feature and every kind spelt out.
  const Columns& columns() const;
  /// The different texts in a feature or target, sorted. Empty unless its kind is `category`.
  const std::vector<std::string>& categories(const std::string& column) const;

  std::size_t row_count() const;
  std::size_t open_row_count() const;
  std::size_t task_count() const;
  /// Tasks are numbered as they first appear, and their points keep the order of the rows. NaN is missing.
  NamedPoints task(std::size_t index) const;

  /// A table of these tasks alone, in this order, with the same columns and categories.
  Table select(std::span<const std::size_t> tasks) const;

  /// Writes the task, feature and target columns as CSV, with numbers that read back exactly.
  void write(std::ostream& csv) const;
  /// The same to a file, which is replaced whole or not at all.
  void save(const std::filesystem::path& path) const;
  /// Writes the open rows as CSV: every column that they were read with, and then the predictions.
  void write_predictions(std::ostream& csv, std::span<const TargetPrediction> predictions) const;

  /// For the library's own use.
  const detail::TableData& data() const { return *data_; }

 private:
  explicit Table(detail::TableData data);

  std::shared_ptr<const detail::TableData> data_;
};

}  // namespace tanml::meta
