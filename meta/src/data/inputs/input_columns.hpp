// The inputs that an encoding makes of each feature, and their order.
#pragma once

#include <cmath>

#include "data/inputs/encoding.hpp"

namespace tanml::meta::detail {

inline bool is_nan(double value) { return std::isnan(value); }

std::size_t count_inputs(const Encoding& encoding);
/// The first of the inputs that are made from a feature.
std::size_t first_input(const Encoding& encoding, const std::string& name);
/// What a feature's values are divided by.
double unit_of(const Columns& columns, const std::string& feature);

/// The place of each of a column's own categories among the known ones, however it is spelt, or NaN.
std::vector<double> places_among(const std::vector<std::string>& own, const std::vector<std::string>& known);
/// From places among a column's own categories to places among the known ones, or NaN.
std::vector<double> renumbered(std::vector<double> values, const std::vector<std::string>& own,
                               const std::vector<std::string>& known);
/// What the cycles and the seasons follow.
std::vector<double> clock_times(const Encoding& encoding, const TableData& table);

/// Each input for each row of the table, with NaN for what is not known.
std::vector<std::vector<double>> unfilled_inputs(const Encoding& encoding, const TableData& table,
                                                 const Repairs& repairs, std::size_t target);

}  // namespace tanml::meta::detail
