#include <doctest/doctest.h>

#include "support/devices.hpp"
#include "support/messages.hpp"
#include "tanml/autodiff/check.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tanml/autodiff/plan.hpp"
#include "tanml/autodiff/random.hpp"

namespace tanml::autodiff {
namespace {

TEST_CASE("convolution and pooling give the sums worked out by hand") {
  const Tape tape;
  const Var image = tape.constant(Tensor({1, 3, 3, 1}, {1, 2, 3, 4, 5, 6, 7, 8, 9}));
  const Var filter = tape.constant(Tensor({2, 2, 1, 1}, {1, 10, 100, 1000}));
  for (const Device& device : test::cpu_devices()) {
    CHECK(evaluate(convolve(image, filter), device) == Tensor({1, 2, 2, 1}, {5421, 6532, 8754, 9865}));
    CHECK(evaluate(convolve(image, filter, {.stride = 2, .padding = 1}), device) ==
          Tensor({1, 2, 2, 1}, {1000, 3200, 7040, 9865}));
    CHECK(evaluate(max_pool(image, {.size = 2, .stride = 1}), device) == Tensor({1, 2, 2, 1}, {5, 6, 8, 9}));
    CHECK(evaluate(mean_pool(image), device) == Tensor({1, 1, 1, 1}, {3}));
  }
}

TEST_CASE("a convolution large enough to be divided has the interpreter's gradient") {
  Random random(0);
  const Tape tape;
  const Var filters = tape.constant(random.normal_tensor({3, 3, 19, 8}, 0.1));
  const auto loss = [&](const Var& x) { return sum(sin(convolve(x, filters, {.stride = 2, .padding = 1}))); };
  const Var slope = grad(loss, tape.constant(random.normal_tensor({5, 9, 8, 19})));
  const Tensor expected = evaluate(slope, reference_device());
  for (const Device& device : test::cpu_devices())
    CHECK(relative_error(evaluate(slope, device), expected) < 1e-13);
}

TEST_CASE("more pixels than float32 can count are pooled in the right places") {
  constexpr std::size_t side = 2048;
  constexpr std::size_t images = 5;
  Tensor pixels = Tensor::full({images, side, side, 1}, 0, Precision::float32);
  for (std::size_t i = 0; i < images; ++i)
    pixels.values<float>()[(i + 1) * side * side - 1] = static_cast<float>(i + 1);
  const Var corners = max_pool(Tape().constant(pixels), {.size = 1, .stride = side - 1});
  const Tensor found = evaluate(corners, cpu_device(), Precision::float32);
  for (std::size_t i = 0; i < images; ++i) CHECK(found[4 * i + 3] == static_cast<double>(i + 1));
}

TEST_CASE("a window that does not suit the images is refused") {
  const Tape tape;
  const Var images = tape.input("images", {1, 2, 2, 3});
  CHECK_FAILS(convolve(images, tape.input("a", {2, 2, 1, 4})), "got shapes (1, 2, 2, 3) and (2, 2, 1, 4)");
  CHECK_FAILS(convolve(images, tape.input("b", {3, 3, 3, 4})),
              "a window of 3 × 3, with stride 1 and padding 0");
  CHECK_FAILS(max_pool(images, {.size = 2, .stride = 0}), "stride 0");
  CHECK_FAILS(mean_pool(flatten(images)), "needs (n, height, width, channels)");
}

}  // namespace
}  // namespace tanml::autodiff
