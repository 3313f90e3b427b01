// What a learner's parts share.
#pragma once

#include <fmt/format.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tanml/meta/algorithm.hpp"

/// The address of a row of a table, which the part's own file defines as `extern const Type name{...}`.
/// Unlike a row that registers itself, it cannot be dropped when the static library is linked.
#define TANML_ROW(Type, name)                                        \
  [] {                                                               \
    extern const Type name; /* NOLINT(bugprone-macro-parentheses) */ \
    return &(name);                                                  \
  }()

namespace tanml::meta::detail {

/// An algorithm that declares its parameters in full.
class AlgorithmWithSpecs : public Algorithm {
 public:
  Parameters initial_parameters(const Setup& setup, Random& random) const final;
  ParameterSpecs parameter_specs(const Setup& setup, Random& random) const override = 0;
};

/// One number, learned at the base rate.
inline ParameterSpec scalar_spec(double start) { return {.start = Tensor::full({}, start)}; }
/// Throws if a name is taken.
void add_specs(ParameterSpecs added, ParameterSpecs& specs);

/// For a model file that names a part which is in none of the tables.
Error unknown_part(std::string_view kind, std::string_view name);

inline bool has_head(const Learner& learner) { return !std::holds_alternative<std::monostate>(learner.head); }

/// For example "psi.2".
std::string numbered(std::string_view group, std::size_t index);
std::string_view group_of(std::string_view name);

/// The parameters "GROUP.0", "GROUP.1" and so on, for as long as there is one.
std::vector<Var> numbered_parameters(const ParameterVars& parameters, std::string_view group);

/// The vectors that an algorithm treats apart: the layers, or all of them joined into one.
std::vector<Var> to_blocks(const Layers& layers, bool per_layer);
std::vector<Tensor> to_blocks(const std::vector<Tensor>& layers, bool per_layer);
/// Cuts blocks back into layers of the sizes of `like`.
Layers to_layers(const std::vector<Var>& blocks, const Layers& like);

/// So many positions below a bound, from 0 in equal steps that are rounded down.
std::vector<std::size_t> evenly_spaced(std::size_t count, std::size_t below);

/// The positions as a vector on a tape.
Var as_constant(const autodiff::Tape& tape, const std::vector<std::size_t>& positions);

double squared_distance(std::span<const double> a, std::span<const double> b);

Tensor identity_matrix(std::size_t size);

/// Declares a regression's ψ, which has a row for each landmark, and the parameters of its kernel.
void add_regression(std::size_t block, Tensor psi, const kernels::Kernel& kernel, ParameterSpecs& specs);

/// The current values of that kernel's parameters.
inline std::vector<Var> kernel_parameters(const Episode& episode, std::size_t block) {
  return numbered_parameters(episode.parameters(), numbered("kernel", block));
}

/// A predictor's checks: that θ has layers of these sizes, and that those it is to freeze exist.
void check_layers(const Layers& theta, std::span<const std::size_t> sizes);
void check_frozen_layers(std::span<const std::size_t> frozen, std::size_t last);

/// Meta-SGD's starting step sizes.
Tensor initial_step_sizes(std::size_t count, Random& random);

/// `what` is for the message.
void check_shape(std::string_view what, const Var& actual, const autodiff::Shape& expected);

/// Throws unless the value is `allowed`. The rule completes "must be".
template <class T>
void check_option(std::string_view option, const T& value, bool allowed, std::string_view rule) {
  if (!allowed) throw Error(fmt::format("{} is {}, but must be {}", option, value, rule));
}

/// Throws unless the option is finite and not negative.
void check_not_negative(std::string_view option, double value);

}  // namespace tanml::meta::detail
