// The log posterior of a mixture of k Gaussians in d dimensions, with a Wishart prior on each precision QᵀQ.
#include <cmath>
#include <numbers>

#include "gradbench/evals.hpp"

namespace tanml::apps::gradbench {
namespace gmm {
namespace {

struct Data {
  Var x;
  Var m;
  Var gamma;
};

/// Each component's lower-triangular Q, as (k, d, d). `packed` has its diagonal, then the rest by columns.
Var triangles(const Var& packed, std::size_t d) {
  std::vector<double> sources(d * d, -1);
  double next = 0;
  for (std::size_t i = 0; i < d; ++i) sources[i * d + i] = next++;
  for (std::size_t column = 0; column < d; ++column) {
    for (std::size_t row = column + 1; row < d; ++row) sources[row * d + column] = next++;
  }
  return reshape(transpose(gather(transpose(packed), constant_vector(packed, sources))),
                 {packed.shape()[0], d, d});
}

/// ‖Q(x − μ)‖² for each point and component, as (n, k).
Var mahalanobis(const Var& x, const Var& mu, const Var& factors) {
  const std::size_t n = x.shape()[0], k = mu.shape()[0], d = mu.shape()[1];
  // As Qx − Qμ, all components share one matrix product.
  const Var q_x = reshape(matmul(reshape(factors, {k * d, d}), transpose(x)), {k, d, n});
  const Var q_mu = sum(factors * reshape(mu, {k, 1, d}), 2, autodiff::Keep::yes);
  return transpose(sum(square(q_x - q_mu), 1));
}

/// The parameters are alpha, mu, q and, in more than one dimension, l.
Var log_posterior(const Vars& parameters, const Data& data) {
  const Var &alpha = parameters[0], &mu = parameters[1], &q = parameters[2];
  const std::size_t dimensions = mu.shape()[1];
  const auto n = static_cast<double>(data.x.shape()[0]);
  const auto k = static_cast<double>(alpha.size());
  const auto d = static_cast<double>(dimensions);
  const Var packed = dimensions == 1 ? exp(q) : autodiff::concatenate({exp(q), parameters[3]}, 1);

  const Var beta = alpha + sum(q, 1) - 0.5 * mahalanobis(data.x, mu, triangles(packed, dimensions));
  const Var log_likelihood =
      sum(log_sum_exp(beta, 1)) - n * (d / 2 * std::log(2 * std::numbers::pi) + log_sum_exp(alpha, 0));

  const Var freedom = d + data.m + 1;
  const Var log_multivariate_gamma =
      d * (d - 1) / 4 * std::log(std::numbers::pi) + sum(lgamma((freedom - counting(q, dimensions)) / 2));
  const Var log_prior = k * (freedom * d * log(data.gamma / std::numbers::sqrt2) - log_multivariate_gamma) -
                        square(data.gamma) / 2 * sum(square(packed)) + data.m * sum(q);
  return log_likelihood + log_prior;
}

/// The data, then the parameters.
Tensors read(const Field& input) {
  const std::size_t d = input["d"].count(1), k = input["k"].count(1), n = input["n"].count(1);
  if (input["gamma"].number() <= 0) input["gamma"].refuse("must be above 0");
  Tensors arguments{input["x"].tensor({n, d}),  Tensor({}, {static_cast<double>(input["m"].count(0))}),
                    input["gamma"].tensor({}),  input["alpha"].tensor({k}),
                    input["mu"].tensor({k, d}), input["q"].tensor({k, d})};
  if (d > 1) arguments.push_back(input["l"].tensor({k, d * (d - 1) / 2}));
  return arguments;
}

Data data_in(const Vars& arguments) { return {.x = arguments[0], .m = arguments[1], .gamma = arguments[2]}; }
Vars parameters_in(const Vars& arguments) { return {arguments.begin() + 3, arguments.end()}; }

Vars objective(const Vars& arguments) {
  return {log_posterior(parameters_in(arguments), data_in(arguments))};
}

Vars gradients(const Vars& arguments) {
  const auto f = [&](const Vars& parameters) { return log_posterior(parameters, data_in(arguments)); };
  return value_and_grad(f, parameters_in(arguments)).gradients;
}

Json by_name(const Tensors& results) {
  const Json empty_rows(results[0].size(), Json::array());
  return {{"alpha", nested_lists(results[0])},
          {"mu", nested_lists(results[1])},
          {"q", nested_lists(results[2])},
          {"l", results.size() > 3 ? nested_lists(results[3]) : empty_rows}};
}

}  // namespace
}  // namespace gmm

Eval gmm_eval() {
  return {{"objective",
           [](const Field& input) {
             return Workload{gmm::read(input), gmm::objective};
           }},
          {"jacobian", [](const Field& input) {
             return Workload{gmm::read(input), gmm::gradients, gmm::by_name};
           }}};
}

}  // namespace tanml::apps::gradbench
