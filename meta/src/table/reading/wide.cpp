#include "table/reading/wide.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "io/csv/date_text.hpp"
#include "io/csv/number_text.hpp"
#include "io/text.hpp"

namespace tanml::meta::detail {
namespace {

/// Such as "Total 2024". As a feature, it would tell a back-test of the periods to come.
bool sums_up_periods(std::string_view name) {
  const std::string word = folded(name);
  const auto is_end = [&](std::string_view part) { return word.starts_with(part) || word.ends_with(part); };
  return word == "sum" || std::ranges::any_of(std::array{"total", "average", "avg", "mean", "ytd"}, is_end);
}

}  // namespace

bool is_period_name(std::string_view name) {
  return read_number(name).any() || read_date(name).any() || read_period(name);
}

WideLayout::WideLayout(Fields header, const Columns& columns) : width_(header.size()) {
  if (!columns.order || columns.targets.size() != 1)
    throw Error("a wide table needs --order and one --target, to name its periods and its values");
  for (std::size_t place = 0; place < header.size(); ++place) {
    const std::string_view name = header[place];
    if (is_period_name(name)) {
      periods_.push_back({place, std::string(name)});
    } else if (same_name(name, *columns.order) || same_name(name, columns.targets[0])) {
      throw Error(fmt::format("there is a column {} already: leave out --wide, or choose another name",
                              in_quotes(name)));
    } else if (periods_.empty() ? !is_total_label(name) : !sums_up_periods(name)) {
      kept_.push_back(place);
      long_names_.emplace_back(name);
    }
  }
  if (periods_.empty()) {
    throw Error(fmt::format("a wide table needs headers that are dates or numbers, but it has {}",
                            listed(long_names_)));
  }
  // Among periods, a name is most likely a period that is mistyped. As a feature it would be lost in silence.
  for (std::size_t i = 1; i < periods_.size(); ++i) {
    const std::string_view between = header[periods_[i].place - 1];
    if (periods_[i].place - periods_[i - 1].place > 1 && !sums_up_periods(between) && !between.empty())
      throw Error(
          fmt::format("column {} lies among the periods, but is no date or number", in_quotes(between)));
  }
  long_names_.insert(long_names_.end(), {*columns.order, columns.targets[0]});
}

void WideLayout::for_each_row(Fields record, const MissingCells& blanks,
                              const std::function<void(Fields)>& add) const {
  std::vector<std::string_view> row(long_names_.size());
  std::ranges::transform(kept_, row.begin(), [&](std::size_t place) { return record[place]; });
  const auto first = std::ranges::find_if(periods_, [&](const Period& period) {
    return !blanks.contains(record[period.place], ColumnKind::category);
  });
  // A task with no value yet is there to be predicted, from the last period on.
  for (auto period = std::min(first, periods_.end() - 1); period != periods_.end(); ++period) {
    row[kept_.size()] = period->name;
    row.back() = record[period->place];
    add(row);
  }
}

}  // namespace tanml::meta::detail
