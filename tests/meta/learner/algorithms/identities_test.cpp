// Each algorithm is a special case of the next, as appendix A of the paper shows.
#include <doctest/doctest.h>

#include "support/tasks.hpp"
#include "tanml/autodiff/check.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tanml/autodiff/plan.hpp"
#include "tanml/meta/trainer.hpp"

using namespace tanml;
using namespace tanml::meta;
using autodiff::relative_error;

namespace {

constexpr std::size_t size = 4;  // Of θ.

Trainer make_trainer(const AlgorithmPtr& algorithm, const Parameters& initial, std::size_t tasks = 3) {
  const Learner learner{
      .predictor = make_mlp({.widths = {1, 2, 1}, .activation = Activation::tanh, .bias = false}),
      .algorithm = algorithm};
  return {learner,
          test::sine_tasks(tasks, 3, 5),
          {},
          {.initial = initial, .precision = autodiff::Precision::float64}};
}

void check_same(Trainer a, Trainer b) {
  CHECK(a.objective() == doctest::Approx(b.objective()).epsilon(1e-12));
  for (const char* name : {"theta0.0", "theta0.1"})
    CHECK(relative_error(a.gradient().at(name), b.gradient().at(name)) < 1e-12);
}

}  // namespace

TEST_CASE("Meta-SGD with equal step sizes is MAML") {
  const Tensor alpha = Tensor::full({2}, 0.3);
  check_same(make_trainer(make_meta_sgd(), {{"alpha.0", alpha}, {"alpha.1", alpha}}),
             make_trainer(make_maml({.alpha = 0.3}), {}));
}

TEST_CASE("Generalized Meta-SGD with W = [I, -diag alpha] is Meta-SGD, in its dense and its diagonal form") {
  const Tensor alpha({2}, {0.3, 0.7});
  const Tensor w({4, 2}, {1, 0, 0, 1, -0.3, 0, 0, -0.7});
  const auto meta_sgd = [&] {
    return make_trainer(make_meta_sgd(), {{"alpha.0", alpha}, {"alpha.1", alpha}});
  };
  check_same(make_trainer(make_generalized_meta_sgd({.mu = 0}), {{"W.0", w}, {"W.1", w}}), meta_sgd());
  check_same(make_trainer(make_generalized_meta_sgd({.mu = 0, .widest_dense_layer = 1}),
                          {{"W.0", alpha}, {"W.1", alpha}}),
             meta_sgd());
}

TEST_CASE("TANML with the linear kernel and Psi = pinv(Z) W is Generalized Meta-SGD on the training tasks") {
  constexpr std::size_t tasks = 3;
  const Tensor w = Random(1).normal_tensor({2 * size, size}, 0.4);
  Trainer tanml =
      make_trainer(make_tanml({.kernel = kernels::linear_kernel(), .mu = 0, .per_layer = false}), {});

  const Parameters start = tanml.parameters();
  const autodiff::Tape tape;
  const auto constant = [&](const char* name) { return tape.constant(start.at(name)); };
  const Var theta0 = autodiff::concatenate({constant("theta0.0"), constant("theta0.1")}, 0);
  const Var z = autodiff::concatenate({broadcast(theta0, {tasks, size}), constant("reference.0")}, 1);
  const Var lower = cholesky(matmul(z, transpose(z)));
  const Var psi = solve_triangular(lower, solve_triangular(lower, matmul(z, tape.constant(w))),
                                   autodiff::Transposed::yes);
  tanml.set_parameters({{"psi.0", evaluate(psi)}});

  Trainer generalized = make_trainer(make_generalized_meta_sgd({.mu = 0, .per_layer = false}), {{"W.0", w}});
  CHECK(tanml.objective() == doctest::Approx(generalized.objective()).epsilon(1e-8));
}
