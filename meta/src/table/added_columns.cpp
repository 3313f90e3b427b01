#include "table/added_columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "io/text.hpp"

namespace tanml::meta::detail {
namespace {

/// One column of a matrix that has `width` of them.
AddedColumn number_column(std::string name, const Tensor& matrix, std::size_t width = 1,
                          std::size_t place = 0) {
  return {std::move(name), [&matrix, width, place](std::size_t row) { return matrix[row * width + place]; }};
}

/// Whether it is a score for two classes, in place of their probabilities.
bool is_score(const TargetPrediction& prediction) {
  const autodiff::Shape& shape = prediction.values.mean.shape();
  return prediction.classes.size() == 2 && shape.size() == 2 && shape.back() == 1;
}

double predicted_class(const TargetPrediction& prediction, std::size_t row) {
  const Tensor& values = prediction.values.mean;
  if (is_score(prediction)) return std::isnan(values[row]) ? missing : values[row] > 0 ? 1 : 0;
  const std::size_t first = row * prediction.classes.size();
  std::size_t best = 0;
  for (std::size_t i = 1; i < prediction.classes.size(); ++i) {
    if (values[first + i] > values[first + best]) best = i;
  }
  return std::isnan(values[first]) ? missing : static_cast<double>(best);
}

void add_prediction_columns(const TargetPrediction& prediction, const std::string& suffix,
                            std::vector<AddedColumn>& columns) {
  const std::vector<std::string>& classes = prediction.classes;
  if (classes.empty()) {
    columns.push_back(number_column("prediction" + suffix, prediction.values.mean));
    if (prediction.values.lower.shape() != prediction.values.mean.shape()) return;
    columns.push_back(number_column("lower" + suffix, prediction.values.lower));
    columns.push_back(number_column("upper" + suffix, prediction.values.upper));
    for (const auto& [level, values] : prediction.quantiles)
      columns.push_back(number_column(fmt::format("quantile{}_{}", suffix, level), values));
    return;
  }
  columns.push_back({"prediction" + suffix,
                     [&prediction](std::size_t row) { return predicted_class(prediction, row); }, classes});
  if (is_score(prediction)) return columns.push_back(number_column("score" + suffix, prediction.values.mean));
  for (std::size_t i = 0; i < classes.size(); ++i) {
    columns.push_back(number_column(fmt::format("probability{}_{}", suffix, classes[i]),
                                    prediction.values.mean, classes.size(), i));
  }
}

/// `rows` is how many each prediction must have, and `noun` what those are.
std::vector<AddedColumn> columns_for(std::span<const TargetPrediction> predictions, std::size_t rows,
                                     std::string_view noun) {
  std::vector<AddedColumn> added;
  for (const TargetPrediction& prediction : predictions) {
    const Tensor& mean = prediction.values.mean;
    const std::size_t width =
        prediction.classes.empty() || is_score(prediction) ? 1 : prediction.classes.size();
    const auto fits = [&](const auto& quantile) { return quantile.second.size() == mean.size(); };
    if (mean.size() != rows * width || !std::ranges::all_of(prediction.quantiles, fits)) {
      throw Error(fmt::format("predictions of shape {} cannot fill {}", autodiff::to_string(mean.shape()),
                              counted(rows, noun)));
    }
    add_prediction_columns(prediction, predictions.size() == 1 ? "" : "_" + prediction.target, added);
  }
  return added;
}

std::vector<AddedColumn> with_new_names(const TableData& table, std::vector<AddedColumn> added) {
  std::set<std::string_view> names(table.header.begin(), table.header.end());
  for (const AddedColumn& column : added) {
    if (!names.insert(column.name).second)
      throw Error(
          fmt::format("{}: there is a column {} already: rename it", table.source, in_quotes(column.name)));
  }
  return added;
}

}  // namespace

std::vector<AddedColumn> prediction_columns(const TableData& table,
                                            std::span<const TargetPrediction> predictions) {
  return with_new_names(table, columns_for(predictions, table.open_rows.size(), "open row"));
}

std::vector<AddedColumn> fitted_columns(const TableData& table, std::span<const TargetPrediction> fitted,
                                        const Rows& rows) {
  std::vector<AddedColumn> added = columns_for(fitted, rows.size(), "known row");
  for (const TargetPrediction& own : fitted) {
    if (!own.classes.empty()) continue;
    const auto residual = [&, &y = table.column(own.target).values](std::size_t i) {
      return y[rows[i]] - own.values.mean[i];
    };
    added.push_back({fitted.size() == 1 ? "residual" : "residual_" + own.target, residual});
  }
  return with_new_names(table, std::move(added));
}

}  // namespace tanml::meta::detail
