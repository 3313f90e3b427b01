// The ridge head: a task's classifier is the ridge regression from its support's features to their labels.
#include "learner/heads/head.hpp"
#include "learner/parts.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::meta::detail {
namespace {

constexpr const char* ridge_name = "head.ridge";
constexpr const char* scale_name = "head.scale";
/// Keeps float32's Cholesky factor finite where support points repeat.
constexpr double least_ridge = 1e-3;

Var unit_rows(const Var& rows) { return rows * (1 / sqrt(sum(square(rows), 1, autodiff::Keep::yes) + 1e-6)); }

class Ridge final : public Head {
 public:
  ParameterSpecs parameter_specs(const HeadSizes& sizes, Random& /*random*/) const override {
    if (sizes.features == 0) throw Error("the ridge head needs a predictor that has features");
    return {{ridge_name, scalar_spec(-1)}, {scale_name, scalar_spec(2.5)}};
  }

  Forecast forecast(const ParameterVars& parameters, const HeadInput& input) const override {
    const Var asked = *input.activations(input.x).adapted_features;
    const Var features = *input.activations(input.support.x).adapted_features;
    const std::size_t rows = features.shape()[0];
    const Var known = unit_rows(features) * reshape(input.support.mask(), {rows, 1});
    // In the dual, the system is as small as the support. Padding has no features, and so no effect.
    const Var ridge =
        (exp(parameters.at(ridge_name)) + least_ridge) * known.tape().constant(identity_matrix(rows));
    const Var factor = cholesky(matmul(known, transpose(known)) + ridge);
    const Var dual =
        solve_triangular(factor, solve_triangular(factor, input.support.y), autodiff::Transposed::yes);
    const Var logits =
        exp(parameters.at(scale_name)) * matmul(matmul(unit_rows(asked), transpose(known)), dual);
    return {.mean = logits, .loss = [logits](const PointVars& query) {
              return sum(query.weights * cross_entropy(logits, query.y));
            }};
  }
};

}  // namespace

HeadPtr make_ridge_head() { return std::make_shared<Ridge>(); }

}  // namespace tanml::meta::detail
