// Finding a table's header, and the columns in it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "io/csv/csv.hpp"
#include "tanml/meta/table.hpp"

namespace tanml::meta::detail {

/// Where in a record each column is.
struct Header {
  char separator = ',';
  /// The lines above it that are not empty.
  std::size_t title_lines = 0;
  std::vector<std::string> names{};

  /// Checked, and with each column under one name.
  Columns columns{};
  std::optional<std::size_t> task{};
  /// Of the features, and then the targets.
  std::vector<std::size_t> values{};
  /// The names of the other columns, which may be empty.
  std::vector<std::string> unused{};
};

/// Moves the reader to the first line that has the named columns under some separator, and reads it.
Header read_header(CsvReader& reader, const Columns& columns);

}  // namespace tanml::meta::detail
