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

/// A column that follows those of the rows that are written.
struct NewColumn {
  std::string name;
  std::function<std::string(std::size_t row)> cell;
};

std::string number_text(double number) { return std::isnan(number) ? "" : fmt::to_string(number); }

/// One column of a matrix that has `width` of them.
NewColumn number_column(std::string name, const Tensor& matrix, std::size_t width = 1,
                        std::size_t place = 0) {
  return {std::move(name),
          [&matrix, width, place](std::size_t row) { return number_text(matrix[row * width + place]); }};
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

/// `rows` is how many each prediction must have, and `noun` what those are.
std::vector<NewColumn> new_columns(std::span<const TargetPrediction> predictions, std::size_t rows,
                                   std::string_view noun) {
  std::vector<NewColumn> added;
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

void write_rows(std::ostream& csv, const TableData& table, std::size_t rows,
                const std::function<std::string(std::size_t)>& record, const std::vector<NewColumn>& added) {
  std::vector<std::string> header = table.header;
  for (const NewColumn& column : added) {
    if (std::ranges::count(header, column.name) > 0) {
      throw Error(
          fmt::format("{}: there is a column {} already: rename it", table.source, in_quotes(column.name)));
    }
    header.push_back(column.name);
  }
  csv << header_record(header) << '\n';
  for (std::size_t row = 0; row < rows; ++row) {
    csv << record(row);
    for (const NewColumn& column : added) csv << ',' << column.cell(row);
    csv << '\n';
  }
}

}  // namespace
}  // namespace detail

void Table::write(std::ostream& csv) const {
  const detail::Rows owners = data_->owners();
  csv << detail::header_record(detail::used_columns(columns())) << '\n';
  for (std::size_t row = 0; row < row_count(); ++row)
    csv << data_->record(data_->tasks[owners[row]].name, row) << '\n';
}

void Table::save(const std::filesystem::path& path) const {
  std::ostringstream csv;
  // Or it would swallow a failure to grow, and a part would pass for the whole.
  csv.exceptions(std::ios::badbit);
  write(csv);
  detail::replace_file(path, csv.view());
}

void Table::write_predictions(std::ostream& csv, std::span<const TargetPrediction> predictions) const {
  const auto record = [&](std::size_t row) { return data_->open_rows[row].record; };
  write_rows(csv, *data_, open_row_count(), record,
             detail::new_columns(predictions, open_row_count(), "open row"));
}

void Table::write_fitted(std::ostream& csv, std::span<const TargetPrediction> fitted) const {
  using namespace detail;
  const Rows owners = data_->owners();
  Rows rows;
  for (std::uint32_t row = 0; row < row_count(); ++row) {
    if (data_->has_target(row)) rows.push_back(row);
  }
  std::vector<NewColumn> added = new_columns(fitted, rows.size(), "known row");
  for (const TargetPrediction& own : fitted) {
    if (!own.classes.empty()) continue;
    const auto residual = [&, &y = data_->column(own.target).values](std::size_t i) {
      return number_text(y[rows[i]] - own.values.mean[i]);
    };
    added.push_back({fitted.size() == 1 ? "residual" : "residual_" + own.target, residual});
  }
  const auto record = [&](std::size_t i) {
    return data_->records.empty() ? data_->spelt_out(data_->tasks[owners[rows[i]]].name, rows[i])
                                  : data_->records[rows[i]];
  };
  write_rows(csv, *data_, rows.size(), record, added);
}

}  // namespace tanml::meta
