// Fits y = a exp(−b t) + c by the Gauss–Newton method.
#include <tanml/autodiff/ops.hpp>
#include <tanml/autodiff/plan.hpp>
#include <tanml/autodiff/random.hpp>

#include <iomanip>
#include <iostream>

using namespace tanml::autodiff;
using Vars = std::vector<Var>;

Var curve(const Var& p, const Var& t) { return at(p, 0) * exp(-at(p, 1) * t) + at(p, 2); }

int main() {
  Random random(1);
  const Tape tape;
  const Tensor t = random.uniform_tensor({2000}, 0, 4);
  const Var noise = tape.constant(random.normal_tensor({2000}, 0.01));
  const Tensor y = evaluate(curve(tape.constant(Tensor({3}, {2.5, 1.3, 0.5})), tape.constant(t)) + noise);

  CompiledFunction improve([](const Vars& in) {
    const auto residuals = [&](const Var& p) { return curve(p, in[1]) - in[2]; };
    const Var j = jacobian(residuals, in[0]);  // (2000, 3), by three forward passes
    return in[0] - solve(matmul(transpose(j), j), matmul(residuals(in[0]), j));
  });

  Tensor p({3}, {1, 1, 0});
  for (int step = 0; step < 8; ++step) p = improve({p, t, y})[0];
  std::cout << std::fixed << std::setprecision(2) << "a " << p(0) << ", b " << p(1) << ", c " << p(2) << '\n';
}
