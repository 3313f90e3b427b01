// Logistic regression on mini-batches, with Adam.
#include <tanml/autodiff/ops.hpp>
#include <tanml/autodiff/optimisers.hpp>
#include <tanml/autodiff/random.hpp>

#include <cmath>
#include <iomanip>
#include <iostream>

using namespace tanml::autodiff;
using Vars = std::vector<Var>;

/// Points, and labels that follow the weights (2, −1).
std::vector<Tensor> draw_batch(Random& random, std::size_t rows) {
  const Tensor x = random.normal_tensor({rows, 2});
  Tensor y = Tensor::full({rows}, 0);
  for (std::size_t i = 0; i < rows; ++i)
    y.set({i}, random.uniform() < 1 / (1 + std::exp(x(i, 1) - 2 * x(i, 0))) ? 1 : 0);
  return {x, y};
}

int main() {
  const Adam adam{.rate = 0.003};
  // The arguments are a batch and then the optimiser's state, which begins with the weights.
  CompiledFunction step([&](const Vars& in) {
    const Vars state(in.begin() + 2, in.end());
    const auto loss = [&](const Var& w) {
      const Var logits = matmul(in[0], w);
      return mean(softplus(logits) - in[1] * logits);
    };
    return adam.step(state, {grad(loss, state[0])});
  });

  Random random(1);
  std::vector<Tensor> state = adam.start({Tensor::full({2}, 0)});
  for (int batch = 0; batch < 5000; ++batch) {
    std::vector<Tensor> in = draw_batch(random, batch % 10 == 9 ? 200 : 256);  // Two shapes make two plans.
    in.insert(in.end(), state.begin(), state.end());
    state = step(in);
  }
  std::cout << std::fixed << std::setprecision(1) << "weights " << state[0](0) << ' ' << state[0](1) << '\n';
}
