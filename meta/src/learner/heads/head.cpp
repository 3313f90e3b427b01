#include "learner/heads/head.hpp"

#include "learner/parts.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::meta {

Var CovarianceTerm::variance(const ParameterVars& parameters, const Activations& rows) const {
  Var all = kernel(parameters, rows, rows);
  if (all.size() == 1) return all;
  const std::size_t count = rows.x.shape()[0];
  detail::check_shape("a covariance term's kernel", all, {count, count});
  return sum(all * rows.x.tape().constant(detail::identity_matrix(count)), 1, autodiff::Keep::yes);
}

namespace detail {

std::vector<const LikelihoodRow*> likelihood_table() {
  return {
      TANML_ROW(LikelihoodRow, categorical_row),
      TANML_ROW(LikelihoodRow, student_row),
  };
}

std::vector<const TermRow*> term_table() {
  return {
      TANML_ROW(TermRow, effects_row),
      TANML_ROW(TermRow, bends_row),
      TANML_ROW(TermRow, drift_row),
  };
}

LikelihoodPtr make_likelihood(const std::string& name, const BayesianHead& options) {
  for (const LikelihoodRow* row : likelihood_table()) {
    if (row->name == name) return row->make(options);
  }
  throw unknown_part("likelihood", name);
}

CovarianceTermPtr make_term(const std::string& name, const BayesianHead& options) {
  for (const TermRow* row : term_table()) {
    if (row->name == name) return row->make(options);
  }
  throw unknown_part("covariance term", name);
}

HeadPtr head_of(const Learner& learner) {
  if (const auto* options = std::get_if<BayesianHead>(&learner.head)) return make_bayesian_head(*options);
  if (std::holds_alternative<RidgeHead>(learner.head)) return make_ridge_head();
  const auto* own = std::get_if<HeadPtr>(&learner.head);
  if (own != nullptr && !*own) throw Error("the learner's head is a null pointer");
  return own != nullptr ? *own : nullptr;
}

bool has_intervals(const Learner& learner) { return has_head(learner) && head_of(learner)->has_intervals(); }

}  // namespace detail
}  // namespace tanml::meta
