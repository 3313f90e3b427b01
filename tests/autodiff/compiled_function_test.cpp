#include <doctest/doctest.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>

#include "support/devices.hpp"
#include "support/messages.hpp"
#include "tanml/autodiff/loops.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tanml/autodiff/plan.hpp"

using namespace tanml;
using namespace tanml::autodiff;

namespace {

using Inputs = const std::vector<Var>&;

std::string standard_error_of(const std::function<void()>& work) {
  std::FILE* file = std::tmpfile();
  const int saved = dup(STDERR_FILENO);
  dup2(fileno(file), STDERR_FILENO);
  work();
  dup2(saved, STDERR_FILENO);
  close(saved);
  std::string text(256, '\0');
  std::rewind(file);
  text.resize(std::fread(text.data(), 1, text.size(), file));
  std::fclose(file);
  return text;
}

void call_strictly(const MultiFunction& f, const Tensor& argument) {
  CompiledFunction(f, {.refuse_nan = true})({argument});
}

}  // namespace

TEST_CASE("a compiled function is recorded once for each shape") {
  std::size_t recordings = 0;
  CompiledFunction total([&](Inputs x) {
    ++recordings;
    return sum(x[0]) * x[1];
  });
  const Tensor two({}, {2});
  CHECK(total({Tensor({2}, {1, 2}), two})[0].item() == 6);
  CHECK(total({Tensor({3}, {1, 2, 3}), two})[0].item() == 12);
  CHECK(total({Tensor({2}, {5, 2}).to(Precision::float32), two})[0].item() == 14);
  CHECK(recordings == 2);
  for (std::size_t size = 4; size < 20; ++size) total({Tensor::full({size}, 1), two});
  CHECK(total({Tensor({2}, {1, 2}), two})[0].item() == 6);
  CHECK(recordings == 19);
}

TEST_CASE("a compiled function that captures a Var says what to do") {
  const Var outside = Tape().constant(Tensor({}, {1}));
  CHECK_FAILS(CompiledFunction([&](Inputs x) { return x[0] + outside; })({Tensor({}, {1})}),
              "pass it as an argument");
}

TEST_CASE("evaluate inside a compiled function points to debug_print") {
  CHECK_FAILS(CompiledFunction([](Inputs x) { return x[0] * evaluate(x[0]).item(); })({Tensor({}, {1})}),
              "use debug_print");
}

TEST_CASE("the first NaN is named by its operation") {
  const Tensor point({2}, {4, -2});
  CHECK_FAILS(call_strictly([](Inputs x) { return sum(exp(sqrt(x[0]))); }, point),
              "result 0 holds NaN: sqrt(-2) gave NaN in a value of shape (2)");
  CHECK_FAILS(call_strictly([](Inputs x) { return 2 * x[0]; }, Tensor({}, {std::nan("")})),
              "the input \"argument 0\" held NaN");
  CHECK_FAILS(call_strictly([](Inputs x) { return grad([](const Var& y) { return sqrt(y * y); }, x[0]); },
                            Tensor({}, {0})),
              "after divide(0.5, 0) gave infinity");
  // Not the earlier one that select drops.
  CHECK_FAILS(call_strictly([](Inputs x) { return log(select(x[0] > 0, sqrt(x[0]), -3)); }, point),
              "log(-3)");
  const auto by_rows = [](Inputs x) {
    return scan([](Inputs, Inputs row) { return Scanned{.outputs = {sqrt(row[0])}}; }, {}, x).outputs[0];
  };
  CHECK_FAILS(call_strictly(by_rows, Tensor({3}, {1, -2, -3})), "sqrt(-2)");
  const auto in_a_loop = [](Inputs x) {
    return scan([](Inputs c, Inputs) { return Scanned{{log(c[0])}}; }, {x[0]}, 5).carry[0];
  };
  CHECK_FAILS(call_strictly(in_a_loop, Tensor({}, {0.5})), "log(-0.693147)");
}

TEST_CASE("a store finds no NaN where there is none, and is left as it was") {
  Store store;
  store.set("x", Tensor({}, {4}));
  CHECK(!store.find_nan({sqrt(Tape().input("x", {}))}));
  CHECK_FAILS(store.get("find_nan/0"), "no array");
}

TEST_CASE("a value is printed at each step of a loop, and not again for its derivative") {
  const auto f = [](const Var& x) {
    return scan([](Inputs c, Inputs) { return Scanned{{square(debug_print("y", c[0]))}}; }, {x}, 3).carry[0];
  };
  for (const Device& device : test::cpu_devices()) {
    const Var slope = grad(f, Tape().constant(Tensor({}, {2})));
    CHECK(standard_error_of([&] { CHECK(evaluate(slope, device).item() == 1024); }) == "y: 2\ny: 4\ny: 16\n");
  }
}
