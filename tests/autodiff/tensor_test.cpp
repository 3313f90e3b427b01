#include "tanml/autodiff/tensor.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <numeric>
#include <sstream>

#include "support/messages.hpp"

using namespace tanml;
using namespace tanml::autodiff;

TEST_CASE("a tensor prints in nested brackets, with its columns lined up") {
  CHECK(to_string(Tensor({}, {-2})) == "-2");
  CHECK(to_string(Tensor()) == "[]");
  CHECK(to_string(Tensor({3}, {1.0 / 3, -std::nan(""), 1e-20})) == "[0.33333333, nan, 1e-20]");
  CHECK(to_string(Tensor({1}, {0.1}).to(Precision::float32)) == "[0.1]");
  CHECK(to_string(Tensor({2, 1, 2}, {1, 2, 3, 4})) == "[[[1, 2]],\n\n [[3, 4]]]");
  std::ostringstream stream;
  stream << Tensor({2, 2}, {1, 2, -0.5, 40});
  CHECK(stream.str() == "[[   1,    2],\n [-0.5,   40]]");
}

TEST_CASE("a large tensor prints only its edges") {
  std::vector<double> values(1001);
  std::iota(values.begin(), values.end(), 0.0);
  CHECK(to_string(Tensor({1001}, values)) == "[0, 1, 2, ..., 998, 999, 1000]");
  CHECK(to_string(Tensor::full({1001, 1}, 7)) == "[[7],\n [7],\n [7],\n ...,\n [7],\n [7],\n [7]]");
}

TEST_CASE("a list in braces prints as a shape") {
  CHECK(to_string({2, 3}) == "(2, 3)");
  CHECK(to_string({}) == "()");
}

TEST_CASE("a tensor's elements are read and set by their indices, in either precision") {
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    Tensor t = Tensor({2, 3}, {1, 2, 3, 4, 5, 6}).to(precision);
    CHECK(t(1, 0) == 4);
    t.set({0, 2}, 0.5);
    CHECK(t.at({0, 2}) == 0.5);
    CHECK(t[2] == 0.5);
    CHECK_FAILS(t(0, 3), "a tensor of shape (2, 3) has no element (0, 3)");
    CHECK_FAILS(t(-1, 0), "has no element (-1, 0)");
    CHECK_FAILS(t.set({1}, 0), "has no element (1)");
  }
  CHECK(Tensor({}, {7})() == 7);
}
