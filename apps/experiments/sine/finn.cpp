#include "experiments/sine/finn.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <utility>

#include "experiments/methods.hpp"

namespace tanml::apps::experiments {
namespace {

using namespace meta;

constexpr std::size_t landmarks = 32;

/// y = A sin(x + φ)
TaskGenerator sinusoids(std::size_t shots, std::size_t queries) {
  return [=](Random& random) {
    const double amplitude = random.uniform(0.1, 5);
    const double phase = random.uniform(0, std::numbers::pi);
    const auto draw = [&](std::size_t count) {
      Points points;
      points.y = points.x = random.uniform_tensor({count, 1}, -5, 5);
      for (double& y : points.y.values<double>()) y = amplitude * std::sin(y + phase);
      return points;
    };
    return Task{draw(shots), draw(queries)};
  };
}

/// A draw's training tasks are only the landmarks, of the algorithms that have any.
Setting with_shots(std::size_t shots, std::size_t test_tasks) {
  return {fmt::format("{} shots", shots), [=](std::uint64_t seed) {
            const Tasks drawn = draw_tasks(sinusoids(shots, 20), landmarks + test_tasks, seed);
            return Draw{.training = {drawn.begin(), drawn.begin() + landmarks},
                        .test = {drawn.begin() + landmarks, drawn.end()}};
          }};
}

/// These were chosen on seed 100 at 5 shots.
struct Rates {
  double theta0 = 0.01;
  double adaptation = 1e-3;
  std::optional<double> clip_norm = 10;
};

Row on_fresh_tasks(const std::string& name, const AlgorithmPtr& algorithm, Rates rates = {},
                   AlgorithmPtr at_test = {}) {
  const Learner learner{make_mlp({.widths = {1, 40, 40, 1}}), algorithm};
  TrainOptions options;
  options.adam = {.learning_rate = 0.01, .schedule = Schedule::cosine, .clip_norm = rates.clip_norm};
  follow_specs(learner, {{Rate::theta0, rates.theta0}, {Rate::adaptation, rates.adaptation}}, options);
  const Training training{.learner = learner, .options = options, .algorithm_at_test = std::move(at_test)};
  return {{name, [training](const Trial& trial) {
             Training own = training;
             const std::size_t shots = trial.tasks.test.front().support.size();
             own.options.batches = fresh_tasks(sinusoids(shots, 10), {.batch = 25, .seed = trial.seed});
             return fit(own, trial);
           }}};
}

}  // namespace

ResultTable finn_table(std::size_t test_tasks) {
  constexpr double mu = 1e-3;
  const Rates paper_form{.theta0 = 3e-3, .clip_norm = std::nullopt};
  const AlgorithmPtr normalised = make_normalised_tanml({.most_references = 16});
  // The middle layer's dense W would have 5 million numbers.
  const AlgorithmPtr generalized = make_generalized_meta_sgd({.mu = 0, .widest_dense_layer = 256});
  return {
      .name = "finn",
      .title =
          "The benchmark of Finn et al.: y = A sin(x + φ) on [−5, 5], with 25 fresh tasks at each iteration",
      .settings = {with_shots(5, test_tasks), with_shots(10, test_tasks), with_shots(20, test_tasks)},
      .rows = {on_fresh_tasks("MAML", make_maml()),
               on_fresh_tasks("MAML, 10 steps at test", make_maml(), {}, make_maml({.steps = 10})),
               on_fresh_tasks("Meta-SGD", make_meta_sgd()),
               on_fresh_tasks("Meta-SGD, 3 steps", make_multi_step_meta_sgd(3)),
               on_fresh_tasks("Generalized Meta-SGD", generalized, {.adaptation = 3e-4}),
               on_fresh_tasks("Reptile, 8 steps", make_reptile()),
               on_fresh_tasks("ANIL, 5 steps", make_anil({.steps = 5})),
               on_fresh_tasks("iMAML, 16 steps", make_imaml({.cg_steps = 3})),
               on_fresh_tasks("TANML, Gaussian", make_tanml({kernels::gaussian_kernel(100), mu}), paper_form),
               on_fresh_tasks("TANML, cosine", make_tanml({kernels::cosine_kernel(), mu}), paper_form),
               on_fresh_tasks("normalised TANML", normalised, {.adaptation = 0.01}),
               on_fresh_tasks("normalised TANML and a step", with_final_step(normalised),
                              {.adaptation = 0.01})},
      .metric = Metric::mse};
}

}  // namespace tanml::apps::experiments
