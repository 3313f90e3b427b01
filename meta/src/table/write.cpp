// From a table to CSV.
#include "table/write.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <ostream>
#include <sstream>

#include "io/csv/csv.hpp"
#include "io/file.hpp"
#include "io/text.hpp"
#include "table/phase.hpp"

namespace tanml::meta {
namespace detail {
namespace {

std::string header_record(const std::vector<std::string>& names) {
  return csv_record(std::vector<std::string_view>(names.begin(), names.end()));
}

/// A column that follows those of the rows that are written.
struct NewColumn {
  std::string name;
  std::function<void(std::size_t row, std::string& text)> append_cell;
};

void append_number(double number, std::string& text) {
  if (std::isnan(number)) return;
  // The longest is like -1.2345678901234567e-100.
  std::array<char, 32> digits{};
  text.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), number) - digits.data());
}

/// One column of a matrix that has `width` of them.
NewColumn number_column(std::string name, const Tensor& matrix, std::size_t width = 1,
                        std::size_t place = 0) {
  return {std::move(name), [&matrix, width, place](std::size_t row, std::string& text) {
            append_number(matrix[row * width + place], text);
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
  columns.push_back({"prediction" + suffix, [&prediction](std::size_t row, std::string& text) {
                       text += predicted_class(prediction, row);
                     }});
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

/// With its line end.
std::string header_with(const TableData& table, const std::vector<NewColumn>& added) {
  std::vector<std::string> header = table.header;
  for (const NewColumn& column : added) {
    if (std::ranges::count(header, column.name) > 0) {
      throw Error(
          fmt::format("{}: there is a column {} already: rename it", table.source, in_quotes(column.name)));
    }
    header.push_back(column.name);
  }
  return header_record(header) + '\n';
}

void append_cells(const std::vector<NewColumn>& added, std::size_t row, std::string& text) {
  for (const NewColumn& column : added) column.append_cell(row, text += ',');
  text += '\n';
}

/// Whenever it reports, the stream has been given whole rows and has passed them on.
template <class Record>
void write_rows(std::ostream& csv, std::size_t rows, const Record& record,
                const std::vector<NewColumn>& added, const PhaseCallback& phase,
                const autodiff::Device* device = nullptr) {
  // A block takes some tenths of a millisecond, which repays handing it to a thread.
  constexpr std::size_t cells_of_a_block = 4096;
  constexpr std::size_t most_blocks = 16;
  const std::size_t block_rows = 1 + cells_of_a_block / (1 + added.size());
  std::vector<std::string> blocks(most_blocks);
  for (std::size_t done = 0; done < rows; done += most_blocks * block_rows) {
    report_phase(phase, {"writing", done, rows});
    const auto make_block = [&](std::size_t block) {
      // Threads would share cache lines of the list.
      std::string text = std::move(blocks[block]);
      text.clear();
      const std::size_t first = done + block * block_rows;
      for (std::size_t row = first; row < std::min(rows, first + block_rows); ++row)
        append_cells(added, row, text += record(row));
      blocks[block] = std::move(text);
    };
    if (device != nullptr) device->run_jobs(most_blocks, make_block);
    for (std::size_t block = 0; block < most_blocks; ++block) {
      if (device == nullptr) make_block(block);
      csv << blocks[block];
    }
    csv.flush();
  }
}

/// Each rank formats its own rows of a stretch of the table, and the first puts them in order.
void write_from_ranks(std::ostream& csv, const TableData& part, const std::vector<NewColumn>& added,
                      const Peers& peers, const PhaseCallback& phase) {
  constexpr std::size_t cells_at_once = 1 << 17;
  const std::size_t stretch = 1 + cells_at_once * peers.count() / (part.header.size() + added.size());
  const std::vector<OpenRow>& open = part.open_rows;
  const std::size_t total = peers.total(open.size());
  for (std::size_t next = 0, written = 0; written < total;) {
    report_phase(phase, {"writing", written, total});
    const auto next_origin = [&] { return next < open.size() ? part.origin(open[next].row) : SIZE_MAX; };
    const std::size_t end = std::ranges::min(peers.gather(next_origin())) + stretch;
    std::vector<std::pair<std::size_t, std::string>> lines;
    for (; next_origin() < end; ++next)
      append_cells(added, next, lines.emplace_back(next_origin(), open[next].record).second);
    lines = peers.joined(std::move(lines));
    written += lines.size();
    if (peers.rank() > 0) continue;
    if (!std::ranges::is_sorted(lines)) std::ranges::sort(lines);
    std::string text;
    for (const auto& [origin, line] : lines) text += line;
    csv << text << std::flush;
  }
}

}  // namespace

void PredictionWriter::write(const TableData& part, std::span<const TargetPrediction> predictions,
                             const PhaseCallback& phase) {
  const std::vector<OpenRow>& open = part.open_rows;
  const std::vector<NewColumn> added = new_columns(predictions, open.size(), "open row");
  if (!std::exchange(has_header_, true) && peers_.rank() == 0) csv_ << header_with(part, added);
  if (!peers_.alone()) return write_from_ranks(csv_, part, added, peers_, phase);
  write_rows(
      csv_, open.size(), [&](std::size_t row) -> const std::string& { return open[row].record; }, added,
      phase, device_);
}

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

void Table::write_predictions(std::ostream& csv, std::span<const TargetPrediction> predictions,
                              const PhaseCallback& phase) const {
  detail::PredictionWriter(csv).write(*data_, predictions, phase);
}

void Table::write_fitted(std::ostream& csv, std::span<const TargetPrediction> fitted,
                         const PhaseCallback& phase) const {
  using namespace detail;
  const Rows owners = data_->owners();
  Rows rows;
  for (std::uint32_t row = 0; row < row_count(); ++row) {
    if (data_->has_target(row)) rows.push_back(row);
  }
  std::vector<NewColumn> added = new_columns(fitted, rows.size(), "known row");
  for (const TargetPrediction& own : fitted) {
    if (!own.classes.empty()) continue;
    const auto residual = [&, &y = data_->column(own.target).values](std::size_t i, std::string& text) {
      append_number(y[rows[i]] - own.values.mean[i], text);
    };
    added.push_back({fitted.size() == 1 ? "residual" : "residual_" + own.target, residual});
  }
  const auto record = [&](std::size_t i) {
    return data_->records.empty() ? data_->spelt_out(data_->tasks[owners[rows[i]]].name, rows[i])
                                  : data_->records[rows[i]];
  };
  csv << header_with(*data_, added);
  write_rows(csv, rows.size(), record, added, phase);
}

}  // namespace tanml::meta
