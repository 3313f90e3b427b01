#include <fmt/format.h>

#include "gradcheck/results.hpp"

namespace tanml::apps::gradcheck {
namespace {

std::string error_cell(double error) { return fmt::format("{:.1e}", error); }

TextRow with_cost_headers(TextRow row) {
  row.insert(row.end(),
             {"autodiff ms", "differences ms", "times slower", "autodiff CPU ms", "differences CPU ms"});
  return row;
}

TextRow with_costs(TextRow row, const autodiff::GradientCheck& check) {
  const auto milliseconds = [](double seconds) { return fmt::format("{:.3f}", seconds * 1e3); };
  const autodiff::GradientCost& fast = check.autodiff_cost;
  const autodiff::GradientCost& slow = check.differences_cost;
  row.insert(row.end(), {milliseconds(fast.wall_seconds), milliseconds(slow.wall_seconds),
                         fmt::format("{:.0f}", slow.wall_seconds / fast.wall_seconds),
                         milliseconds(fast.processor_seconds), milliseconds(slow.processor_seconds)});
  return row;
}

TextRow algorithm_row(const AlgorithmCheck& result) {
  return {result.name, std::to_string(result.check.entries()), error_cell(result.check.relative_error)};
}

}  // namespace

TitledTable operations_table(const Results& results) {
  std::vector<TextRow> rows{{"operation", "first order", "second", "third"}};
  for (const auto& [name, errors] : results.operations) {
    TextRow& row = rows.emplace_back(TextRow{name});
    for (const double error : errors) row.push_back(error_cell(error));
  }
  return {"Relative difference between autodiff and central differences, in float64", rows};
}

TitledTable algorithms_table(const Results& results) {
  std::vector<TextRow> rows{{"algorithm", "parameters", "difference"}};
  for (const AlgorithmCheck& result : results.algorithms) rows.push_back(algorithm_row(result));
  return {"The same for each algorithm's meta-gradient", rows};
}

TitledTable closed_form_table(const Results& results) {
  std::vector<TextRow> rows{with_cost_headers({"parameters", "autodiff error", "differences error"})};
  for (const auto& [check, autodiff_error, differences_error] : results.closed_form) {
    rows.push_back(with_costs(
        {std::to_string(check.entries()), error_cell(autodiff_error), error_cell(differences_error)}, check));
  }
  return {"MAML's meta-gradient for a linear predictor, against its closed form", rows};
}

TitledTable sweep_table(const Results& results) {
  const StepSweep& sweep = results.sweep;
  std::vector<TextRow> rows{{"step"}};
  for (const double step : sweep.steps) rows.push_back({fmt::format("{:.0e}", step)});
  for (const SweepCurve& curve : sweep.curves) {
    rows.front().push_back(curve.scheme + ", " + curve.precision);
    for (std::size_t i = 0; i < curve.errors.size(); ++i) rows[i + 1].push_back(error_cell(curve.errors[i]));
  }
  return {fmt::format("Error of differences by their step, for MAML on a network; autodiff in float32 has {}",
                      error_cell(sweep.float32_autodiff_error)),
          rows};
}

TitledTable growth_table(const Results& results) {
  std::vector<TextRow> rows{with_cost_headers({"algorithm", "parameters", "difference"})};
  for (const AlgorithmCheck& result : results.growth)
    rows.push_back(with_costs(algorithm_row(result), result.check));
  return {"Each algorithm's meta-gradient by both methods, as its network widens", rows};
}

}  // namespace tanml::apps::gradcheck
