// Every operation, against the interpreter.
#include <algorithm>
#include <cmath>
#include <limits>

#include "devices.hpp"
#include "support/agreement.hpp"
#include "tanml/autodiff/check.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tanml/autodiff/plan.hpp"
#include "tanml/autodiff/random.hpp"

using namespace tanml;
using namespace tanml::autodiff;
using test::OpenDevice;

namespace {

/// Each specialised plan costs a start of the compiler, so several cases share one.
void check_in_groups(std::span<const apps::OpCase> cases, const std::vector<Device>& devices,
                     Precision precision) {
  constexpr std::size_t group = 12;
  for (std::size_t first = 0; first < cases.size(); first += group)
    test::check_agreement(cases.subspan(first, std::min(group, cases.size() - first)), devices, precision,
                          test::Bits::same);
}

void check_table_in_float32(const OpenDevice& open) {
  check_in_groups(test::op_cases_in_all_forms(), open.both({}), Precision::float32);
}

void check_table_in_float64(const OpenDevice& open) {
  check_in_groups(test::op_cases_in_all_forms(), open.both(test::everything_large()), Precision::float64);
}

void check_table_in_small_teams(const OpenDevice& open) {
  check_in_groups(test::op_cases_in_all_forms(), {open(test::small_teams())}, Precision::float64);
}

/// A layer with each factor transposed or not, and shared or per-task.
std::vector<apps::OpCase> layer_cases() {
  Random random(1);
  std::vector<apps::OpCase> cases;
  for (const unsigned transposed : {0, 1, 2, 3}) {
    const auto factor = [=](const Var& x, unsigned bit) {
      return (transposed & bit) != 0 ? transpose(x) : x;
    };
    const apps::OpCase layer{
        .function =
            [=](const std::vector<Var>& x) {
              // A slice has a leading dimension that is longer than its rows.
              return relu(
                  matmul(slice(slice(factor(x[0], 1), 0, 1, 3), 1, 0, 3), slice(factor(x[1], 2), 0, 1, 4)) +
                  x[2]);
            },
        .arguments = {random.normal_tensor({5, 5}), random.normal_tensor({4, 4}), random.normal_tensor({4})}};
    for (const unsigned per_task : {0, 1, 2, 3}) {
      cases.push_back(per_task == 0 ? layer : apps::for_tasks(layer, 3, per_task));
      cases.back().name = "layer " + std::to_string(cases.size());
    }
  }
  return cases;
}

void check_layers(const OpenDevice& open) {
  const Device device = open({.cublas_terms = 0, .folded_terms = 0, .batched_terms = 0});
  for (const Precision precision : {Precision::float32, Precision::float64})
    check_in_groups(layer_cases(), {device}, precision);
}

void check_random_graphs(const OpenDevice& open) {
  for (const test::Tuning& tuning : {test::Tuning(), test::everything_large(), test::small_teams()}) {
    const std::vector<Device> devices = open.both(tuning);
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
      const apps::OpCase graph =
          test::random_graph(seed + 100 * tuning.block_work + tuning.largest_team, false);
      check_in_groups({&graph, 1}, seed < 2 ? devices : std::vector{devices[0]}, Precision::float64);
    }
  }
}

/// Work on a matrix with a row for each task, whose result the tasks take back.
void check_stacked_rows(const OpenDevice& open) {
  const std::vector<std::function<Var(const Var&, const Var&)>> works{
      [](const Var& rows, const Var& other) { return matmul(exp(-squared_distances(rows, rows)), other); },
      [](const Var& rows, const Var& other) { return matmul(matmul(rows, transpose(other)), rows); },
      [](const Var& rows, const Var& other) {
        return matmul(rows, matmul(transpose(rows), other * rows)) / (1 + sum(rows * rows, 1, Keep::yes));
      },
      [](const Var& rows, const Var& other) {
        return concatenate({slice(rows, 1, 1, 3) * slice(other, 1, 0, 2), rows - mean(rows, 0)}, 1);
      },
      [](const Var& rows, const Var& other) {
        return sin(matmul(rows, transpose(rows))) * transpose(matmul(other, transpose(rows)));
      }};
  Random random(1);
  std::vector<apps::OpCase> cases;
  for (const std::size_t width : {3, 6}) {
    for (const auto& work : works) {
      const auto function = [work](const std::vector<Var>& x) {
        const TaskAxis tasks = x[0].tape().task_axis(x[0].shape()[0]);
        return cos(unstack_tasks(work(stack_tasks(sin(unstack_tasks(x[0], tasks))), x[1]), tasks));
      };
      cases.push_back({"rows " + std::to_string(cases.size()),
                       function,
                       {random.normal_tensor({6, width}, 0.5), random.normal_tensor({6, width}, 0.5)}});
    }
  }
  check_in_groups(cases, open.both({}), Precision::float64);
  for (const test::Tuning& tuning : {test::small_teams(), test::Tuning{.block_work = 1}})
    check_in_groups(cases, {open(tuning)}, Precision::float64);
}

