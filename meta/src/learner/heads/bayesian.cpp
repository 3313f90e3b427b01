// The Bayesian head: prototypes and a Gaussian process make a prior, and a likelihood makes a forecast of it.
// docs/recipe.md has the formulas.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "learner/heads/head.hpp"
#include "learner/heads/process.hpp"
#include "learner/heads/prototypes.hpp"
#include "learner/parts.hpp"

namespace tanml::meta::detail {
namespace {

class Prior final : public TaskPrior {
 public:
  Prior(const BayesianHead& options, const ParameterVars& parameters, const LikelihoodInput& input)
      : options_(options),
        parameters_(parameters),
        input_(input),
        prototypes_(parameters, options.prototypes) {}

  Var shifts(const Activations& rows) const override { return prototypes_.shifts(rows); }
  Mixture weigh(const Var& losses) const override { return prototypes_.weigh(losses); }
  bool has_process() const override { return !options_.terms.empty(); }
  Conditioned condition(const Var& residuals) const override {
    if (!has_process() && !options_.likelihood->has_intervals())
      throw Error("without a covariance term, only a likelihood that has intervals may call condition()");
    return condition_process(options_.terms, parameters_, input_, residuals);
  }

 private:
  const BayesianHead& options_;
  const ParameterVars& parameters_;
  const LikelihoodInput& input_;
  Prototypes prototypes_;
};

class Bayesian final : public Head {
 public:
  explicit Bayesian(BayesianHead options) : options_(std::move(options)) {}

  ParameterSpecs parameter_specs(const HeadSizes& sizes, Random& random) const override {
    if (options_.time_input && *options_.time_input >= sizes.inputs) {
      throw Error(fmt::format("time_input is {}, but the inputs are 0 to {}", *options_.time_input,
                              sizes.inputs - 1));
    }
    const bool process = !options_.terms.empty();
    ParameterSpecs specs = Prototypes::parameter_specs(options_.prototypes, sizes, random);
    add_specs(options_.likelihood->parameter_specs(sizes, process), specs);
    if (process || has_intervals()) add_specs(process_specs(options_.terms, sizes, random), specs);
    return specs;
  }

  Var adaptation_targets(const ParameterVars& parameters, const Var& y) const override {
    return options_.likelihood->adaptation_targets(parameters, y);
  }

  bool has_intervals() const override { return options_.likelihood->has_intervals(); }

  Forecast forecast(const ParameterVars& parameters, const HeadInput& input) const override {
    const LikelihoodInput seen{.support = input.activations(input.support.x),
                               .y = input.support.y,
                               .mask = input.support.mask(),
                               .query = input.activations(input.x)};
    return options_.likelihood->forecast(parameters, seen, Prior(options_, parameters, seen));
  }

 private:
  BayesianHead options_;  // With its likelihood and all of its terms.
};

}  // namespace

HeadPtr make_bayesian_head(const BayesianHead& options) {
  check_option("prototypes", options.prototypes,
               options.prototypes > 0 && options.prototypes <= Prototypes::most,
               fmt::format("from 1 to {}", Prototypes::most));
  if (std::count(options.terms.begin(), options.terms.end(), nullptr) > 0)
    throw Error("a covariance term is a null pointer");
  BayesianHead whole = options;
  if (!whole.likelihood)
    whole.likelihood = make_likelihood(options.classes ? "categorical" : "student", options);
  // By name, so that parameters which a program has kept still fit when the table grows.
  if (options.process) {
    whole.terms.insert(whole.terms.begin(), {make_term("effects", options), make_term("bends", options),
                                             make_term("drift", options)});
  }
  return std::make_shared<Bayesian>(std::move(whole));
}

}  // namespace tanml::meta::detail
