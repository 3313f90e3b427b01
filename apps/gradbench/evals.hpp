// The evals of GradBench (github.com/gradbench/gradbench), each of which is a few named functions.
#pragma once

#include <functional>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "gradbench/field.hpp"
#include "tanml/autodiff/derivatives.hpp"
#include "tanml/autodiff/loops.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::apps::gradbench {

using autodiff::Function;
using autodiff::Shape;
using autodiff::Tensor;
using autodiff::Var;
using Vars = std::vector<Var>;
using Tensors = std::vector<Tensor>;

/// One function at one input. Only the call of `function` is timed, so all arithmetic belongs there.
struct Workload {
  Tensors arguments;
  autodiff::TupleFunction function;
  std::function<Json(const Tensors& results)> output = [](const Tensors& results) {
    return nested_lists(results.front());
  };
};

using Eval = std::map<std::string, std::function<Workload(const Field& input)>>;

/// f at x.
inline Workload value_of(const Function& f, const Tensor& x) {
  return {{x}, [f](const Vars& arguments) { return Vars{f(arguments[0])}; }};
}

/// The gradient of f at x.
inline Workload gradient_of(const Function& f, const Tensor& x) {
  return value_of([f](const Var& point) { return grad(f, point); }, x);
}

/// A constant vector on the tape of `neighbour`.
inline Var constant_vector(const Var& neighbour, const std::vector<double>& values) {
  return neighbour.tape().constant(Tensor({values.size()}, values));
}

/// The vector 0, 1, …, length − 1 on the tape of `neighbour`.
inline Var counting(const Var& neighbour, std::size_t length) {
  std::vector<double> values(length);
  std::iota(values.begin(), values.end(), 0.0);
  return constant_vector(neighbour, values);
}

/// Row `position` of the identity matrix that has the vector x's length.
inline Var unit_vector(const Var& x, std::size_t position) {
  std::vector<double> values(x.size());
  values.at(position) = 1;
  return constant_vector(x, values);
}

Eval ba_eval();
Eval det_eval();
Eval gmm_eval();
Eval hello_eval();
Eval ht_eval();
Eval kmeans_eval();
Eval llsq_eval();
Eval lse_eval();
Eval lstm_eval();
Eval ode_eval();
Eval particle_eval();
Eval saddle_eval();

}  // namespace tanml::apps::gradbench
