#include <fmt/core.h>

#include <cmath>
#include <iostream>
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "common/text_table.hpp"
#include "io/text.hpp"
#include "model.hpp"
#include "weights.hpp"

namespace tanml::apps::svm {
namespace {

using Json = nlohmann::ordered_json;

struct Score {
  std::string key;
  std::string heading;
  double value;
};

std::vector<Score> scores(const Model& model, const std::vector<double>& y,
                          const std::vector<double>& values) {
  const auto count = static_cast<double>(y.size());
  double right = 0;
  double squares = 0;
  double distances = 0;
  for (std::size_t i = 0; i < y.size(); ++i) {
    right += (values[i] > 0) == (y[i] > 0) ? 1 : 0;
    squares += (y[i] - values[i]) * (y[i] - values[i]);
    distances += std::abs(y[i] - values[i]);
  }
  if (!model.classes().empty()) return {{"accuracy", "accuracy", right / count}};
  const double unit = model.scales.back();
  return {{"rmse", "RMSE", unit * std::sqrt(squares / count)}, {"mae", "MAE", unit * distances / count}};
}

struct Evaluation {
  std::size_t rows;
  std::vector<Score> model;
  std::vector<Score> baseline;
};

std::string as_json(const Model& model, const Evaluation& evaluation) {
  Json report{{"target", model.encoding.columns.targets.front()}, {"rows", evaluation.rows}};
  for (const Score& score : evaluation.model) report["model"][score.key] = score.value;
  for (const Score& score : evaluation.baseline)
    report["baselines"]["training-mean"][score.key] = score.value;
  for (const auto& [term, value] : named_weights(model))
    report["weights"].push_back({{"term", term}, {"weight", value}});
  return report.dump(2) + '\n';
}

std::string as_text(const Model& model, const Evaluation& evaluation) {
  std::vector<TextRow> rows{{""}, {"model"}, {"training-mean"}};
  for (std::size_t i = 0; i < evaluation.model.size(); ++i) {
    rows[0].push_back(evaluation.model[i].heading);
    rows[1].push_back(fmt::format("{:#.4g}", evaluation.model[i].value));
    rows[2].push_back(fmt::format("{:#.4g}", evaluation.baseline[i].value));
  }
  return fmt::format("Scored on {}\n\n{}{}", meta::detail::counted(evaluation.rows, "row"), text_table(rows),
                     weights_text(model));
}

void evaluate(const ApplyFlags& flags, bool json) {
  const Model model = Model::load(flags.model);
  const meta::Table table = flags.data.read(model.encoding.columns);
  const Sample sample = model.sample(table, Model::Rows::with_target);
  if (sample.y.empty()) throw Error(fmt::format("{}: no row has a target to score", table.data().source));
  const Evaluation evaluation{.rows = sample.y.size(),
                              .model = scores(model, sample.y, model.values(sample)),
                              .baseline = scores(model, sample.y, std::vector(sample.y.size(), model.mean))};
  std::cout << (json ? as_json(model, evaluation) : as_text(model, evaluation));
}

}  // namespace

void add_evaluate_command(Command& program) {
  const auto flags = std::make_shared<ApplyFlags>();
  const auto json = std::make_shared<bool>(false);
  Command command =
      program.subcommand({.name = "evaluate",
                          .summary = "Score the rows that have a target, beside the training mean",
                          .example = "tanml-svm evaluate yield.safetensors other-assays.csv"});
  flags->add_to(command);
  command.flag("--json", *json, "Print JSON, with every weight");
  command.on_run([flags, json] { evaluate(*flags, *json); });
}

}  // namespace tanml::apps::svm
