#include "support/messages.hpp"
#include "support/tasks.hpp"
#include "tanml/meta/trainer.hpp"

namespace tanml::meta::check_gradient_test {
namespace {

using autodiff::GradientCheck;
using autodiff::Precision;
using autodiff::Verdict;

/// Its predictor has 10 parameters.
Trainer smooth_trainer(const AlgorithmPtr& algorithm, const TrainOptions& options) {
  return {{make_mlp({.widths = {1, 3, 1}, .activation = Activation::tanh}), algorithm},
          test::sine_tasks(3, 4, 4),
          {},
          options};
}

TEST_CASE("a trainer's gradient agrees with differences, and the check leaves no trace") {
  const TrainOptions options{.splits = Splits::random, .precision = Precision::float64};
  Trainer checked = smooth_trainer(make_meta_sgd(), options);
  Trainer untouched = smooth_trainer(make_meta_sgd(), options);
  checked.step(2);
  untouched.step(2);
  const GradientCheck check = check_gradient(checked);
  CHECK_MESSAGE(check.verdict == Verdict::agrees, check);
  CHECK(check.entries() == 20);
  CHECK(check.differences_cost.evaluations == 40);
  CHECK(checked.checkpoint() == untouched.checkpoint());
  CHECK(checked.step(2) == untouched.step(2));
}

TEST_CASE("the check of a trainer names the parameter whose gradient lacks the Hessian") {
  Trainer trainer =
      smooth_trainer(make_maml({.alpha = 0.1, .hessian_free = true}), {.precision = Precision::float64});
  const GradientCheck check = check_gradient(trainer);
  CHECK(check.verdict == Verdict::differs);
  CHECK(check.worst.gradient == trainer.gradient().at(check.worst.name)[check.worst.position]);
  CHECK_CONTAINS(to_string(check), "Worst entry: theta0.");
}

TEST_CASE("the check of a trainer in float32 says that it cannot judge") {
  Trainer trainer(test::small_learner(make_maml()), test::sine_tasks(3, 4, 4), {}, {});
  const Parameters before = trainer.checkpoint();
  const GradientCheck check = check_gradient(trainer);
  CHECK(check.verdict == Verdict::inconclusive);
  CHECK_CONTAINS(to_string(check), "Use Precision::float64");
  CHECK(trainer.checkpoint() == before);
}

}  // namespace
}  // namespace tanml::meta::check_gradient_test
