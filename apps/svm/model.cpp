#include "model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/parse.hpp"
#include "common/progress.hpp"
#include "io/file.hpp"
#include "io/text.hpp"
#include "models/format/model_file.hpp"

namespace tanml::apps::svm {
namespace {

using namespace meta::detail;
using kernels::Tensor;

constexpr FileFormat format{.name = "tanml-svm", .noun = "support vector machine", .version = 1};

/// A column's values in the rows that have a target.
std::vector<double> in_training_rows(const std::vector<double>& column, const NumericTable& table) {
  std::vector<double> values;
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (!table.is_open(row)) values.push_back(column[row]);
  }
  return values;
}

/// The centre and the scale that take the values to [−1, 1].
std::pair<double, double> range_scaling(const std::vector<double>& values) {
  const auto [low, high] = std::minmax_element(values.begin(), values.end());
  return {(*low + *high) / 2, *high > *low ? (*high - *low) / 2 : 1};
}

/// Those that take them to mean 0 and variance 1.
std::pair<double, double> standard_scaling(const std::vector<double>& values) {
  if (std::equal(values.begin() + 1, values.end(), values.begin())) return {values.front(), 1};
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double root_of_squares = 0;
  for (const double value : values) root_of_squares = std::hypot(root_of_squares, value - mean);
  return {mean, root_of_squares / std::sqrt(count)};
}

template <class T>
T read_number(const Safetensors& contents, const std::string& key) {
  if (const auto number = apps::parse_number<T>(metadata_entry(contents, key))) return *number;
  throw Error(fmt::format("the metadata's {} is not a number", in_quotes(key)));
}

const Tensor& read_tensor(const Safetensors& contents, const std::string& name) {
  if (!contents.tensors.contains(name)) throw Error(fmt::format("there is no tensor {}", in_quotes(name)));
  return contents.tensors.at(name);
}

kernels::Machine read_machine(const Safetensors& contents) {
  kernels::MKernel kernel{.family = kernels::m_kernel_family(metadata_entry(contents, "settings.kernel"))};
  if (kernel.uses_nu()) kernel.nu = read_number<double>(contents, "settings.nu");
  if (kernel.uses_degree()) kernel.degree = read_number<std::size_t>(contents, "settings.degree");
  const Tensor alpha = read_tensor(contents, "alpha").to(autodiff::Precision::float64);
  return {.kernel = kernel,
          .q = read_number<std::size_t>(contents, "settings.q"),
          .x = read_tensor(contents, "x"),
          .alpha = {alpha.values<double>().begin(), alpha.values<double>().end()},
          .bias = read_tensor(contents, "bias").item()};
}

Model read_model(const Safetensors& contents) {
  Model model{.encoding = read_encoding(contents),
              .centres = decode_list<double>(metadata_entry(contents, "scaling.centres")),
              .scales = decode_list<double>(metadata_entry(contents, "scaling.scales")),
              .risk = metadata_entry(contents, "settings.risk") == "hinge" ? kernels::Risk::hinge
                                                                           : kernels::Risk::ridge,
              .c = read_number<double>(contents, "settings.c"),
              .mean = read_number<double>(contents, "training_mean"),
              .machine = read_machine(contents)};
  const std::size_t count = model.encoding.fills.size() + 1;
  if (model.centres.size() != count || model.scales.size() != count ||
      model.encoding.columns.targets.size() != 1 ||
      (!model.classes().empty() && model.classes().size() != 2)) {
    throw Error("the columns and the scaling do not fit each other");
  }
  return model;
}

}  // namespace

Model Model::untrained(const meta::Table& table) {
  Model model{.encoding = Encoding::fit(table.data(), note)};
  const NumericTable numbers = model.encoding.apply(table.data(), 0);
  if (numbers.classes > 2) {
    throw Error(fmt::format("{}: column {} has the {} classes {}, but a machine tells only two apart",
                            numbers.source, in_quotes(numbers.target_column), numbers.classes,
                            listed(model.classes())));
  }
  const auto add = [&](const std::pair<double, double>& scaling) {
    model.centres.push_back(scaling.first);
    model.scales.push_back(scaling.second);
  };
  for (const std::vector<double>& input : numbers.inputs)
    add(range_scaling(in_training_rows(input, numbers)));
  const std::vector<double> targets = in_training_rows(numbers.target, numbers);
  add(numbers.classes == 0 ? standard_scaling(targets) : range_scaling(targets));
  model.mean = (standard_scaling(targets).first - model.centres.back()) / model.scales.back();
  return model;
}

Model Model::load(const std::filesystem::path& path) {
  std::ifstream file = open_file(path);
  try {
    return svm::read_model(unseal(file, format));
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", path.string(), error.what()));
  }
}

void Model::save(const std::filesystem::path& path) const {
  Safetensors contents{.metadata = {{"settings.kernel", std::string(to_string(machine.kernel.family))},
                                    {"settings.risk", risk == kernels::Risk::hinge ? "hinge" : "ridge"},
                                    {"settings.q", std::to_string(machine.q)},
                                    {"settings.c", fmt::format("{}", c)},
                                    {"scaling.centres", encode_list(centres)},
                                    {"scaling.scales", encode_list(scales)},
                                    {"training_mean", fmt::format("{}", mean)}},
                       .tensors = {{"x", machine.x},
                                   {"alpha", Tensor({machine.alpha.size()}, machine.alpha)},
                                   {"bias", Tensor::full({}, machine.bias)}}};
  if (machine.kernel.uses_nu()) contents.metadata["settings.nu"] = fmt::format("{}", machine.kernel.nu);
  if (machine.kernel.uses_degree())
    contents.metadata["settings.degree"] = std::to_string(machine.kernel.degree);
  write_encoding(encoding, contents.metadata);
  replace_file(path, seal(std::move(contents), format));
}

Sample Model::sample(const meta::Table& table, Rows rows) const {
  encoding.note_novelties(table.data(), note);
  const NumericTable numbers = encoding.apply(table.data(), 0);
  const std::size_t inputs = numbers.inputs.size();
  std::vector<double> x;
  std::vector<double> y;
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    if (numbers.is_open(row) != (rows == Rows::without_target)) continue;
    for (std::size_t i = 0; i < inputs; ++i) x.push_back((numbers.inputs[i][row] - centres[i]) / scales[i]);
    y.push_back((numbers.target[row] - centres.back()) / scales.back());
  }
  return {.x = {{y.size(), inputs}, std::move(x)}, .y = y};
}

std::vector<double> Model::values(const Sample& sample) const {
  std::vector<double> result = machine.predict(sample.x);
  if (std::all_of(result.begin(), result.end(), [](double value) { return std::abs(value) < 1e100; }))
    return result;
  throw Error(
      "the machine overflows on a row whose features lie far outside the range that it was trained on");
}

}  // namespace tanml::apps::svm
