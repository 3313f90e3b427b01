// The names of columns, and the parts that they play.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "tanml/meta/table.hpp"

namespace tanml::meta::detail {

inline constexpr std::size_t max_columns = 4096;
inline constexpr std::size_t max_targets = 32;
inline constexpr std::size_t max_name_bytes = 1024;

/// "Patient ID", "patient_id" and "patient.id" are all "patientid". A saved model's inputs are sorted by it.
std::string folded(std::string_view name);
/// The form in which names are compared: folded, with accents composed.
std::string name_key(std::string_view name);

/// Throws for a name that a model file could not hold. `owner` is "task" or "column", say.
void check_name(std::string_view name, std::string_view owner);

/// The features, and then the targets.
std::vector<std::string> value_columns(const Columns& columns);

/// Those, after the task column if there is one.
std::vector<std::string> used_columns(const Columns& columns);

/// A copy with the order and the weight among the features. Throws if a part is unfilled, or a column has
/// two.
Columns checked(Columns columns);

/// Throws unless there is an order column, and the horizon is within its limits.
void check_horizon(const Columns& columns, std::size_t horizon);

/// Gives `time_origin` its default, once the order column's kind is known.
void settle_time_origin(Columns& columns);

}  // namespace tanml::meta::detail
