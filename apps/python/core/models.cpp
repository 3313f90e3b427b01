// All that is done with a table.
#include "results/models.hpp"

#include <functional>

#include "job.hpp"
#include "results/explanations.hpp"
#include "results/rankings.hpp"
#include "results/scores.hpp"
#include "tanml/meta/frame.hpp"
#include "tanml/meta/io.hpp"
#include "tanml/report/pages.hpp"

namespace tanml::python {
namespace {

using meta::Model, meta::RunOptions, meta::Settings, meta::Table;
using Levels = std::vector<double>;

/// As the command line prints it, as it does with --json, and as the page of --report.
using Result = std::tuple<std::string, std::string, std::string>;

report::Context context_of(const Job& job, double level = meta::PredictOptions().level) {
  return {"a data frame", job.notes(), level};
}

Result scores_result(const Job& job, const Table& table, const std::vector<meta::Evaluation>& evaluations) {
  return {apps::text_by_target(evaluations, std::bind_front(apps::evaluation_text, false)),
          apps::json_by_target(evaluations, std::bind_front(apps::evaluation_json, true)).dump(),
          report::evaluation_page(table, evaluations, context_of(job))};
}

/// With its page, if that is wanted.
auto predict(const Model& model, Job& job, const Table& table, double level, const Levels& quantiles,
             bool fitted, bool with_page) {
  return job.run([&](const RunOptions& run) {
    const auto predictions =
        (model.*(fitted ? &Model::fitted : &Model::predict))(table, run, {level, quantiles});
    return std::pair(
        predicted_frame(table, predictions, fitted ? meta::PredictedRows::known : meta::PredictedRows::open),
        with_page ? (fitted ? report::fitted_page : report::prediction_page)(table, predictions,
                                                                             context_of(job, level))
                  : "");
  });
}

Result evaluate(const Model& model, Job& job, const Table& table, std::uint64_t seed,
                const std::vector<std::size_t>& known) {
  return job.run([&](const RunOptions& run) {
    return scores_result(job, table, model.evaluate(table, seed, run, {.known = known, .details = true}));
  });
}

Result explain(const Model& model, Job& job, const Table& table, std::size_t neighbours, bool effects) {
  return job.run([&](const RunOptions& run) -> Result {
    const std::vector<meta::Explanation> all = model.explain(table, neighbours, run, {.effects = effects});
    return {apps::text_by_target(all, std::bind_front(apps::explanation_text, model, effects)),
            apps::json_by_target(all, std::bind_front(apps::explanation_json, model, effects)).dump(),
            report::explanation_page(model, table, all, context_of(job))};
  });
}

Model update(const Model& model, Job& job, const Table& table, std::optional<std::size_t> iterations,
             std::size_t most_landmarks, std::size_t most_prototypes) {
  return job.run([&](const RunOptions& run) {
    return model.updated(table, {most_landmarks, most_prototypes, iterations}, run);
  });
}

Result backtest(Job& job, const Table& table, const Settings& settings, std::size_t horizon,
                std::optional<std::size_t> origins, const Levels& quantiles,
                const std::vector<std::string>& unknown) {
  return job.run([&](const RunOptions& run) {
    return scores_result(job, table,
                         meta::backtest(table, {horizon, origins, quantiles, unknown}, settings, run));
  });
}

/// The model, the rows to come, the back-test if there is one, and the page.
auto forecast(Job& job, const Table& table, const Settings& settings, std::size_t horizon,
              std::optional<std::size_t> origins, double level, const Levels& quantiles,
              const std::vector<std::string>& unknown) {
  return job.run([&](const RunOptions& run) {
    const meta::JudgedForecast result =
        meta::forecast(table, {horizon, origins, unknown, {level, quantiles}}, settings, run);
    return std::tuple(
        result.model, predicted_frame(result.rows, result.predictions),
        result.backtests.empty() ? std::nullopt : std::optional(scores_result(job, table, result.backtests)),
        report::forecast_page(result, context_of(job, level)));
  });
}

Result compare(Job& job, const Table& table, const Settings& settings, std::size_t folds) {
  return job.run([&](const RunOptions& run) -> Result {
    const std::vector<meta::Entrant> entrants = meta::algorithm_entrants(settings);
    const std::vector<meta::Ranking> rankings = cross_validate(table, entrants, folds, run);
    return {apps::text_by_target(rankings, apps::ranking_text),
            apps::json_by_target(rankings, apps::ranking_json).dump(),
            apps::ranking_page(rankings, entrants, context_of(job).source).html()};
  });
}

std::string text_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

}  // namespace

void bind_models(nb::module_& module) {
  nb::class_<Model>(module, "Model")
      .def("predict", predict)
      .def("evaluate", evaluate)
      .def("explain", explain)
      .def("update", update)
      .def("columns", &Model::columns, nb::rv_policy::copy)
      .def("settings", apps::settings_used)
      .def("describe", [](const Model& model) { return apps::describe_model(model); })
      .def("to_bytes", [](const Model& model) {
        const std::string bytes = model.to_bytes();
        return nb::bytes(bytes.data(), bytes.size());
      });
  module.def("model_from_bytes", [](const nb::bytes& bytes) { return Model::from_bytes(text_of(bytes)); });
  // Paths come as bytes, since they need not be UTF-8.
  module.def("load", [](const nb::bytes& path) { return Model::load(text_of(path)); });
  module.def("replace_file", [](const nb::bytes& path, const nb::bytes& contents) {
    meta::replace_file(text_of(path), text_of(contents));
  });
  module.def("train", [](Job& job, const Table& table, const Settings& settings) {
    return job.run([&](const RunOptions& run) { return Model::train(table, settings, run); });
  });
  module.def("backtest", backtest);
  module.def("forecast", forecast);
  module.def("compare", compare);
}

}  // namespace tanml::python
