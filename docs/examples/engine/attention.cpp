// Masked attention over a padded batch, with its gradient checked against finite differences.
#include <tanml/autodiff/check.hpp>
#include <tanml/autodiff/ops.hpp>
#include <tanml/autodiff/random.hpp>

#include <cmath>
#include <iostream>
#include <limits>

using namespace tanml::autodiff;
using Vars = std::vector<Var>;

/// q, k and v are (sequences, positions, features).
Var attention(const Var& q, const Var& k, const Var& v, const Var& mask) {
  const Var scores = matmul(q, transpose(k)) / std::sqrt(static_cast<double>(q.shape()[2]));
  return matmul(softmax(select(mask, scores, -std::numeric_limits<double>::infinity()), -1), v);
}

int main() {
  const auto loss = [](const Vars& in) {
    const Tape tape = in[0].tape();
    const Var position = tape.constant(Tensor({4}, {0, 1, 2, 3}));
    const Var causal = reshape(position, {1, 4}) <= reshape(position, {4, 1});       // (4, 4)
    const Var present = tape.constant(Tensor({2, 1, 4}, {1, 1, 1, 1, 1, 1, 0, 0}));  // The second is padded.
    return mean(square(attention(in[0], in[1], in[2], present * causal)));
  };
  Random random(1);
  const Shape shape{2, 4, 8};
  std::cout << check_gradient(
      loss, {random.normal_tensor(shape), random.normal_tensor(shape), random.normal_tensor(shape)});
}
