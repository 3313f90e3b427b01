#include "table/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "io/text.hpp"

namespace tanml::meta {

bool same_name(std::string_view a, std::string_view b) { return detail::name_key(a) == detail::name_key(b); }

bool Columns::operator==(const Columns& other) const {
  const auto parts = [](const Columns& of) {
    return std::tie(of.task, of.targets, of.features, of.order, of.time_origin, of.kinds, of.weight);
  };
  return parts(*this) == parts(other);
}

}  // namespace tanml::meta

namespace tanml::meta::detail {

std::string folded(std::string_view name) {
  std::string text = lower_case(name);
  for (std::size_t place = 0; (place = text.find("\u00A0", place)) != std::string::npos;) {
    text.replace(place, 2, "  ");
  }
  std::erase_if(text, [](char c) { return std::string_view(" \t\r\n_.").find(c) != std::string_view::npos; });
  return text;
}

std::string name_key(std::string_view name) { return folded(composed(name)); }

void check_name(std::string_view name, std::string_view owner) {
  if (name.empty()) throw Error(fmt::format("the {}'s name is empty", owner));
  if (name.size() > max_name_bytes) {
    throw Error(fmt::format("the name of {} {} is longer than the limit of {} bytes", owner, in_quotes(name),
                            max_name_bytes));
  }
  if (!is_utf8(name)) {
    throw Error(fmt::format("the name of {} {} is not UTF-8", owner, in_quotes(name)));
  }
}

std::vector<std::string> value_columns(const Columns& columns) {
  std::vector<std::string> names = columns.features;
  names.insert(names.end(), columns.targets.begin(), columns.targets.end());
  return names;
}

std::vector<std::string> used_columns(const Columns& columns) {
  std::vector<std::string> names = value_columns(columns);
  if (!columns.task.empty()) names.insert(names.begin(), columns.task);
  return names;
}

Columns checked(Columns columns) {
  std::vector<std::string>& features = columns.features;
  if (columns.order && std::ranges::count(features, *columns.order) == 0) features.push_back(*columns.order);
  if (columns.weight) {
    if (columns.weight == columns.order) throw Error("the order column cannot be the weight too");
    if (std::ranges::count(features, *columns.weight) == 0) features.push_back(*columns.weight);
    if (columns.kinds.try_emplace(*columns.weight, ColumnKind::number).first->second != ColumnKind::number)
      throw Error(fmt::format("the weight column {} must hold numbers", in_quotes(*columns.weight)));
  }
  if (columns.targets.empty()) throw Error("no target column is named");
  if (columns.targets.size() > max_targets)
    throw Error(fmt::format("there are more than {} targets", max_targets));
  if (features.empty()) throw Error("there is no feature column to predict from");
  if (columns.time_origin && !columns.order) throw Error("a time origin needs an order column");

  const std::vector<std::string> names = used_columns(columns);
  if (names.size() > max_columns) throw Error(fmt::format("there are more than {} columns", max_columns));
  std::set<std::string> seen;
  for (const std::string& name : names) {
    check_name(name, "column");
    if (!seen.insert(name).second) {
      throw Error(
          fmt::format("column {} is used twice among the task, targets and features", in_quotes(name)));
    }
  }
  for (const auto& [name, kind] : columns.kinds) {
    if (name == columns.task || !seen.contains(name)) {
      throw Error(fmt::format("column {} is given a kind, but is no feature or target", in_quotes(name)));
    }
    if (name == columns.order && kind == ColumnKind::category) {
      throw Error(fmt::format("the order column {} cannot be categories", in_quotes(name)));
    }
  }
  return columns;
}

void check_horizon(const Columns& columns, std::size_t horizon) {
  if (!columns.order) throw Error("a horizon needs an order column: train with --order");
  if (horizon == 0 || horizon > Table::most_horizon)
    throw Error(fmt::format("the horizon is {}, but must be from 1 to {}", horizon, Table::most_horizon));
}

void settle_time_origin(Columns& columns) {
  if (!columns.order || columns.time_origin) return;
  const bool dates = columns.kinds.at(*columns.order) == ColumnKind::date;
  columns.time_origin = dates ? TimeOrigin::task : TimeOrigin::calendar;
}

}  // namespace tanml::meta::detail
