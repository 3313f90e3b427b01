#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "table/table_data.hpp"

namespace tanml::meta::detail {

using RowSpan = std::span<const std::uint32_t>;

/// Into a vector that a loop over tasks uses again and again.
template <class T>
void copy_values_at(const std::vector<T>& values, RowSpan places, std::vector<T>& found) {
  found.resize(places.size());
  for (std::size_t i = 0; i < places.size(); ++i) found[i] = values[places[i]];
}

template <class T>
std::vector<T> values_at(const std::vector<T>& values, RowSpan places) {
  std::vector<T> found;
  copy_values_at(values, places, found);
  return found;
}

/// A view of one task: the rows to adapt to, and those to predict.
struct Split {
  std::size_t task = 0;
  Rows support{};
  Rows query{};

  /// The support, and then the query.
  Rows rows() const;
};

/// The same, with rows that lie elsewhere.
struct SplitView {
  std::size_t task = 0;
  RowSpan support{};
  RowSpan query{};
};

std::vector<SplitView> views_of(std::span<const Split> splits);

/// Tasks as a learner sees them: columns of numbers and one target, with each task's rows side by side.
struct TaskData {
  struct Input {
    /// Nothing is missing.
    std::vector<double> values;
    /// Whether it is constant within each task, and so has one value for each task instead of each row.
    bool per_task = false;

    double at(std::size_t task, std::size_t row) const { return values[per_task ? task : row]; }
    /// Its value in each row of the splits.
    std::vector<double> in(std::span<const Split> splits) const;
  };

  /// For messages.
  std::string source{};
  std::string task_column{};
  std::string target_column{};

  std::vector<std::string> names{};
  /// Where each task's rows begin, and then where the last one's end.
  Rows offsets{0};
  std::vector<Input> inputs{};
  /// NaN in an open row. A class is its number.
  std::vector<double> target{};
  /// 0 unless the target has classes.
  std::size_t classes = 0;
  /// How much each row counts, or empty if all count alike. A known row of weight 0 is left out.
  std::vector<double> weights{};

  /// An input that stands in for a value that is not known, and its likely error.
  struct Doubt {
    std::uint32_t row;
    double deviation;
  };
  /// Those of each input, in order of their rows. `select` drops them.
  std::map<std::size_t, std::vector<Doubt>> doubts{};

  /// The order column as it was read, if there is one.
  std::vector<double> time{};
  /// The input that was made from it.
  std::optional<std::size_t> time_input{};
  /// Whether it is dates, and the inputs have the day of the week.
  bool weekly = false;
  /// Whether it is dates.
  bool dated = false;
  /// As in the table that it was made from. `select` drops them.
  Peers peers{};

  /// One task of open rows, from (rows, inputs).
  static TaskData of_inputs(const Tensor& x);

  std::size_t task_count() const { return offsets.size() - 1; }
  std::size_t outputs() const { return classes == 0 ? 1 : classes; }

  /// A row's place in the table that these tasks were made from.
  std::size_t row_in(const TableData& table, std::size_t task, std::size_t row) const {
    return table.tasks[task].rows[row - offsets[task]];
  }

  double weight(std::size_t row) const { return weights.empty() ? 1 : weights[row]; }
  void leave_out(std::size_t row);

  /// Each with its open rows as the query, and the rest as the support.
  std::vector<Split> all_tasks() const;

  /// (rows, outputs): a class is a one-hot row.
  Tensor targets(RowSpan rows) const;
  Points points(std::size_t task, RowSpan rows) const;
  /// With the task's first so many rows as its support.
  Task task(std::size_t task, std::size_t support_rows) const;

  /// A task for each of the splits, with its support before its query. `order` may list the places of some.
  TaskData select(std::span<const Split> splits, std::span<const std::size_t> order = {}) const;
};

}  // namespace tanml::meta::detail
