#include "data/numeric_table.hpp"

#include <cmath>
#include <utility>

namespace tanml::meta::detail {

bool NumericTable::is_open(std::size_t row) const { return std::isnan(target[row]); }

Tensor NumericTable::targets(std::span<const std::uint32_t> rows) const {
  std::vector<double> y;
  for (const std::size_t row : rows) {
    if (classes == 0) y.push_back(target[row]);
    for (std::size_t i = 0; i < classes; ++i) y.push_back(target[row] == static_cast<double>(i) ? 1 : 0);
  }
  return {{rows.size(), outputs()}, std::move(y)};
}

Points NumericTable::points(std::span<const std::uint32_t> rows) const {
  std::vector<double> x;
  x.reserve(rows.size() * inputs.size());
  for (const std::size_t row : rows) {
    for (const std::vector<double>& input : inputs) x.push_back(input[row]);
  }
  return {.x = Tensor({rows.size(), inputs.size()}, std::move(x)), .y = targets(rows)};
}

}  // namespace tanml::meta::detail
