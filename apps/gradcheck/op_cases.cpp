#include "gradcheck/op_cases.hpp"

#include <utility>

#include "tanml/autodiff/ops.hpp"
#include "tanml/autodiff/random.hpp"

namespace tanml::apps {
namespace {

using namespace autodiff;
using Args = const std::vector<Var>&;
using Formula = Var (*)(Args);

enum class Domain { any, positive, tasks };

struct Row {
  const char* name;
  std::vector<Shape> shapes;
  Formula formula;
  Domain domain = Domain::any;
};

Var numbers(const Var& like, std::initializer_list<double> values) {
  return like.tape().constant(Tensor({values.size()}, values));
}

Var positive_definite(const Var& a) {
  const std::size_t n = a.shape()[0];
  Tensor identity = Tensor::full({n, n}, 0);
  for (std::size_t i = 0; i < n; ++i) identity.values<double>()[i * n + i] = 1;
  return matmul(a, transpose(a)) + a.tape().constant(identity);
}

Var rows_as_tasks(const Var& rows) { return unstack_tasks(rows, rows.tape().task_axis(rows.shape()[0])); }

Var pair_formula(Args task, Args reference) { return tanh(task[0] * reference[0]); }

std::vector<Row> rows() {
  const Shape m{2, 3};
  const Shape cube{2, 3, 2};
  // clang-format off
  return {
      {"negate", {m}, [](Args x) { return -x[0]; }},
      {"add", {m, m}, [](Args x) { return x[0] + x[1]; }},
      {"subtract", {m, {3}}, [](Args x) { return x[0] - x[1]; }},
      {"multiply", {{2, 1}, {1, 3}}, [](Args x) { return x[0] * x[1]; }},
      {"multiply and add", {m, {}, {3}}, [](Args x) { return x[0] * x[1] + x[2]; }},
      {"multiply and subtract", {m, m, m}, [](Args x) { return (x[0] * x[1] - x[2]) * (x[1] - x[0] * x[2]); }},
      {"compound assignment", {m, {3}}, [](Args x) { Var y = x[0]; y *= x[1]; y += 1; y /= x[0]; y -= x[1]; return y; }, Domain::positive},
      {"multiply, mask", {{2, 1, 3}, m}, [](Args x) { return sin(x[0] * x[1]); }},
      {"divide", {m, {2, 1}}, [](Args x) { return x[0] / x[1]; }, Domain::positive},
      {"pow", {m, m}, [](Args x) { return pow(x[0], x[1]); }, Domain::positive},
      {"pow, fixed exponent", {m}, [](Args x) { return pow(x[0], 3); }},
      {"maximum", {m, m}, [](Args x) { return square(maximum(x[0], x[1])); }},
      {"minimum", {m, m}, [](Args x) { return square(minimum(x[0], x[1])); }},
      {"clip", {m}, [](Args x) { return square(clip(x[0], -0.75, 0.75)); }},
      {"square", {m}, [](Args x) { return square(x[0]); }},
      {"sqrt", {m}, [](Args x) { return sqrt(x[0]); }, Domain::positive},
      {"exp", {m}, [](Args x) { return exp(x[0]); }},
      {"expm1", {m}, [](Args x) { return expm1(x[0]); }},
      {"log", {m}, [](Args x) { return log(x[0]); }, Domain::positive},
      {"log1p", {m}, [](Args x) { return log1p(x[0]); }, Domain::positive},
      {"sin", {m}, [](Args x) { return sin(x[0]); }},
      {"cos", {m}, [](Args x) { return cos(x[0]); }},
      {"erf", {m}, [](Args x) { return erf(x[0]); }},
      {"atan2", {m, {3}}, [](Args x) { return atan2(x[0], x[1]); }},
      {"lgamma", {m}, [](Args x) { return lgamma(x[0]); }, Domain::positive},
      {"digamma", {m}, [](Args x) { return digamma(x[0]) + digamma(0.5 * x[0] - 3.1); }, Domain::positive},
      {"abs", {m}, [](Args x) { return x[0] * abs(x[0]); }},
      {"floor", {m}, [](Args x) { return x[0] * floor(x[0]); }},
      {"relu", {m}, [](Args x) { return x[0] * relu(x[0]); }},
      {"tanh", {m}, [](Args x) { return tanh(x[0]); }},
      {"sigmoid", {m}, [](Args x) { return sigmoid(x[0]); }},
      {"tanh and sigmoid, tails", {m}, [](Args x) { return tanh(x[0] + 3) * sigmoid(x[0] + 5); }},
      {"softplus", {m}, [](Args x) { return softplus(x[0]); }},
      {"gelu", {m}, [](Args x) { return gelu(x[0]); }},
      {"compare", {m, m}, [](Args x) { return x[0] * (x[0] < x[1]) + x[1] * (x[0] >= 0) + equal(x[0], x[0]); }},
      {"select", {m, m, {3}}, [](Args x) { return select(x[0] > 0, sin(x[1]), x[1] * x[2]); }},
      {"stop_gradient", {m}, [](Args x) { return square(x[0]) * stop_gradient(floor(x[0])); }},
      {"random_uniform", {m, {}}, [](Args x) { return x[0] * random_uniform({2, 3}, 7, floor(x[1] + 2), 1); }},
      {"sum", {cube}, [](Args x) { return square(sum(x[0])); }},
      {"sum, each axis", {cube}, [](Args x) { return sum(x[0], 0, Keep::yes) * sum(x[0], 1, Keep::yes) * sum(x[0], 2, Keep::yes); }},
      {"sum of products", {m, m}, [](Args x) { return sum(x[0] * x[1], 1); }},
      {"mean", {m}, [](Args x) { return mean(x[0]) * mean(x[0], 0); }},
      {"max", {m}, [](Args x) { return max(x[0]) * square(max(x[0], 0)); }},
      {"min", {m}, [](Args x) { return min(x[0]) * square(min(x[0], 0, Keep::yes)) * min(x[0], 1, Keep::yes); }},
      {"argmax and argmin", {m}, [](Args x) { return sin(x[0] * argmax(x[0], 0) + argmin(x[0], 1, Keep::yes)); }},
      {"cumsum", {{2, 5}}, [](Args x) { return sin(cumsum(x[0], 1)) * cumsum(x[0], 0); }},
      {"norm", {m}, [](Args x) { return norm(x[0]); }},
      {"log_sum_exp", {m}, [](Args x) { return log_sum_exp(x[0], 0); }},
      {"log_softmax", {m}, [](Args x) { return log_softmax(x[0], 1); }},
      {"softmax", {m}, [](Args x) { return softmax(x[0], -1); }},
      {"matmul", {m, {3, 4}}, [](Args x) { return square(matmul(x[0], x[1])); }},
      {"matmul, vectors", {{2}, m, {3}}, [](Args x) { return matmul(matmul(x[0], x[1]), x[2]) * matmul(x[1], x[2]); }},
      {"matmul, layer", {m, {4, 3}, {4}}, [](Args x) { return square(relu(matmul(x[0], transpose(x[1])) + x[2])); }},
      {"matmul, selected", {m, {3, 2}}, [](Args x) { return select(matmul(x[0], x[1]) > 0, sin(matmul(x[0], x[1])), 0); }},
      {"matmul, batch by matrix", {cube, {2, 3}}, [](Args x) { return sin(matmul(x[1], matmul(x[0], x[1]))); }},
      {"matmul, few batches", {{2, 1, 1, 3}, cube}, [](Args x) { return sin(matmul(x[0], x[1])); }},
      {"matmul, many batches", {{3, 1, 1, 2}, {3, 2, 2}}, [](Args x) { return sin(matmul(x[0], x[1])); }},
      {"squared_distances", {m, {4, 3}}, [](Args x) { return exp(-0.2 * squared_distances(x[0], x[1])); }},
      {"squared_distances, to itself", {{3, 2}}, [](Args x) { return exp(-squared_distances(x[0], x[0])); }},
      {"cholesky", {{6, 2}}, [](Args x) { return cholesky(positive_definite(x[0])); }},
      {"solve_triangular", {{3, 3}, {3, 5}}, [](Args x) { return solve_triangular(x[0], x[1]); }, Domain::positive},
      {"solve_triangular, transposed", {{3, 3}, {3}}, [](Args x) { return solve_triangular(x[0], x[1], Transposed::yes); }, Domain::positive},
      {"cholesky and solves, selected", {{3, 2}, {3}}, [](Args x) { const Var lower = cholesky(positive_definite(x[0])); return select(numbers(x[0], {0, 1, 0}), sin(solve_triangular(lower, x[1]) * solve_triangular(lower, x[1], Transposed::yes)), 0); }},
      {"convolve", {{1, 3, 2, 2}, {2, 2, 2, 1}}, [](Args x) { return sin(convolve(x[0], x[1])); }},
      {"convolve, stride and padding", {{2, 3, 2, 1}, {3, 3, 1, 2}}, [](Args x) { return sin(convolve(x[0], x[1], {.stride = 2, .padding = 1})); }},
      {"max_pool", {{1, 3, 3, 2}}, [](Args x) { return sin(max_pool(x[0], {.size = 2, .stride = 1})); }},
      {"mean_pool", {{1, 2, 5, 2}}, [](Args x) { return sin(mean_pool(x[0])); }},
      {"reshape", {m}, [](Args x) { return square(reshape(transpose(x[0]), {2, 3})) * x[0]; }},
      {"broadcast", {{2, 1}}, [](Args x) { return sin(broadcast(x[0], {3, 2, 2})); }},
      {"transpose", {cube}, [](Args x) { return transpose(x[0], 0, 2) * square(x[0]); }},
      {"slice", {{3, 4}}, [](Args x) { return slice(x[0], 1, 0, 3) * square(slice(x[0], 1, 1, 4)); }},
      {"at", {m}, [](Args x) { return at(x[0], 0) * sin(at(x[0], 1)); }},
      {"concatenate", {m, {2, 1}}, [](Args x) { return sin(concatenate({x[0], x[1], square(x[0])}, 1)); }},
      {"stack", {{3}, {3}}, [](Args x) { return sin(stack({x[0], x[0] * x[1]})); }},
      {"gather", {{3, 2}}, [](Args x) { return sin(gather(x[0], numbers(x[0], {2, 0, 2, 7}))); }},
      {"gather, computed positions", {{3, 2}, {4}}, [](Args x) { return sin(gather(x[0], floor(x[1] + 1))); }},
      {"scatter", {{4, 2}, {4}}, [](Args x) { return sin(scatter(x[0], floor(x[1] + 1), 3)); }},
      {"per_task", {m}, [](Args x) { return sin(per_task(x[0], x[0].tape().task_axis(3))); }, Domain::tasks},
      {"sum_tasks", {{19, 2}}, [](Args x) { return square(sum_tasks(sin(rows_as_tasks(x[0])))); }, Domain::tasks},
      {"stack_tasks", {{19, 2}}, [](Args x) { return x[0] * stack_tasks(sin(rows_as_tasks(x[0]))); }, Domain::tasks},
      {"sum_tasks of products", {{3, 5, 1}}, [](Args x) { const Var own = rows_as_tasks(x[0]); return sum_tasks(matmul(own, transpose(sin(own)))); }, Domain::tasks},
      {"map_pairs", {{3, 2}, {4, 2}}, [](Args x) { return map_pairs(pair_formula, {rows_as_tasks(x[0])}, {x[1]}); }, Domain::tasks},
  };
  // clang-format on
}

}  // namespace

std::vector<OpCase> op_cases() {
  std::vector<OpCase> cases;
  for (const Row& row : rows()) {
    Random random(1, cases.size());
    OpCase example{.name = row.name, .function = row.formula, .crosses_tasks = row.domain == Domain::tasks};
    for (const Shape& shape : row.shapes) {
      example.arguments.push_back(
          random.uniform_tensor(shape, row.domain == Domain::positive ? 0.8 : -1.5, 1.5));
    }
    cases.push_back(std::move(example));
  }
  return cases;
}

OpCase for_tasks(const OpCase& example, std::size_t tasks, unsigned which) {
  OpCase lifted{.name = example.name, .arguments = example.arguments, .crosses_tasks = true};
  Random random(2);
  for (std::size_t index = 0; index < example.arguments.size(); ++index) {
    if ((which >> index & 1) == 0) continue;
    // Each task has the same numbers in another order, which keeps them in the function's domain.
    const Tensor& argument = example.arguments[index];
    std::vector<double> values;
    for (std::size_t task = 0; task < tasks; ++task) {
      const double scale = random.uniform(0.9, 1.1);
      for (const std::size_t position : random.permutation(argument.size()))
        values.push_back(scale * argument[position]);
    }
    Shape shape = argument.shape();
    shape.insert(shape.begin(), tasks);
    lifted.arguments[index] = Tensor(shape, std::move(values));
  }
  lifted.function = [function = example.function, tasks, which](std::vector<Var> arguments) {
    const TaskAxis axis = arguments.front().tape().task_axis(tasks);
    for (std::size_t index = 0; index < arguments.size(); ++index) {
      if ((which >> index & 1) != 0) arguments[index] = unstack_tasks(arguments[index], axis);
    }
    return function(arguments);
  };
  return lifted;
}

}  // namespace tanml::apps
