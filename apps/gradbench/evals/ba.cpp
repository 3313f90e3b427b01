// Bundle adjustment: the errors of p observations of m points by n cameras, and their sparse Jacobian.
#include <algorithm>

#include "gradbench/evals.hpp"
#include "gradbench/rotation.hpp"

namespace tanml::apps::gradbench {
namespace ba {
namespace {

constexpr std::size_t camera_size = 11;
constexpr std::size_t point_size = 3;
/// A reprojection error depends on a camera, a point and a weight.
constexpr std::size_t row_size = camera_size + point_size + 1;

/// The places among the arguments. The last four have a row for each observation.
enum Argument { cameras, points, weights, features, camera_seeing, point_seen };

/// A camera is a rotation, a centre, a focal length, a principal point and two terms of radial distortion.
Var project(const Var& camera, const Var& point) {
  const Var relative = rotate(slice(camera, 0, 0, 3), point - slice(camera, 0, 3, 6));
  const Var flat = slice(relative, 0, 0, 2) / at(relative, 2);
  const Var r2 = sum(square(flat));
  const Var distortion = 1 + r2 * (at(camera, 9) + r2 * at(camera, 10));
  return flat * (distortion * at(camera, 6)) + slice(camera, 0, 7, 9);
}

/// Each observation is a task.
struct Observation {
  Var camera;
  Var point;
  Var weight;
  Var feature;
};

Observation observation_in(const Vars& arguments) {
  const autodiff::TaskAxis tasks = arguments[weights].tape().task_axis(arguments[weights].size());
  return {.camera = unstack_tasks(gather(arguments[cameras], arguments[camera_seeing]), tasks),
          .point = unstack_tasks(gather(arguments[points], arguments[point_seen]), tasks),
          .weight = unstack_tasks(arguments[weights], tasks),
          .feature = unstack_tasks(arguments[features], tasks)};
}

Var reprojection_error(const Observation& seen) {
  return seen.weight * (project(seen.camera, seen.point) - seen.feature);
}

Var weight_error(const Var& weight) { return 1 - square(weight); }

Vars errors(const Vars& arguments) {
  const Observation seen = observation_in(arguments);
  return {reprojection_error(seen), weight_error(seen.weight)};
}

/// The entries of the Jacobian: two rows for each reprojection error, then one for each weight's error.
Var entries(const Observation& seen) {
  const auto error = [&](const Vars& at) { return reprojection_error({at[0], at[1], at[2], seen.feature}); };
  const autodiff::ValueAndPullback reverse = autodiff::vjp(error, {seen.camera, seen.point, seen.weight});
  Vars parts;
  for (std::size_t row = 0; row < 2; ++row) {
    const Var cotangent = per_task(unit_vector(reverse.value, row), seen.weight.tasks());
    for (const Var& part : reverse.pullback(cotangent)) parts.push_back(flatten(part));
  }
  return autodiff::concatenate(
      {flatten(stack_tasks(concatenate(parts, 0))), stack_tasks(grad(weight_error, seen.weight))}, 0);
}

/// The column of each entry. The cameras' parameters come first, then the points', then the weights.
Var columns(const Vars& arguments) {
  const Var& w = arguments[weights];
  const auto runs = [&](const Var& owners, std::size_t length) {
    return reshape(owners, {w.size(), 1}) * static_cast<double>(length) +
           reshape(counting(w, length), {1, length});
  };
  const auto first_point = static_cast<double>(arguments[cameras].size());
  const Var of_camera = runs(arguments[camera_seeing], camera_size);
  const Var of_point = first_point + runs(arguments[point_seen], point_size);
  const Var of_weight =
      first_point + static_cast<double>(arguments[points].size()) + runs(counting(w, w.size()), 1);
  const Var both_rows =
      autodiff::concatenate({of_camera, of_point, of_weight, of_camera, of_point, of_weight}, 1);
  return autodiff::concatenate({flatten(both_rows), flatten(of_weight)}, 0);
}

/// Where each row's entries start, and where the last row's end.
Var row_starts(const Var& w) {
  const std::size_t p = w.size();
  return autodiff::concatenate(
      {double{row_size} * counting(w, 2 * p), static_cast<double>(2 * p * row_size) + counting(w, p + 1)}, 0);
}

/// As compressed sparse rows.
Vars sparse_jacobian(const Vars& arguments) {
  return {row_starts(arguments[weights]), columns(arguments), entries(observation_in(arguments))};
}

Tensor repeated(const Tensor& row, std::size_t times) {
  Shape shape = row.shape();
  shape.insert(shape.begin(), times);
  Tensor rows = Tensor::full(shape, 0);
  auto next = rows.values<double>().begin();
  for (std::size_t i = 0; i < times; ++i) next = std::ranges::copy(row.values<double>(), next).out;
  return rows;
}

/// 0, 1, …, period − 1, 0, 1, …
Tensor cycle(std::size_t period, std::size_t length) {
  std::vector<double> values(length);
  for (std::size_t i = 0; i < length; ++i) values[i] = static_cast<double>(i % period);
  return {{length}, std::move(values)};
}

/// The message has one of each thing, which stands for many. The function is given them all.
Tensors read(const Field& input) {
  const std::size_t n = input["n"].count(1), m = input["m"].count(1), p = input["p"].count(1);
  return {repeated(input["cam"].tensor({camera_size}), n),
          repeated(input["x"].tensor({point_size}), m),
          repeated(input["w"].tensor({}), p),
          repeated(input["feat"].tensor({2}), p),
          cycle(n, p),
          cycle(m, p)};
}

Json abridged_errors(const Tensors& results) {
  const std::size_t p = results[1].size();
  return {{"reproj_error",
           {{"elements", nested_lists(Tensor({2}, {results[0][0], results[0][1]}))}, {"repeated", p}}},
          {"w_err", {{"element", nested_lists(Tensor({}, {results[1][0]}))}, {"repeated", p}}}};
}

/// As many as the first observation has entries, and the last.
Tensor ends_of(const Tensor& list) {
  const auto all = list.values<double>();
  const auto first = all.first(std::min(2 * row_size, all.size() - 1));
  std::vector<double> kept(first.begin(), first.end());
  kept.push_back(all.back());
  return {{kept.size()}, kept};
}

Json abridged_jacobian(const Tensors& results) {
  const auto whole = [](const Tensor& list) { return nested_lists(list).get<std::vector<std::size_t>>(); };
  return {{"rows", whole(ends_of(results[0]))},
          {"cols", whole(ends_of(results[1]))},
          {"vals", nested_lists(ends_of(results[2]))}};
}

Workload objective(const Field& input) { return {read(input), errors, abridged_errors}; }
Workload jacobian(const Field& input) { return {read(input), sparse_jacobian, abridged_jacobian}; }

}  // namespace
}  // namespace ba

Eval ba_eval() { return {{"objective", ba::objective}, {"jacobian", ba::jacobian}}; }

}  // namespace tanml::apps::gradbench
