// The heads that the library has, and the tables of the Bayesian head's parts.
#pragma once

#include <string>
#include <vector>

#include "data/task_data.hpp"
#include "tanml/meta/head.hpp"

namespace tanml::meta::detail {

/// Null if the learner has none.
HeadPtr head_of(const Learner& learner);
bool has_intervals(const Learner& learner);

/// Throws for an impossible option.
HeadPtr make_bayesian_head(const BayesianHead& options);
HeadPtr make_ridge_head();

/// A likelihood that declares this parameter, the logarithm of a factor on the width of its intervals, has
/// it calibrated after training.
inline constexpr const char* interval_width_name = "head.reach";

template <class Part>
struct HeadRow {
  /// As model files have it.
  const char* name;
  std::shared_ptr<const Part> (*make)(const BayesianHead& options);
  /// Whether a model that is trained on these data may have it.
  bool (*suits)(const TaskData& data) = [](const TaskData& /*data*/) { return true; };
};

using LikelihoodRow = HeadRow<Likelihood>;
using TermRow = HeadRow<CovarianceTerm>;

/// A new model takes the first likelihood and all of the terms that suit it. An old one keeps those it names.
std::vector<const LikelihoodRow*> likelihood_table();
std::vector<const TermRow*> term_table();

/// These throw for a name that the table lacks.
LikelihoodPtr make_likelihood(const std::string& name, const BayesianHead& options);
CovarianceTermPtr make_term(const std::string& name, const BayesianHead& options);

}  // namespace tanml::meta::detail
