#include "learner/heads/process.hpp"

#include "learner/heads/input_maps.hpp"
#include "learner/parts.hpp"
#include "tanml/autodiff/derivatives.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::meta::detail {
namespace {

/// As a share of a row's variance. It keeps float32's Cholesky factor finite where inputs repeat.
constexpr double jitter = 1e-5;
constexpr double least_noise = 1e-7;
/// The inputs change the logarithm of a standard deviation by less than this.
constexpr double most_log_change = 3;

/// What the covariance needs of some rows. All of it is 0 for padding.
struct Embedded {
  const Activations* rows;
  Var basis;      ///< (n, k): of all terms.
  Var amplitude;  ///< (n, 1): of the kernels.
  Var variance;   ///< (n, 1): without the noise.
  Var noise;      ///< (n, 1)
};

/// The factor by which the inputs change a standard deviation.
Var input_factor(const std::string& name, const ParameterVars& parameters, const Activations& rows) {
  return exp(most_log_change * tanh(linear_map(name, parameters, rows) / most_log_change));
}

Var noise_variance(const ParameterVars& parameters, const Activations& rows) {
  return square(exp(parameters.at("head.noise")) * input_factor("noise", parameters, rows)) + least_noise;
}

Embedded embed(Terms terms, const ParameterVars& parameters, const Activations& rows, const Var& mask) {
  const std::size_t count = rows.x.shape()[0];
  std::vector<Var> bases;
  for (const CovarianceTermPtr& term : terms) {
    const std::optional<Var> own = term->basis(parameters, rows);
    if (own) check_shape("a covariance term's basis", bases.emplace_back(*own), {count, own->size() / count});
  }
  if (bases.empty()) bases.push_back(rows.x.tape().constant(Tensor::full({count, 1}, 0)));
  const Var basis = (bases.size() == 1 ? bases.front() : concatenate(bases, 1)) * mask;
  const Var amplitude = input_factor("amplitude", parameters, rows) * mask;
  Var kernels = 0;
  for (const CovarianceTermPtr& term : terms) kernels = term->variance(parameters, rows) + kernels;
  if (kernels.size() > 1) check_shape("a covariance term's variance", kernels, {count, 1});
  const Var variance = sum(square(basis), 1, autodiff::Keep::yes) + square(amplitude) * kernels;
  return {.rows = &rows,
          .basis = basis,
          .amplitude = amplitude,
          .variance = variance,
          .noise = (noise_variance(parameters, rows) + jitter * variance) * mask};
}

Var covariance_between(Terms terms, const ParameterVars& parameters, const Embedded& a, const Embedded& b) {
  Var kernels = 0;
  for (const CovarianceTermPtr& term : terms) {
    const Var own = term->kernel(parameters, *a.rows, *b.rows);
    if (own.size() > 1)
      check_shape("a covariance term's kernel", own, {a.basis.shape()[0], b.basis.shape()[0]});
    kernels = own + kernels;
  }
  return matmul(a.basis, transpose(b.basis)) + a.amplitude * transpose(b.amplitude) * kernels;
}

/// L⁻¹ B, and then the diagonal of L as one more column, where L Lᵀ is the covariance.
Var whiten(const Var& covariance, const Var& columns) {
  using autodiff::Transposed;
  const std::size_t rows = columns.shape()[0];
  const std::size_t count = columns.shape()[1];
  const auto forward = [rows](const std::vector<Var>& in) {
    const Var diagonal = sum(in[2] * in[2].tape().constant(identity_matrix(rows)), 1, autodiff::Keep::yes);
    return autodiff::concatenate({solve_triangular(in[2], in[1]), diagonal}, 1);
  };
  // The factor's own rule starts from Lᵀ times its cotangent. Here that product is known without L, which
  // saves a third of the work. The covariance is symmetric, so its cotangent need not be made so.
  const auto backward = [rows, count](const std::vector<Var>& in, const Var& result, const Var& g) {
    const Var& factor = in[2];
    Tensor lower = Tensor::full({rows, rows}, 0);
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j <= i; ++j) lower.set({i, j}, i == j ? -0.5 : -1);
    }
    const Var of_solution = slice(g, 1, 0, count);
    const Var of_diagonal = 0.5 * slice(g, 1, count, count + 1) * slice(result, 1, count, count + 1);
    const Var middle = matmul(of_solution, transpose(slice(result, 1, 0, count))) * g.tape().constant(lower) +
                       of_diagonal * g.tape().constant(identity_matrix(rows));
    const Var half = solve_triangular(factor, middle, Transposed::yes);
    return std::vector<Var>{solve_triangular(factor, transpose(half), Transposed::yes),
                            solve_triangular(factor, of_solution, Transposed::yes), 0};
  };
  return autodiff::custom_vjp(forward, backward)({covariance, columns, cholesky(covariance)});
}

}  // namespace

ParameterSpecs process_specs(Terms terms, const HeadSizes& sizes, Random& random) {
  ParameterSpecs specs{{"head.noise", scalar_spec(-1)}};
  add_linear_map("noise", 1, 0.01, sizes, random, specs);
  if (!terms.empty()) add_linear_map("amplitude", 1, 0.01, sizes, random, specs);
  for (const CovarianceTermPtr& term : terms) add_specs(term->parameter_specs(sizes, random), specs);
  return specs;
}

TaskPrior::Conditioned condition_process(Terms terms, const ParameterVars& parameters,
                                         const LikelihoodInput& input, const Var& residuals) {
  const autodiff::Tape tape = input.mask.tape();
  const std::size_t rows = input.mask.size();
  const std::size_t queries = input.query.x.shape()[0];
  check_shape("the matrix of residuals", residuals, {rows, residuals.size() / rows});
  const Var mask = reshape(input.mask, {rows, 1});
  if (terms.empty()) {
    const Var deviation = sqrt(noise_variance(parameters, input.support));
    return {.whitened = residuals * (mask / deviation),
            .cross = tape.constant(Tensor::full({rows, queries}, 0)),
            .variance = noise_variance(parameters, input.query),
            .log_determinant = sum(mask * log(deviation))};
  }
  const Embedded support = embed(terms, parameters, input.support, mask);
  const Embedded query = embed(terms, parameters, input.query, 1);
  // Padding gets a row and a column of the identity, and so has no effect on the rest.
  const Var diagonal = tape.constant(identity_matrix(rows));
  // One solve for both has a cheaper derivative than two.
  const Var solved = whiten(
      covariance_between(terms, parameters, support, support) + diagonal * (support.noise + (1 - mask)),
      autodiff::concatenate({covariance_between(terms, parameters, support, query), residuals * mask}, 1));
  const std::size_t end = solved.shape()[1] - 1;
  const Var cross = slice(solved, 1, 0, queries);
  const Var explained = reshape(sum(square(cross), 0), {queries, 1});
  return {.whitened = slice(solved, 1, queries, end),
          .cross = cross,
          .variance = maximum(query.variance - explained, 0) + query.noise,
          .log_determinant = sum(log(slice(solved, 1, end, end + 1)))};
}

}  // namespace tanml::meta::detail
