// AVX-512 runs generated code, and AVX2 the compiled kernels, so each is an oracle for the other's bits.
#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <limits>

#include "tanml/autodiff/derivatives.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tanml/autodiff/plan.hpp"
#include "tanml/autodiff/random.hpp"

using namespace tanml;
using namespace tanml::autodiff;

namespace {

bool has_avx512() {
  if (cpu_instruction_sets().front() == "AVX-512") return true;
  std::puts("SKIPPED: this processor has no AVX-512");
  return false;
}

void check_same_bits(const std::vector<Var>& values) {
  std::vector<Assignment> results;
  results.reserve(values.size());
  for (const Var& value : values) results.push_back({std::to_string(results.size()), value});
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    Store generated(cpu_device({.instruction_set = "AVX-512", .poison_memory = true}), precision);
    Store compiled(cpu_device({.instruction_set = "AVX2"}), precision);
    generated.compile(results).run();
    compiled.compile(results).run();
    for (const Assignment& result : results) {
      const Tensor found = generated.get(result.name).to(Precision::float64);
      const Tensor expected = compiled.get(result.name).to(Precision::float64);
      const auto same = [](double a, double b) {
        return std::bit_cast<std::uint64_t>(a) == std::bit_cast<std::uint64_t>(b) ||
               (std::isnan(a) && std::isnan(b));
      };
      INFO("result ", result.name, " of shape ", to_string(found.shape()));
      CHECK(std::ranges::equal(found.values<double>(), expected.values<double>(), same));
    }
  }
}

}  // namespace

TEST_CASE("generated maps give the kernels' bits for zeros, infinities and NaN") {
  if (!has_avx512()) return;
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const std::vector<double> numbers{0, -0.0, 1, -1, 0.3, -7, infinity, -infinity, std::nan("")};
  const Tape tape;
  const Var column = tape.constant(Tensor({numbers.size(), 1}, numbers));
  const Var b = transpose(column);
  std::vector<Var> values;
  for (const Var& a : {column, unstack_tasks(column, tape.task_axis(numbers.size()))}) {
    const auto slope = [&](const Var& x) {
      return value_and_grad(
                 [&](const std::vector<Var>& y) {
                   const Var total = sum(select(b, relu(y[0]) * b, y[0] * y[0]));
                   return total.tasks().shared() ? total : sum_tasks(total);
                 },
                 {x})
          .gradients[0];
    };
    const Var rows = broadcast(a, a.tasks().shared() ? Shape{numbers.size(), numbers.size()} : b.shape());
    values.insert(values.end(), {-rows, abs(rows), sqrt(rows), relu(rows), rows + b, rows - b, rows * b,
                                 rows / b, maximum(rows, b), minimum(rows, b), rows < b, rows <= b,
                                 equal(rows, b), select(rows, b, 2), (rows + 1) * b + rows,
                                 (rows + 2) * b - rows, rows - (rows + 3) * b, slope(rows)});
  }
  check_same_bits(values);
}

TEST_CASE("generated products and sums give the kernels' bits, however full the last tile or line is") {
  if (!has_avx512()) return;
  Random random(1);
  for (const std::size_t count : {2, 4, 5, 8, 9, 16, 20, 24, 25, 72}) {
    const Tape tape;
    const auto shared = [&](const Shape& shape) { return tape.constant(random.normal_tensor(shape)); };
    const Var x = unstack_tasks(shared({count, 19, 7}), tape.task_axis(count));
    const Var hidden = relu(matmul(x, shared({7, 9})) + shared({9}));
    const Var wide = relu(matmul(shared({13, 70}), shared({70, count + 1})) + shared({count + 1}));
    check_same_bits({hidden, matmul(transpose(hidden), x), sum(hidden, 0), sum(x * x, 1), wide, sum(wide, 0),
                     transpose(wide) + 1, stack_tasks(sum(hidden, 1))});
  }
}
