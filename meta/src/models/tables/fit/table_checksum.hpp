#pragma once

#include <string>

#include "table/table_data.hpp"

namespace tanml::meta::detail {

/// Of all in a table that training depends on.
std::string table_checksum(const TableData& table);

}  // namespace tanml::meta::detail
