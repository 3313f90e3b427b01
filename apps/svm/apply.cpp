// The commands that apply a machine to a table.
#include <fmt/format.h>

#include <cmath>

#include "commands.hpp"
#include "common/device.hpp"
#include "common/json_output.hpp"
#include "common/text_table.hpp"
#include "tanml/meta/io.hpp"

namespace tanml::apps::svm {
namespace {

struct ApplyFlags {
  std::string model;
  DataFlags data;
  bool json = false;
  std::size_t threads = 0;  ///< Only a bound: a machine computes on one thread.

  void add_to(Command& command) {
    command.option("MODEL", model, "What 'tanml-svm train' wrote").required();
    data.add_to(command, "A table with the columns that the machine was trained on");
    add_threads_flag(command, threads);
  }
};

Json score_json(const meta::Score& score) {
  return score.accuracy ? Json{{"accuracy", *score.accuracy}}
                        : Json{{"rmse", score.rmse}, {"mae", score.mae}};
}

TextRow score_row(const std::string& name, const meta::Score& score) {
  if (score.accuracy) return {name, fmt::format("{:#.4g}", *score.accuracy)};
  return {name, fmt::format("{:#.4g}", score.rmse), fmt::format("{:#.4g}", score.mae)};
}

void evaluate(const ApplyFlags& flags) {
  const meta::SvmModel model = meta::SvmModel::load(flags.model);
  const auto [rows, own, mean] = model.evaluate(flags.data.read(model.columns()), {.note = note});
  if (flags.json) {
    Json report{{"target", model.columns().targets.front()}, {"rows", rows}, {"model", score_json(own)}};
    report["baselines"]["training-mean"] = score_json(mean);
    for (const auto& [term, value] : model.weights())
      report["weights"].push_back({{"term", term}, {"weight", value}});
    std::cout << report.dump(2) << '\n';
  } else {
    const TextRow headings = own.accuracy ? TextRow{"", "accuracy"} : TextRow{"", "RMSE", "MAE"};
    std::cout << fmt::format(
        "Scored on {}\n\n{}{}", meta::counted(rows, "row"),
        text_table({headings, score_row("model", own), score_row("training-mean", mean)}),
        weights_text(model));
  }
}

void predict(const ApplyFlags& flags) {
  const meta::SvmModel model = meta::SvmModel::load(flags.model);
  const meta::Table table = flags.data.read(model.columns());
  table.write_predictions(std::cout, std::vector{model.predict(table, {.note = note})});
  if (table.open_row_count() == 0) note("Every row has a target. Leave it empty in the rows to predict.");
}

}  // namespace

std::string weights_text(const meta::SvmModel& model) {
  constexpr std::size_t most_shown = 20;
  const std::vector<meta::SvmWeight> weights = model.weights();
  if (weights.empty()) return {};
  const std::size_t count = std::ranges::count_if(weights, [&](const meta::SvmWeight& weight) {
    return std::abs(weight.value) > std::abs(weights.front().value) / 100;
  });
  std::vector<TextRow> rows{{"term", "weight"}};
  for (std::size_t i = 0; i < std::min(count, most_shown); ++i)
    rows.push_back({weights[i].term, fmt::format("{:#.4g}", weights[i].value)});
  return fmt::format("\nWeights above 1 % of the largest: {} of {}{}. Inputs are scaled to [-1, 1].\n{}",
                     count, weights.size(),
                     count > most_shown ? fmt::format(", of which the first {} follow", most_shown) : "",
                     count > 0 ? text_table(rows) : "");
}

void add_evaluate_command(Command& program) {
  Command command =
      program.subcommand({.name = "evaluate",
                          .summary = "Score the rows that have a target, beside the training mean",
                          .example = "tanml-svm evaluate yield.safetensors other-assays.csv"});
  ApplyFlags& flags = command.on_run(evaluate);
  flags.add_to(command);
  command.flag("--json", flags.json, "Print JSON, with every weight");
}

void add_predict_command(Command& program) {
  Command command =
      program.subcommand({.name = "predict",
                          .summary = "Predict the rows whose target is empty",
                          .example = "tanml-svm predict yield.safetensors planned.csv > predictions.csv"});
  command.on_run(predict).add_to(command);
}

}  // namespace tanml::apps::svm
