// Made-up tables that look like an analyst's, for trying the commands on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tanml/meta/table.hpp"

namespace tanml::apps {

struct ExampleOptions {
  std::size_t tasks = 0;
  std::size_t points = 0;
  std::uint64_t seed = 0;
};

/// Daily sales from 2024-01-01, with a size, a trend, a week and a response to promotions for each shop.
std::vector<meta::NamedPoints> shop_tasks(const ExampleOptions& options);
/// shop, day, promotion and sales.
meta::Columns shop_columns();

/// Kidney function (eGFR) at irregular visits. It falls faster with diabetes, and fast in one patient in
/// five.
std::vector<meta::NamedPoints> patient_tasks(const ExampleOptions& options);
/// patient, month, age, diabetes and egfr.
meta::Columns patient_columns();

}  // namespace tanml::apps
