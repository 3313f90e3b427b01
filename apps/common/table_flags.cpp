#include "common/table_flags.hpp"

#include <filesystem>
#include <iostream>
#include <sstream>

namespace tanml::apps {
namespace {

template <class T>
Option add_column_option(Command& command, const char* name, T& value, const char* help) {
  return command.option(name, value, help)
      .value_name(std::is_same_v<T, std::string> ? "COL" : "COL,...")
      .heading("Table");
}

}  // namespace

void DataFlags::add_to(Command& command, const std::string& help) {
  command.option("DATA", path, help + "; - is a table on standard input").required();
  add_conventions_to(command);
}

void DataFlags::add_conventions_to(Command& command) {
  using enum meta::DateOrder;
  using enum meta::DecimalMark;
  command
      .choice("--decimal", options.decimal_mark, {{"point", point}, {"comma", comma}},
              "The decimal mark, if numbers such as 1,234 leave it open")
      .heading("Table");
  command
      .choice("--date-order", options.date_order, {{"day-first", day_first}, {"month-first", month_first}},
              "If dates such as 01/02/2024 leave it open")
      .heading("Table");
  const auto set_missing = [this](const std::string& list) {
    options.missing.emplace();
    std::istringstream texts(list);
    for (std::string text; std::getline(texts, text, ',');) options.missing->push_back(text);
  };
  command
      .option("--missing", set_missing,
              "The texts that mean missing, in place of NA and the like; \"\" for none")
      .value_name("TEXT,...")
      .heading("Table");
}

void DataFlags::add_wide_to(Command& command) {
  command
      .flag("--wide", options.wide,
            "There is a column for each period: --order and --target name the two columns that they make")
      .heading("Table");
}

bool DataFlags::is_plain_file() const {
  std::error_code absent;
  return path != "-" && !std::filesystem::is_other(path, absent);
}

meta::Table DataFlags::read(const meta::Columns& columns, const meta::NoteCallback& notes) const {
  meta::ReadOptions own = options;
  own.note = notes;
  own.phase = show_phases();
  if (path == "-") return meta::Table::read(std::cin, source(), columns, own);
  return meta::Table::read(path, columns, own);
}

void ColumnFlags::add_to(Command& command) {
  using enum meta::TimeOrigin;
  add_column_option(command, "--task", named.task,
                    "The column that says whose a row is, or several [required for a table]")
      .value_name("COL,...");
  add_column_option(command, "--target", named.targets,
                    "The columns to predict; text means classes [required for a table]");
  add_features_to(command);
  const Option time = add_column_option(command, "--order", order,
                                        "A column of numbers or dates that says when; a feature too");
  command
      .choice("--time-origin", named.time_origin, {{"task", task}, {"calendar", calendar}},
              "Where time counts from [task for dates, calendar for numbers]")
      .heading("Table")
      .needs(time);
  add_column_option(command, "--weight", weight, "A column that says how much each row counts, from 0 up");
}

void ColumnFlags::add_features_to(Command& command) {
  add_column_option(command, "--features", named.features, "The columns to predict from [all others]");
  add_column_option(command, "--categorical", categorical,
                    "Columns whose values are names, though they look like numbers");
  command.flag("--classify", classify, "The targets are classes, though they look like numbers")
      .heading("Table");
}

meta::Columns ColumnFlags::columns(bool needs_task) const {
  if (needs_task && named.task.empty()) throw UsageError("--task is required");
  if (named.targets.empty()) throw UsageError("--target is required");
  meta::Columns columns = named;
  if (!order.empty()) columns.order = order;
  if (!weight.empty()) columns.weight = weight;
  for (const std::string& name : categorical) columns.kinds[name] = meta::ColumnKind::category;
  for (const std::string& name : named.targets) {
    if (classify) columns.kinds[name] = meta::ColumnKind::category;
  }
  return columns;
}

}  // namespace tanml::apps
