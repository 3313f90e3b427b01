#include "common/json_output.hpp"
#include "gradcheck/results.hpp"

namespace tanml::apps::gradcheck {
namespace {

Json json_of(const autodiff::GradientCost& cost) {
  return {{"evaluations", cost.evaluations},
          {"wall_seconds", cost.wall_seconds},
          {"processor_seconds", cost.processor_seconds}};
}

/// The check's fields follow those of `object`.
Json with_check(Json object, const autodiff::GradientCheck& check) {
  object.update({{"parameters", check.entries()},
                 {"absolute_error", check.absolute_error},
                 {"relative_error", check.relative_error},
                 {"worst",
                  {{"parameter", check.worst.name},
                   {"position", check.worst.position},
                   {"autodiff", check.worst.gradient},
                   {"differences", check.worst.difference}}},
                 {"autodiff", json_of(check.autodiff_cost)},
                 {"differences", json_of(check.differences_cost)}});
  return object;
}

Json json_of(const OperationCheck& operation) {
  return {{"name", operation.name}, {"errors", operation.errors}};
}

Json json_of(const AlgorithmCheck& result) { return with_check({{"name", result.name}}, result.check); }

Json json_of(const ExactCheck& exact) {
  return with_check(
      {{"autodiff_error", exact.autodiff_error}, {"differences_error", exact.differences_error}},
      exact.check);
}

Json json_of(const SweepCurve& curve) {
  return {{"scheme", curve.scheme}, {"precision", curve.precision}, {"errors", curve.errors}};
}

template <class Item>
Json list_of(const std::vector<Item>& items) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(json_of(item));
  return list;
}

}  // namespace

std::string json_text(const Results& results) {
  const Json all{{"device", results.device},
                 {"tolerance", results.tolerance},
                 {"passed", !results.failure()},
                 {"operations", list_of(results.operations)},
                 {"algorithms", list_of(results.algorithms)},
                 {"closed_form", list_of(results.closed_form)},
                 {"sweep",
                  {{"steps", results.sweep.steps},
                   {"curves", list_of(results.sweep.curves)},
                   {"float32_autodiff_error", results.sweep.float32_autodiff_error}}},
                 {"growth", list_of(results.growth)}};
  return all.dump(2) + '\n';
}

}  // namespace tanml::apps::gradcheck
