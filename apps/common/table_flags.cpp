#include "common/table_flags.hpp"

#include <iostream>

namespace tanml::apps {

void DataFlags::add_to(Command& command, const std::string& help) {
  command.option("DATA", path, help + "; - is a table on standard input").required();
  add_conventions_to(command);
}

void DataFlags::add_conventions_to(Command& command) {
  command.option("--decimal", decimal, "The decimal mark, if numbers such as 1,234 leave it open")
      .one_of({"point", "comma"})
      .heading("Table");
  command.option("--date-order", date_order, "If dates such as 01/02/2024 leave it open")
      .one_of({"day-first", "month-first"})
      .heading("Table");
}

meta::Table DataFlags::read(const meta::Columns& columns, const meta::NoteCallback& notes) const {
  using meta::DateOrder;
  using meta::DecimalMark;
  meta::ReadOptions options{.allow_no_rows = allow_no_rows, .note = notes};
  if (!decimal.empty()) options.decimal_mark = decimal == "point" ? DecimalMark::point : DecimalMark::comma;
  if (!date_order.empty()) {
    options.date_order = date_order == "day-first" ? DateOrder::day_first : DateOrder::month_first;
  }
  if (path == "-") return meta::Table::read(std::cin, "standard input", columns, options);
  return meta::Table::read(path, columns, options);
}

void ColumnFlags::add_to(Command& command) {
  has_tasks = true;
  const auto add = [&](const char* name, auto& value, const char* value_name, const char* help) {
    return command.option(name, value, help).value_name(value_name).heading("Table");
  };
  add("--task", task, "COL", "The column that says whose a row is [required for a table]");
  add("--target", targets, "COL,...", "The columns to predict; text means classes [required for a table]");
  add_features_to(command);
  const Option time =
      add("--order", order, "COL", "A column of numbers or dates that says when; a feature too");
  add("--time-origin", time_origin, "", "Where time counts from [task for dates, calendar for numbers]")
      .one_of({"task", "calendar"})
      .needs(time);
}

void ColumnFlags::add_features_to(Command& command) {
  command.option("--features", features, "The columns to predict from [all others]")
      .value_name("COL,...")
      .heading("Table");
  command
      .option("--categorical", categorical, "Columns whose values are names, though they look like numbers")
      .value_name("COL,...")
      .heading("Table");
  command.flag("--classify", classify, "The targets are classes, though they look like numbers")
      .heading("Table");
}

meta::Columns ColumnFlags::columns() const {
  using meta::TimeOrigin;
  if (has_tasks && task.empty()) throw UsageError("--task is required");
  if (has_tasks && targets.empty()) throw UsageError("--target is required");
  meta::Columns columns{.task = task, .targets = targets, .features = features};
  if (!order.empty()) columns.order = order;
  if (!time_origin.empty())
    columns.time_origin = time_origin == "task" ? TimeOrigin::task : TimeOrigin::calendar;
  for (const std::string& name : categorical) columns.kinds[name] = meta::ColumnKind::category;
  for (const std::string& name : targets) {
    if (classify) columns.kinds[name] = meta::ColumnKind::category;
  }
  return columns;
}

}  // namespace tanml::apps
