#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/ranks/peers.hpp"
#include "table/columns.hpp"
#include "table/dictionary.hpp"

namespace tanml::meta::detail {

inline constexpr std::size_t max_rows = 100'000'000;
/// What is predicted at a time. It fills an adapter's batches many times over, in some tens of megabytes.
inline constexpr std::size_t piece_rows = 32'768;
/// Far enough from the largest double that sums of squares stay finite.
inline constexpr double max_magnitude = 1e100;
inline constexpr double missing = std::numeric_limits<double>::quiet_NaN();

using Rows = std::vector<std::uint32_t>;

struct TaskRows {
  std::string name;
  Rows rows;
};

/// The cells of a feature or a target.
struct Column {
  std::vector<double> values;
  std::vector<std::string> categories{};
  /// For the order column: the seconds by which each row's clock is ahead of UTC. Empty if none is.
  std::vector<std::int32_t> zones{};

  /// Call it for a row before its value is added.
  void add_zone(std::int32_t zone);
  /// The dates as their own clocks show them.
  std::vector<double> local_times() const;
};

struct OpenRow {
  std::uint32_t row;
  std::string record;  ///< As CSV, under the table's header. Empty if it came from a frame.
};

/// Where in a record the columns are.
struct FieldPlaces {
  std::vector<std::size_t> task{};
  /// Of the features, and then the targets.
  std::vector<std::size_t> values{};
};

/// One row, apart from its table.
struct RowValues {
  /// The features, and then the targets.
  std::vector<double> values;
  /// Of the order column.
  std::int32_t zone = 0;
  std::size_t line = 0;
};

/// What a Table holds: 8 bytes for each value and 4 for each row, and text only for the open rows.
struct TableData {
  std::string source;
  Columns columns;
  std::vector<Column> cells;  ///< The features, and then the targets.
  std::vector<TaskRows> tasks;

  /// Every column's name, the unused ones too.
  std::vector<std::string> header;
  std::vector<OpenRow> open_rows;
  /// Each row that is not on the line after the last row's, with its line. Empty unless it was read.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> lines{};
  FieldPlaces places{};
  /// The lines on which a target is "pending", in order.
  std::vector<std::size_t> pending_lines{};
  /// How the order column's dates were written, as date_spelling.hpp has it.
  std::string order_spelling{};
  /// Every row as CSV, if that was asked for.
  std::vector<std::string> records{};
  /// Whether a blank feature of a row without a target is only not known yet, rather than missing.
  bool looks_ahead = false;
  /// If it is a part of a table: each row's number in the whole.
  Rows origins{};
  /// If it is one rank's share of a training table: those who hold the other tasks, the earlier ones first.
  /// Whatever is fitted to it is then fitted to the whole, and every rank must make the call.
  Peers peers{};

  /// With the columns and the categories, but no rows.
  TableData outline() const;
  std::size_t origin(std::size_t row) const { return origins.empty() ? row : origins[row]; }
  /// Its first task among every so many of the whole table's.
  std::size_t first_of_every(std::size_t stride) const {
    return (stride - peers.before(tasks.size()) % stride) % stride;
  }
  std::size_t row_count() const { return cells.front().values.size(); }
  std::span<const Column> features() const { return std::span(cells).first(columns.features.size()); }
  std::span<const Column> targets() const { return std::span(cells).last(columns.targets.size()); }
  /// Throws unless it is a feature or a target.
  const Column& column(const std::string& name) const { return cells[place_of(name)]; }
  std::size_t place_of(const std::string& name) const;
  bool is_dated() const { return columns.order && columns.kinds.at(*columns.order) == ColumnKind::date; }
  /// As they are if there is no order column.
  Rows in_time_order(Rows rows) const;
  /// A task's rows that have a target, in time order.
  Rows known_rows(const TaskRows& task) const;
  /// Those of each task.
  std::vector<Rows> known_rows() const;
  /// Those of all tasks, in the table's order.
  Rows rows_with_target() const;
  /// The task of each row.
  Rows owners() const;
  RowValues values_of(std::size_t row) const;
  /// Takes out a feature. Its text stays in the records.
  void drop_feature(std::size_t place);
  /// The same for those that have no value, but for the last that is left. Returns their names.
  std::vector<std::string> drop_empty_features();
  std::vector<std::string> drop_empty_features(const std::function<bool(const std::string&)>& is_empty);

  /// 0 unless it was read.
  std::size_t line(std::size_t row) const;
  /// Call it for the rows in turn.
  void set_line(std::size_t row, std::size_t number);
  /// For messages, such as "visits.csv:41".
  std::string place(std::size_t row) const;

  /// Whether it has a value for any target. With several, it may be open too.
  bool has_target(std::size_t row) const;
  bool is_open(std::size_t row) const;
  /// An open row's place among `open_rows`.
  std::size_t open_place(std::size_t row) const;
  /// The features and targets of a row as CSV, after its task if there is a task column.
  std::string record(std::string_view task, std::size_t row) const;
  /// A row as CSV under the table's header, made from its values. Unused columns are empty.
  std::string spelt_out(std::string_view task, std::size_t row) const;
};

/// The name of the task that has these values in several columns. It reads back as a record of CSV.
std::string joined_key(std::span<const std::string_view> values);

/// Throws if a number is too large to compute with.
void check_magnitude(double number, const std::string& column);

/// Numbers rows as they come, and gathers them into tasks.
class TaskGatherer {
 public:
  std::uint32_t add_row(std::string_view task);
  /// These two need no look-up. The first is for a gatherer whose tasks never come back.
  std::uint32_t add_row_of_new(std::string_view task);
  std::uint32_t add_row_of_latest();
  std::size_t size() const { return tasks_.size(); }
  std::vector<TaskRows> finish() && { return std::move(tasks_); }

 private:
  Dictionary names_;
  std::vector<TaskRows> tasks_;
  std::size_t latest_ = 0;
  std::uint32_t rows_ = 0;
};

}  // namespace tanml::meta::detail
