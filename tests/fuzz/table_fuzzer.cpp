// Any bytes are a table that can be written and turned into finite inputs, or are refused with an Error.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <sstream>

#include "data/inputs/encoding.hpp"

namespace {

using namespace tanml::meta;

void read_and_use(unsigned choices, const std::string& bytes) {
  Columns columns{.task = "id", .targets = {"y"}};
  ReadOptions options;
  if ((choices & 1) != 0) columns.order = "t";
  if ((choices & 2) != 0) columns.targets.emplace_back("z");
  if ((choices & 4) != 0) columns.kinds["y"] = ColumnKind::category;
  if ((choices & 8) != 0)
    options = {.decimal_mark = DecimalMark::comma, .date_order = DateOrder::month_first};

  std::istringstream input(bytes);
  const Table table = Table::read(input, "fuzz", columns, options);
  std::ostringstream output;
  table.write(output);
  for (const auto& [values, per_task] :
       detail::Encoding::fit(table.data(), options.note).apply(table.data(), 0).inputs) {
    if (!std::all_of(values.begin(), values.end(), [](double x) { return std::isfinite(x); })) std::abort();
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chooses the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    if (size > 0) read_and_use(data[0], {data + 1, data + size});
  } catch (const tanml::Error&) {
    // A refusal is a right answer.
  }
  return 0;
}
