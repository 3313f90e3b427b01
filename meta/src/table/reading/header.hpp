// Finding a table's header, and the columns in it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "io/csv/csv.hpp"
#include "table/reading/wide.hpp"
#include "table/table_data.hpp"

namespace tanml::meta::detail {

/// Where in a record each column is.
struct Header {
  char separator = ',';
  /// The lines above it that are not empty.
  std::size_t title_lines = 0;
  /// For a wide file, those of the long table that it makes.
  std::vector<std::string> names{};
  std::optional<WideLayout> wide{};

  /// Checked, and with each column under one name.
  Columns columns{};
  FieldPlaces places{};
  /// The names of the other columns, which may be empty.
  std::vector<std::string> unused{};

  /// The fields of a record in the file.
  std::size_t width() const { return wide ? wide->width() : names.size(); }
};

/// A table is wide if it is said to be, or if that is usual for these columns and it lacks the target.
Header header_of(Fields names, const Columns& columns, bool wide);

/// Moves the reader to the first line that has the named columns under some separator, and reads it.
Header read_header(CsvReader& reader, const Columns& columns, bool wide);

}  // namespace tanml::meta::detail
