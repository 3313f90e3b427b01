#include "learner/heads/ridge.hpp"

#include "learner/parts.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::meta::detail {
namespace {

constexpr const char* ridge_name = "head.ridge";
constexpr const char* scale_name = "head.scale";
/// Keeps float32's Cholesky factor finite where support points repeat.
constexpr double least_ridge = 1e-3;

Var unit_rows(const Var& rows) { return rows * (1 / sqrt(sum(square(rows), 1, autodiff::Keep::yes) + 1e-6)); }

}  // namespace

Parameters initial_ridge(const HeadSizes& sizes) {
  if (sizes.features == 0) throw Error("the ridge head needs a predictor that has features");
  return {{ridge_name, Tensor::full({}, -1)}, {scale_name, Tensor::full({}, 2.5)}};
}

Forecast forecast_by_ridge(const ParameterVars& parameters, const PointVars& support,
                           const Var& support_features, const Var& query_features) {
  const std::size_t rows = support.weights.size();
  const Var known = unit_rows(support_features) * reshape(mask_of(support), {rows, 1});
  // In the dual, the system is as small as the support. Padding has no features, and so no effect.
  const Var ridge =
      (exp(parameters.at(ridge_name)) + least_ridge) * known.tape().constant(identity_matrix(rows));
  const Var factor = cholesky(matmul(known, transpose(known)) + ridge);
  const Var dual = solve_triangular(factor, solve_triangular(factor, support.y), autodiff::Transposed::yes);
  const Var logits =
      exp(parameters.at(scale_name)) * matmul(matmul(unit_rows(query_features), transpose(known)), dual);
  return {.mean = logits, .loss = [logits](const PointVars& query) {
            return sum(query.weights * cross_entropy(logits, query.y));
          }};
}

}  // namespace tanml::meta::detail