/// Shapes at which a thread has several items, and a warp shares a sum.
std::vector<apps::OpCase> long_cases() {
  using Arguments = const std::vector<Var>&;
  Random random(1);
  const auto numbers = [&](const Shape& shape) { return random.normal_tensor(shape, 0.1); };
  Tensor identity = Tensor::full({40, 40}, 0);
  for (std::size_t i = 0; i < 40; ++i) identity.values<double>()[i * 41] = 1;
  const auto solve = [identity](Arguments x) {
    const Var lower = cholesky(matmul(x[0], transpose(x[0])) + x[0].tape().constant(identity));
    return solve_triangular(lower, x[0], Transposed::yes);
  };
  const auto look_up = [](Arguments x) { return sin(gather(x[0], floor(100 * x[1] + 20))); };
  return {
      {"sums", [](Arguments x) { return sum(x[0] * sin(x[0])) * max(x[0], 1); }, {numbers({2, 2500})}},
      {"layer",
       [](Arguments x) { return relu(matmul(x[0], x[1]) + x[2]); },
       {numbers({3, 700}), numbers({700, 7}), numbers({7})}},
      {"distances", [](Arguments x) { return exp(-squared_distances(x[0], x[0])); }, {numbers({13, 70})}},
      {"powers",
       [](Arguments x) { return pow(0.9, 30 * x[0]) + pow(2 + x[0], 2.5) + atan2(0.3, x[0]); },
       {numbers({2000})}},
      {"solves", solve, {numbers({40, 30})}},
      {"gather and scatter", look_up, {numbers({50, 30}), numbers({150})}},
  };
}

void check_long_cases(const OpenDevice& open) {
  std::vector<apps::OpCase> cases = long_cases();
  for (const Precision precision : {Precision::float32, Precision::float64})
    check_in_groups(cases, open.both({}), precision);
  for (apps::OpCase& example : cases) example = apps::for_tasks(example, 2, 1);
  check_in_groups(cases, open.both({}), Precision::float64);
}

void check_special_values_on(const Device& gpu) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const Tensor values({7, 1}, {std::nan(""), infinity, -infinity, 0, 1, -2, 1e8});
  const Var a = Tape().input("a", values.shape());
  const Var b = transpose(a);
  const Var selected = grad([&](const Var& x) { return sum(select(x > 0, sqrt(x), x)); }, a);
  const std::vector<Var> results{relu(a),
                                 softplus(a),
                                 sigmoid(a),
                                 maximum(a, b),
                                 minimum(a, b),
                                 select(a, b, 3),
                                 a < b,
                                 equal(a, b),
                                 max(a + b, 1),
                                 selected,
                                 a + infinity,
                                 minimum(a, -infinity),
                                 a + std::nan(""),
                                 gather(a, flatten(a)),
                                 scatter(a, flatten(a), 2),
                                 random_uniform({1}, ~0ULL, at(flatten(a), 0), at(flatten(a), 6))};
  std::vector<Assignment> assignments;
  assignments.reserve(results.size());
  for (const Var& result : results) assignments.push_back({std::to_string(assignments.size()), result});
  const auto run = [&](const Device& device, Precision precision) {
    Store store(device, precision);
    store.set("a", values);
    store.compile(assignments).run();
    return store;
  };
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    const Store expected = run(reference_device(), precision);
    const Store actual = run(gpu, precision);
    for (const Assignment& result : assignments) {
      const Tensor want = expected.get(result.name);
      const Tensor got = actual.get(result.name);
      for (std::size_t i = 0; i < want.size(); ++i) {
        INFO("result ", result.name, ", element ", i, ": ", got[i], " against ", want[i]);
        const bool close = std::isfinite(want[i]) && std::abs(got[i] - want[i]) <= 1e-6 * std::abs(want[i]);
        CHECK((close || got[i] == want[i] || (std::isnan(got[i]) && std::isnan(want[i]))));
      }
    }
  }
}

void check_special_values(const OpenDevice& open) {
  std::ranges::for_each(open.both({}), check_special_values_on);
}

void check_cancellation_on(const Device& gpu) {
  const Tape tape;
  const Var points = tape.input("points", {3, 1});
  const Var logits = tape.input("logits", {2}) * 3;
  Store store(gpu, Precision::float32);
  store.set("points", Tensor({3, 1}, {10000, 10001, -7}));
  store.set("logits", Tensor({2}, {33333334, 33333334}));
  store
      .compile({{"distances", slice(slice(squared_distances(points, points), 0, 0, 2), 1, 0, 2)},
                {"softmax", softmax(logits, 0)}})
      .run();
  CHECK(relative_error(store.get("distances"), Tensor({2, 2}, {0, 1, 1, 0})) == 0);
  CHECK(relative_error(store.get("softmax"), Tensor({2}, {0.5, 0.5})) <= 1e-6);
}

void check_cancellation(const OpenDevice& open) {
  std::ranges::for_each(open.both({}), check_cancellation_on);
}

}  // namespace

TEST_ON_BOTH("the op table gives the interpreter's results in float32", Cubins::yes, check_table_in_float32)
TEST_ON_BOTH("the op table gives them in float64 by the paths for large shapes", Cubins::yes,
             check_table_in_float64)
TEST_ON_BOTH("the op table gives them where tasks share a warp", Cubins::no, check_table_in_small_teams)
TEST_ON_BOTH("tasks that compute their own rows of shared matrices give them too", Cubins::no,
             check_stacked_rows)
TEST_ON_BOTH("random graphs give the interpreter's results", Cubins::no, check_random_graphs)
TEST_ON_BOTH("loops longer than a block give the interpreter's results", Cubins::no, check_long_cases)
TEST_ON_BOTH("NaN and infinity go where the interpreter sends them", Cubins::yes, check_special_values)
TEST_ON_BOTH("large numbers that are nearly equal do not cancel", Cubins::no, check_cancellation)

TEST_CASE_FIXTURE(test::Emulation, "cuBLAS is told the right transposes and strides (emulated)" *
                                       doctest::test_suite("gpu-host")) {
  check_layers({libraries()});
  CHECK(machine.products > 0);
  CHECK(machine.batched_products > 0);
}

TEST_CASE("cuBLAS is told the right transposes and strides (on a GPU)" * doctest::test_suite("gpu")) {
  test::on_gpu(check_layers);
}
