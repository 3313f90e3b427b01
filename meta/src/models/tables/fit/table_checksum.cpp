#include "models/tables/fit/table_checksum.hpp"

#include "io/sealed_file.hpp"
#include "learner/setting_text.hpp"
#include "table/columns.hpp"

namespace tanml::meta::detail {

std::string table_checksum(const TableData& table) {
  const Columns& columns = table.columns;
  Checksum checksum;
  checksum.add(encode_list(columns.targets));
  if (columns.order) checksum.add(*columns.order + to_text(*columns.time_origin));
  for (const std::string& name : value_columns(columns)) checksum.add(name + to_text(columns.kinds.at(name)));
  for (const Column& column : table.cells) {
    checksum.add(bytes_of(std::span(column.values)));
    checksum.add(encode_list(column.categories));
  }
  for (const TaskRows& task : table.tasks) {
    checksum.add(task.name);
    checksum.add(bytes_of(std::span(task.rows)));
  }
  return checksum.text();
}

}  // namespace tanml::meta::detail
