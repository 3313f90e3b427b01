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

enum class DecimalMark { point, comma };
enum class DateOrder { day_first, month_first };

/// How a file was written. A model remembers that of its training table.
struct Conventions {
  std::optional<DecimalMark> decimal_mark{};
  std::optional<DateOrder> date_order{};
  /// These two are as in ReadOptions.
  std::optional<std::vector<std::string>> missing{};
  bool wide = false;
};

/// The part that each column plays. Names are matched whatever their letter case and spacing.
struct Columns {
  /// Says whose a row is: a patient, a machine, a shop. Left empty, all rows are one task. Unless
  /// one column has the whole name, "shop,item" names several, and a task is a combination of their values.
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
  /// What reading falls back on, where neither its options nor the file decide.
  Conventions usual{};

  /// Whether the parts are the same, however the files were written.
  bool operator==(const Columns& other) const;
};

/// Whether two names would match the same column, as "Patient ID" and "patient_id" do.
bool same_name(std::string_view a, std::string_view b);

/// Receives remarks meant for the user.
using NoteCallback = std::function<void(const std::string&)>;

/// What a job is doing, and how far that has got.
struct Phase {
  /// Such as "reading" or "training": docs/library.md lists them. The text outlives the job.
  std::string_view name;
  /// In units of the phase's own. The total is 0 if it is not known.
  std::size_t done = 0;
  std::size_t total = 0;
};

/// Called often in all work that can last, on the thread that began it. Return false to stop.
using PhaseCallback = std::function<bool(const Phase&)>;

/// What a job throws when a callback returns false. Training saves any checkpoint first.
class Stopped : public Error {
 public:
  using Error::Error;
};

/// What is left unset is told from the cells. If they leave it open, as 1,234 and 01/02/2024 can, reading
/// fails.
struct ReadOptions {
  std::optional<DecimalMark> decimal_mark{};
  std::optional<DateOrder> date_order{};
  /// Whether a header with no rows below it is a table, rather than an error.
  bool allow_no_rows = false;
  /// Told how the table was read, and what was left out.
  NoteCallback note = [](const std::string&) {};
  /// The texts and numbers that mean missing, in place of "NA" and the like. An empty cell always does.
  std::optional<std::vector<std::string>> missing{};
  /// Whether each header that is a date or a number is a period. The order and the one target then name the
  /// two columns that those make.
  bool wide = false;
  /// Whether to keep every row as it was written, for write_fitted. Else only the open rows are.
  bool keep_text = false;
  PhaseCallback phase{};
  /// Whether a target may be the word "pending", for a value that is yet to come. It is then missing.
  bool allow_pending = false;
};

/// What a table knows of a row beside its values.
struct RowSource {
  /// For messages, such as "visits.csv:41".
  std::string place;
  /// Whether a target of it was "pending".
  bool pending = false;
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
  /// One for each of those points.
  std::vector<RowSource> sources(std::size_t task) const;

  /// A table of these tasks alone, in this order, with the same columns and categories.
  Table select(std::span<const std::size_t> tasks) const;

  /// The rows that have a target, and an open row for each of the next `horizon` steps of each task. Open
  /// rows that are there already keep their features. In the others, a feature is filled in if it is constant
  /// in the task, or follows the calendar or a straight line, and is else left to the model. The notes say
  /// which. Throws without an order, or if the rows would be too many.
  Table continued(
      std::size_t horizon, const NoteCallback& note = [](const std::string&) {},
      const PhaseCallback& phase = {}) const;
  static constexpr std::size_t most_horizon = 10'000;

  /// Writes the task, feature and target columns as CSV, with numbers that read back exactly.
  void write(std::ostream& csv) const;
  /// The same to a file, which is replaced whole or not at all.
  void save(const std::filesystem::path& path) const;
  /// Writes the open rows as CSV: every column that they were read with, and then the predictions. If it
  /// is stopped, it has written whole rows.
  void write_predictions(std::ostream& csv, std::span<const TargetPrediction> predictions,
                         const PhaseCallback& phase = {}) const;
  /// The same for the rows that have a target, from what Model::fitted gives, with their residuals.
  void write_fitted(std::ostream& csv, std::span<const TargetPrediction> fitted,
                    const PhaseCallback& phase = {}) const;

  /// For the library's own use.
  explicit Table(detail::TableData data);
  const detail::TableData& data() const { return *data_; }

 private:
  std::shared_ptr<const detail::TableData> data_;
};

}  // namespace tanml::meta
