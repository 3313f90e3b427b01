#include "tanml/meta/mixed_model.hpp"

#include <cmath>

#include "support/messages.hpp"

namespace tanml::meta {
namespace {

using doctest::Approx;

TEST_CASE("on balanced groups the mixed model gives the analysis of variance's estimates") {
  // The mean squares are 2 within the groups and 32 between them. The input is constant.
  const Tensor x({2, 1}, {5, 5});
  const std::vector<Points> groups{
      {x, Tensor({2}, {1, 3})}, {x, Tensor({2}, {5, 7})}, {x, Tensor({2}, {9, 11})}};
  const MixedModel model = MixedModel::fit(groups);
  CHECK(model.noise_variance == Approx(2).epsilon(0.02));
  CHECK(model.level_variance == Approx((32 - 2) / 2.0).epsilon(0.02));
  CHECK(model.drift_variance == 0);
  CHECK(model.coefficients[0] == Approx(6));
  CHECK(model.coefficients[1] == 0);
}

TEST_CASE("a mixed model's prediction is the conditional normal distribution") {
  const MixedModel model{.time_input = 0,
                         .coefficients = {1, 2},
                         .level_variance = 2,
                         .drift_variance = 4,
                         .noise_variance = 1,
                         .drift_time = 1 / std::log(2)};
  // The residuals at times 1 and 0 are 6 and 3, with covariance [[7, 4], [4, 7]]. Time 2 shares (4, 3) with
  // them, which gives them the weights (16, 5) / 33.
  const Prediction prediction =
      model.predict({Tensor({2, 1}, {1, 0}), Tensor({2}, {9, 4})}, Tensor({1, 1}, {2}));
  CHECK(prediction.mean.item() == Approx(5 + (16 * 6 + 5 * 3) / 33.0));
  CHECK(prediction.upper.item() - prediction.mean.item() ==
        Approx(1.644854 * std::sqrt(7 - (16 * 4 + 5 * 3) / 33.0)));
  CHECK(model.predict({}, Tensor({1, 1}, {2})).lower.item() == Approx(5 - 1.644854 * std::sqrt(7)));
}

TEST_CASE("the mixed model recovers the level and drift and noise that made its tasks") {
  Random random(3);
  std::vector<Points> tasks(150, {Tensor::full({20, 1}, 0), Tensor::full({20}, 0)});
  const double decay = std::exp(-1.0 / 3);
  for (Points& task : tasks) {
    const double level = 2 * random.normal();
    double drift = random.normal();
    for (std::size_t row = 0; row < task.size(); ++row) {
      drift = decay * drift + std::sqrt(1 - decay * decay) * random.normal();
      const double time = task.x.values<double>()[row] = 1e9 + static_cast<double>(row);
      task.y.values<double>()[row] = 0.5 * (time - 1e9) + level + drift + 0.5 * random.normal();
    }
  }
  const MixedModel model = MixedModel::fit(tasks, 0);
  CHECK(model.coefficients[1] == Approx(0.5).scale(0).epsilon(0.05));
  CHECK(model.level_variance == Approx(4).scale(0).epsilon(0.3));
  CHECK(model.drift_variance == Approx(1).scale(0).epsilon(0.2));
  CHECK(model.noise_variance == Approx(0.25).scale(0).epsilon(0.25));
  CHECK(model.drift_time == Approx(3).scale(0).epsilon(0.3));
}

TEST_CASE("the mixed model refuses points that do not suit it") {
  const Points one{Tensor({1, 1}, {1}), Tensor({1}, {1})};
  const Points wide{Tensor({1, 2}, {1, 2}), Tensor({1}, {1})};
  CHECK_FAILS(MixedModel::fit({}), "at least one point");
  CHECK_FAILS(MixedModel::fit(std::vector{one, wide}), "needs x of shape (n, 1)");
  CHECK_FAILS(MixedModel::fit(std::vector{one}, 1), "time_input is 1");
  CHECK_FAILS(MixedModel::fit(std::vector{one}).predict(one, wide.x), "needs (n, 1)");
}

}  // namespace
}  // namespace tanml::meta
