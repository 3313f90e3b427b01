// From a table to CSV.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <ostream>
#include <sstream>

#include "io/csv/csv.hpp"
#include "io/file.hpp"
#include "io/text.hpp"
#include "table/table_data.hpp"

namespace tanml::meta {
namespace detail {
namespace {

std::string header_record(const std::vector<std::string>& names) {
  return csv_record(std::vector<std::string_view>(names.begin(), names.end()));
}

/// A column that follows those of the open rows.
struct NewColumn {
  std::string name;
  std::function<std::string(std::size_t open_row)> cell;
};

/// One column of a matrix that has `width` of them.
NewColumn number_column(std::string name, const Tensor& matrix, std::size_t width = 1,
                        std::size_t place = 0) {
  return {std::move(name), [&matrix, width, place](std::size_t row) {
            const double number = matrix[row * width + place];
            return std::isnan(number) ? "" : fmt::to_string(number);
          }};
}

/// Whether it is a score for two classes, in place of their probabilities.
bool is_score(const TargetPrediction& prediction) {
  const autodiff::Shape& shape = prediction.values.mean.shape();
  return prediction.classes.size() == 2 && shape.size() == 2 && shape.back() == 1;
}

std::string predicted_class(const TargetPrediction& prediction, std::size_t row) {
  const Tensor& values = prediction.values.mean;
  if (is_score(prediction))
    return std::isnan(values[row]) ? "" : csv_field(prediction.classes[values[row] > 0 ? 1 : 0]);
  const std::size_t first = row * prediction.classes.size();
  std::size_t best = 0;
  for (std::size_t i = 1; i < prediction.classes.size(); ++i) {
    if (values[first + i] > values[first + best]) best = i;
  }
  return std::isnan(values[first]) ? "" : csv_field(prediction.classes[best]);
}

void add_prediction_columns(const TargetPrediction& prediction, const std::string& suffix,
                            std::vector<NewColumn>& columns) {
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
  columns.push_back({"prediction" + suffix, std::bind_front(predicted_class, std::cref(prediction))});
  if (is_score(prediction)) return columns.push_back(number_column("score" + suffix, prediction.values.mean));
  for (std::size_t i = 0; i < classes.size(); ++i) {
    columns.push_back(number_column(fmt::format("probability{}_{}", suffix, classes[i]),
                                    prediction.values.mean, classes.size(), i));
  }
}

}  // namespace
}  // namespace detail

void Table::write(std::ostream& csv) const {
  std::vector<const std::string*> owners(row_count());
  for (const detail::TaskRows& task : data_->tasks) {
    for (const std::size_t row : task.rows) owners[row] = &task.name;
  }
  csv << detail::header_record(detail::used_columns(columns())) << '\n';
  for (std::size_t row = 0; row < row_count(); ++row) csv << data_->record(*owners[row], row) << '\n';
}

void Table::save(const std::filesystem::path& path) const {
  std::ostringstream csv;
  // Or it would swallow a failure to grow, and a part would pass for the whole.
  csv.exceptions(std::ios::badbit);
  write(csv);
  detail::replace_file(path, csv.view());
}

void Table::write_predictions(std::ostream& csv, std::span<const TargetPrediction> predictions) const {
  using namespace detail;
  std::vector<NewColumn> added;
  for (const TargetPrediction& prediction : predictions) {
    const Tensor& mean = prediction.values.mean;
    const std::size_t width =
        prediction.classes.empty() || is_score(prediction) ? 1 : prediction.classes.size();
    const auto fits = [&](const auto& quantile) { return quantile.second.size() == mean.size(); };
    if (mean.size() != open_row_count() * width || !std::ranges::all_of(prediction.quantiles, fits)) {
      throw Error(fmt::format("predictions of shape {} cannot fill {}", autodiff::to_string(mean.shape()),
                              counted(open_row_count(), "open row")));
    }
    add_prediction_columns(prediction, predictions.size() == 1 ? "" : "_" + prediction.target, added);
  }

  std::vector<std::string> header = data_->header;
  for (const NewColumn& column : added) {
    if (std::ranges::count(header, column.name) > 0) {
      throw Error(
          fmt::format("{}: there is a column {} already: rename it", data_->source, in_quotes(column.name)));
    }
    header.push_back(column.name);
  }
  csv << header_record(header) << '\n';
  for (std::size_t row = 0; row < open_row_count(); ++row) {
    csv << data_->open_rows[row].record;
    for (const NewColumn& column : added) csv << ',' << column.cell(row);
    csv << '\n';
  }
}

}  // namespace tanml::meta
