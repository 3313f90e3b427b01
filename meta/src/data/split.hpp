// Which of a task's rows are adapted to, and which are predicted.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/numeric_table.hpp"
#include "data/scaling.hpp"
#include "tanml/meta/model.hpp"

namespace tanml::meta::detail {

struct Split {
  std::string task;
  Rows support;
  Rows query;
};

/// The tasks that can be halved, without their open rows. Says what is left out, and throws if that is
/// everything.
std::vector<TaskRows> tasks_to_halve(const NumericTable& table, const RunOptions& run);

/// ⌊n/2⌋ support rows, drawn at random.
Split halve_at_random(const TaskRows& task, Random& random);

/// ⌊n/2⌋ support rows, as a task would be met in use: in time order from the earliest if the table has an
/// order column, and else drawn at random.
Split halve_as_in_use(const NumericTable& table, const TaskRows& task, Random& random);

/// For each task with open rows, those as the query and the rest as the support.
std::vector<Split> split_off_open_rows(const NumericTable& table);

/// All of a split's support rows, unless they are more than a head takes. Then it is the latest if the table
/// has an order column, and else a sample.
Rows support_within_limit(const NumericTable& table, const Split& split);

std::vector<Task> standardised_tasks(const NumericTable& table, std::span<const Split> splits,
                                     const Scaling& scaling);

}  // namespace tanml::meta::detail
