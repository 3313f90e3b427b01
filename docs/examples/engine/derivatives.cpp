// The gradient and the Hessian of Rosenbrock's function.
#include <tanml/autodiff/derivatives.hpp>
#include <tanml/autodiff/ops.hpp>
#include <tanml/autodiff/plan.hpp>

#include <iostream>

using namespace tanml::autodiff;

Var rosenbrock(const Var& point) {
  const Var x = slice(point, 0, 0, 1);
  const Var y = slice(point, 0, 1, 2);
  return sum(square(1 - x) + 100 * square(y - square(x)));
}

int main() {
  const Tape tape;
  const Var point = tape.constant(Tensor({2}, {-1, 2}));
  const Tensor g = evaluate(grad(rosenbrock, point));
  const Tensor h = evaluate(hessian(rosenbrock, point));
  std::cout << "gradient " << g[0] << ' ' << g[1] << ", Hessian " << h[0] << ' ' << h[1] << ' ' << h[2] << ' '
            << h[3] << '\n';
}
