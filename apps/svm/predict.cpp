#include <fmt/core.h>

#include <algorithm>
#include <iostream>

#include "commands.hpp"
#include "common/progress.hpp"
#include "io/csv/csv.hpp"
#include "model.hpp"

namespace tanml::apps::svm {
namespace {

void write_numbers(const meta::Table& table, const Model& model, std::vector<double> values) {
  for (double& value : values) value = model.in_target_units(value);
  const meta::TargetPrediction prediction{.target = table.columns().targets.front(),
                                          .values = {.mean = {{values.size(), 1}, values}}};
  table.write_predictions(std::cout, {&prediction, 1});
}

/// A machine has no probabilities, so its value stands where Table::write_predictions would put them.
void write_classes(const meta::detail::TableData& table, const Model& model,
                   const std::vector<double>& values) {
  std::vector<std::string_view> header(table.header.begin(), table.header.end());
  for (const std::string_view name : {"prediction", "score"}) {
    if (std::count(header.begin(), header.end(), name) > 0) {
      throw Error(fmt::format("{}: there is a column \"{}\" already: rename it", table.source, name));
    }
    header.push_back(name);
  }
  const std::vector<std::string> classes = model.classes();
  std::cout << meta::detail::csv_record(header) << '\n';
  for (std::size_t row = 0; row < values.size(); ++row) {
    std::cout << fmt::format("{},{},{}\n", table.open_rows[row].record,
                             meta::detail::csv_field(classes[values[row] > 0 ? 1 : 0]), values[row]);
  }
}

void predict(const ApplyFlags& flags) {
  const Model model = Model::load(flags.model);
  const meta::Table table = flags.data.read(model.encoding.columns);
  const std::vector<double> values = model.values(model.sample(table, Model::Rows::without_target));
  if (model.classes().empty()) {
    write_numbers(table, model, values);
  } else {
    write_classes(table.data(), model, values);
  }
  if (values.empty()) note("Every row has a target. Leave it empty in the rows to predict.");
}

}  // namespace

void add_predict_command(Command& program) {
  const auto flags = std::make_shared<ApplyFlags>();
  Command command =
      program.subcommand({.name = "predict",
                          .summary = "Predict the rows whose target is empty",
                          .example = "tanml-svm predict yield.safetensors planned.csv > predictions.csv"});
  flags->add_to(command);
  command.on_run([flags] { predict(*flags); });
}

}  // namespace tanml::apps::svm
