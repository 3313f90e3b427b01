#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "io/memory.hpp"
#include "io/text.hpp"
#include "models/svm/stray_cells.hpp"
#include "table/phase.hpp"

namespace tanml::meta {
namespace detail {
namespace {

/// The table's open rows, or else its others: a column for each input, and then the target.
std::vector<std::vector<double>> svm_columns(const Encoding& encoding, const TableData& table, bool open) {
  const TaskData data = encoding.apply(table, 0);
  // For each row in the table's order, its task and its row of the data.
  std::vector<std::pair<std::size_t, std::size_t>> places(table.row_count());
  for (std::size_t task = 0; task < data.task_count(); ++task) {
    std::size_t next = data.offsets[task];
    for (const std::size_t row : table.tasks[task].rows) places[row] = {task, next++};
  }
  std::vector<std::vector<double>> columns(data.inputs.size() + 1);
  for (const auto& [task, row] : places) {
    if (std::isnan(data.target[row]) != open) continue;
    for (std::size_t i = 0; i < data.inputs.size(); ++i) columns[i].push_back(data.inputs[i].at(task, row));
    columns.back().push_back(data.target[row]);
  }
  return columns;
}

std::pair<double, double> mean_and_deviation(const std::vector<double>& values) {
  if (std::equal(values.begin() + 1, values.end(), values.begin())) return {values.front(), 1};
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double root_of_squares = 0;
  for (const double value : values) root_of_squares = std::hypot(root_of_squares, value - mean);
  return {mean, root_of_squares / std::sqrt(count)};
}

/// Takes the inputs and classes to [−1, 1], and a target of numbers to mean 0 and variance 1.
void fit_svm_scaling(const TableData& table, SvmData& svm) {
  const std::vector<std::vector<double>> columns = svm_columns(svm.encoding, table, false);
  for (const std::vector<double>& column : columns) {
    const auto [low, high] = std::ranges::minmax(column);
    svm.centres.push_back((low + high) / 2);
    svm.scales.push_back(high > low ? (high - low) / 2 : 1);
  }
  const std::pair<double, double> standard = mean_and_deviation(columns.back());
  if (!svm.has_classes()) std::tie(svm.centres.back(), svm.scales.back()) = standard;
  svm.mean = (standard.first - svm.centres.back()) / svm.scales.back();
}

/// Rows as the machine sees them.
struct SvmSample {
  Tensor x;
  std::vector<double> y;
};

SvmSample svm_sample(const SvmData& svm, const TableData& table, bool open, const NoteCallback& note) {
  svm.encoding.note_novelties(table, note);
  const std::vector<std::vector<double>> columns = svm_columns(svm.encoding, table, open);
  const std::size_t inputs = columns.size() - 1;
  std::vector<double> x;
  std::vector<double> y;
  for (std::size_t row = 0; row < columns.back().size(); ++row) {
    for (std::size_t i = 0; i <= inputs; ++i)
      (i < inputs ? x : y).push_back((columns[i][row] - svm.centres[i]) / svm.scales[i]);
  }
  return {{{y.size(), inputs}, std::move(x)}, y};
}

/// Fills in what the settings leave open.
kernels::SvmChoice choose_svm_options(const SvmSettings& settings, const SvmData& svm,
                                      const SvmSample& sample, const RunOptions& run) {
  kernels::SvmOptions options{
      .kernel = {settings.kernel},
      .risk = settings.risk.value_or(svm.has_classes() ? kernels::Risk::hinge : kernels::Risk::ridge),
      .q = settings.q,
      .max_bytes = std::min(settings.max_bytes, memory_limit())};
  options.kernel.nu = settings.nu.value_or(options.kernel.nu);
  options.kernel.degree = settings.degree.value_or(options.kernel.degree);
  options.c = settings.c.value_or(options.c);
  const bool kernel_given =
      settings.nu || settings.degree || settings.kernel == kernels::MKernel::Family::linear;
  if (kernel_given && settings.c) return {options};

  kernels::SvmSearch search{.folds = settings.folds, .seed = settings.seed};
  search.progress = [&](std::size_t done, std::size_t total) {
    report_phase(run.phase, {"training", done, total});
    if (run.progress && !run.progress({done, total})) throw Stopped("the choice of a machine was stopped");
  };
  if (kernel_given) search.kernels = {options.kernel};
  if (settings.c) search.penalties = {options.c / static_cast<double>(sample.y.size())};
  kernels::SvmChoice choice = kernels::choose_svm(sample.x, sample.y, options, search);
  choice.options.c = settings.c.value_or(choice.options.c);
  choice.error *= svm.unit() * svm.unit();
  return choice;
}

std::vector<double> svm_values(const kernels::Machine& machine, const Tensor& x) {
  std::vector<double> values = machine.predict(x);
  if (std::ranges::all_of(values, [](double value) { return std::abs(value) < max_magnitude; }))
    return values;
  throw Error(
      "the machine overflows on a row whose features lie far outside the range that it was trained on");
}

Score svm_score(const SvmData& svm, const std::vector<double>& y, const std::vector<double>& values) {
  const auto count = static_cast<double>(y.size());
  double right = 0;
  double squares = 0;
  double distances = 0;
  for (std::size_t i = 0; i < y.size(); ++i) {
    right += (values[i] > 0) == (y[i] > 0) ? 1 : 0;
    squares += (y[i] - values[i]) * (y[i] - values[i]);
    distances += std::abs(y[i] - values[i]);
  }
  if (svm.has_classes()) return {.accuracy = right / count};
  return {.rmse = svm.unit() * std::sqrt(squares / count), .mae = svm.unit() * distances / count};
}

std::string monomial_text(const std::vector<std::size_t>& inputs, const std::vector<std::string>& names) {
  std::vector<std::string> factors;
  for (auto first = inputs.begin(); first != inputs.end();) {
    const auto end = std::upper_bound(first, inputs.end(), *first);
    factors.push_back(end - first == 1 ? names.at(*first)
                                       : fmt::format("{}^{}", names.at(*first), end - first));
    first = end;
  }
  return fmt::format("{}", fmt::join(factors, " * "));
}

}  // namespace
}  // namespace detail

void SvmSettings::check() const {
  const bool stray_nu = nu && !kernels::MKernel{kernel}.uses_nu();
  if (stray_nu || (degree && !kernels::MKernel{kernel}.uses_degree()))
    throw Error(
        fmt::format("{} does not apply to the {} kernel", stray_nu ? "--nu" : "--degree", to_string(kernel)));
}

SvmModel::SvmModel(detail::SvmData data) : data_(std::make_shared<const detail::SvmData>(std::move(data))) {}

SvmModel SvmModel::train(const Table& table, const SvmSettings& settings, const RunOptions& run) {
  settings.check();
  const std::string& source = table.data().source;
  const std::vector<std::string>& targets = table.columns().targets;
  if (targets.size() != 1)
    throw Error(fmt::format("{}: a machine has one target, not {}", source, targets.size()));
  const detail::TableData screened = detail::without_mistyped_rows(table.data(), run.note);
  detail::SvmData svm{.encoding = detail::Encoding::fit(screened, run.note)};
  if (const std::vector<std::string> classes = svm.encoding.classes(0); classes.size() > 2) {
    throw Error(fmt::format("{}: column {} has the {} classes {}, but a machine tells only two apart", source,
                            in_quotes(targets.front()), classes.size(), detail::listed(classes)));
  }
  if (settings.risk == kernels::Risk::hinge && !svm.has_classes())
    throw Error(fmt::format("{}: the hinge risk needs classes, but column {} has numbers", source,
                            in_quotes(targets.front())));
  detail::fit_svm_scaling(screened, svm);
  const detail::SvmSample sample = detail::svm_sample(svm, screened, false, run.note);
  if (table.open_row_count() > 0)
    run.note(fmt::format("Left out {} without a target.", counted(table.open_row_count(), "row")));
  svm.choice = detail::choose_svm_options(settings, svm, sample, run);
  svm.machine = kernels::train_svm(sample.x, sample.y, svm.choice.options);
  return SvmModel(std::move(svm));
}

TargetPrediction SvmModel::predict(const Table& table, const RunOptions& run) const {
  const Tensor x = detail::svm_sample(*data_, table.data(), true, run.note).x;
  note_far_cells(*data_, table.data(), true, run.note);
  std::vector<double> values = detail::svm_values(machine(), x);
  if (!data_->has_classes()) {
    for (double& value : values) value = data_->centres.back() + data_->scales.back() * value;
  }
  return {columns().targets.front(), data_->encoding.classes(0), {.mean = {{values.size(), 1}, values}}};
}

SvmEvaluation SvmModel::evaluate(const Table& table, const RunOptions& run) const {
  const auto [x, y] = detail::svm_sample(*data_, table.data(), false, run.note);
  note_far_cells(*data_, table.data(), false, run.note);
  if (y.empty()) throw Error(fmt::format("{}: no row has a target to score", table.data().source));
  return {.rows = y.size(),
          .model = detail::svm_score(*data_, y, detail::svm_values(machine(), x)),
          .training_mean = detail::svm_score(*data_, y, std::vector(y.size(), data_->mean))};
}

std::vector<SvmWeight> SvmModel::weights() const {
  const std::vector<std::string> names = data_->encoding.input_names();
  const double unit = data_->unit();
  std::vector<SvmWeight> named;
  for (const auto& [inputs, value] : machine().weights())
    named.push_back({detail::monomial_text(inputs, names), unit * value});
  std::ranges::stable_sort(named, std::greater(),
                           [](const SvmWeight& weight) { return std::abs(weight.value); });
  return named;
}

const Columns& SvmModel::columns() const { return data_->encoding.columns; }
const kernels::Machine& SvmModel::machine() const { return data_->machine; }
const kernels::SvmChoice& SvmModel::choice() const { return data_->choice; }

}  // namespace tanml::meta
