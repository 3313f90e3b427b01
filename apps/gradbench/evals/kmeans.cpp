// The cost of k-means, and Newton's step for its centroids.
#include "gradbench/evals.hpp"

namespace tanml::apps::gradbench {
namespace kmeans {
namespace {

Var cost(const Var& points, const Var& centroids) {
  return sum(min(squared_distances(centroids, points), 0));
}

Var newton_step(const Var& points, const Var& centroids) {
  const auto gradient = [&](const Var& at) {
    return autodiff::grad([&](const Var& c) { return cost(points, c); }, at);
  };
  // The Hessian is diagonal, so its product with ones is that diagonal.
  const Var ones = centroids.tape().constant(Tensor::full(centroids.shape(), 1));
  const auto [slope, curvature] = jvp(gradient, centroids, ones);
  return slope / curvature;
}

Workload prepare(const Field& input, Var (*f)(const Var& points, const Var& centroids)) {
  const Tensor points = input["points"].tensor({any_length, any_length});
  return {{points, input["centroids"].tensor({any_length, points.shape()[1]})},
          [f](const Vars& arguments) { return Vars{f(arguments[0], arguments[1])}; }};
}

}  // namespace
}  // namespace kmeans

Eval kmeans_eval() {
  return {{"cost", [](const Field& input) { return kmeans::prepare(input, kmeans::cost); }},
          {"dir", [](const Field& input) { return kmeans::prepare(input, kmeans::newton_step); }}};
}

}  // namespace tanml::apps::gradbench
