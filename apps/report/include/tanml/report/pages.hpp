// Results as pages for people to read. Each is one HTML text that needs no other file, no script and no
// network.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tanml/meta/forecast.hpp"
#include "tanml/meta/model.hpp"

namespace tanml::report {

/// What a page says beside the result.
struct Context {
  /// What to call the table.
  std::string source = "a table";
  /// What the NoteCallback was told on the way.
  std::vector<std::string> notes{};
  /// PredictOptions::level, for a page with predictions.
  double level = meta::PredictOptions().level;
};

/// Of what Model::predict and Model::fitted gave for this table.
std::string prediction_page(const meta::Table& table, std::span<const meta::TargetPrediction> predictions,
                            const Context& context = {});
std::string fitted_page(const meta::Table& table, std::span<const meta::TargetPrediction> fitted,
                        const Context& context = {});

/// Of a back-test, or of Model::evaluate, which needs EvaluateOptions::details for most of the figures.
std::string evaluation_page(const meta::Table& table, std::span<const meta::Evaluation> evaluations,
                            const Context& context = {});

std::string forecast_page(const meta::JudgedForecast& forecast, const Context& context = {});

/// Of what the model's `explain` gave for this table. It works out the curves of the few tasks that it draws.
std::string explanation_page(const meta::Model& model, const meta::Table& table,
                             std::span<const meta::Explanation> explanations, const Context& context = {});

}  // namespace tanml::report
