// Generated tasks, the optimisers, and files of parameters.
#include "io/safetensors.hpp"
#include "support/messages.hpp"
#include "support/scratch.hpp"
#include "support/tasks.hpp"
#include "tanml/meta/trainer.hpp"

namespace tanml::meta {
namespace {

Task random_line(Random& random) {
  const double slope = random.normal();
  const auto draw = [&] {
    Points points;
    points.y = points.x = random.normal_tensor({1 + random.below(3), 1});
    for (double& y : points.y.values<double>()) y *= slope;
    return points;
  };
  return {draw(), draw()};
}

/// Its objective is (θ − 3)², from θ = 1.
Trainer parabola(TrainOptions options) {
  options.initial = {{"theta0.0", Tensor({1}, {1})}};
  options.precision = autodiff::Precision::float64;
  const std::vector<Task> tasks{{.query = {Tensor({1, 1}, {1}), Tensor({1}, {3})}}};
  return {{make_mlp({.widths = {1, 1}, .bias = false}), make_maml({.steps = 0})}, tasks, {}, options};
}

double theta_after(std::size_t steps, const TrainOptions& options) {
  Trainer trainer = parabola(options);
  trainer.step(steps);
  return trainer.parameters().at("theta0.0").item();
}

TEST_CASE("fresh tasks depend on the seed, the iteration and the slot alone, and have room for the largest") {
  const Batches batches = fresh_tasks(random_line, {.batch = 3});
  REQUIRE(batches.slots.size() == 3);
  CHECK(batches.slots[2].support_rows == 3);
  const Tensor first = batches.draw(5, 1).support.x;
  CHECK(batches.draw(6, 1).support.x != first);
  CHECK(batches.draw(5, 2).support.x != first);
  CHECK(batches.draw(5, 1).support.x == first);
  CHECK(fresh_tasks(random_line, {.batch = 3, .seed = 1}).draw(5, 1).support.x != first);
  CHECK(draw_tasks(random_line, 1, 0)[0].support.x != batches.draw(0, 0).support.x);
  CHECK_FAILS(fresh_tasks(random_line, {.batch = 0}), "batch is 0");
  CHECK_FAILS(Trainer(test::small_learner(make_maml()), {}, {},
                      {.batches = fresh_tasks(random_line, {.support_rows = 1})}),
              "as support_rows and query_rows");
  CHECK_FAILS(fresh_tasks({}), "empty function");
}

TEST_CASE("Sgd takes the steps of its formula, under the groups' rates and clipping") {
  const autodiff::Sgd heavy{.rate = 0.1, .momentum = 0.5};
  CHECK(theta_after(2, {.sgd = heavy}) == doctest::Approx(1 + 0.4 + 0.1 * (3.2 + 0.5 * 4)));
  CHECK(theta_after(1, {.adam = {.group_rates = {{"theta0", 0.25}}}, .sgd = heavy}) == doctest::Approx(2));
  CHECK(theta_after(1, {.adam = {.clip_norm = 1}, .sgd = heavy}) == doctest::Approx(1.1));
  CHECK_FAILS(parabola({.adam = {.schedule = Schedule::cosine}, .sgd = autodiff::Sgd{.rate = -1}}),
              "rate is -1");
}

TEST_CASE("L-BFGS leaves the trainer at the minimum") {
  Trainer trainer = parabola({});
  CHECK(minimize(trainer).converged);
  CHECK(trainer.parameters().at("theta0.0").item() == doctest::Approx(3).epsilon(1e-8));
}

TEST_CASE("a run on fresh tasks goes on from a file with the same bits, under either optimiser") {
  const test::Scratch folder;
  for (const auto& sgd : {std::optional<autodiff::Sgd>(), std::optional(autodiff::Sgd{1e-3, 0.9})}) {
    const TrainOptions options{
        .iterations = 8, .batches = fresh_tasks(random_line, {.batch = 4}), .sgd = sgd};
    const auto start = [&] { return Trainer(test::small_learner(make_meta_sgd()), {}, {}, options); };
    Trainer stopped = start();
    stopped.step(3);
    save_parameters(folder / "state", stopped.checkpoint());
    Trainer resumed = start();
    resumed.restore(load_parameters(folder / "state"));
    CHECK(resumed.train() == stopped.train());
    CHECK_FAILS(resumed.restore(stopped.parameters()), "not a checkpoint");
  }
}

TEST_CASE("parameters come back from a file as they were, and a damaged file is refused") {
  const test::Scratch folder;
  const Parameters parameters{
      {"θ.0", Tensor({2, 1}, std::vector{0.1F, 2.0F})}, {"b", Tensor({}, {0.1})}, {"none", {}}};
  save_parameters(folder / "ours", parameters);
  CHECK(load_parameters(folder / "ours") == parameters);
  CHECK(load_parameters(folder.write(
            "theirs", detail::encode_safetensors({{{"format", "pt"}}, parameters}))) == parameters);

  std::string bytes = folder.read("ours");
  bytes.back() ^= 1;
  CHECK_FAILS(load_parameters(folder.write("flipped", bytes)), "flipped: the checksum does not match");
  CHECK_FAILS(load_parameters(TANML_SOURCE_DIR "/tests/released/version1/shops.safetensors"),
              "not a tanml file of parameters");
  CHECK_FAILS(save_parameters(folder / "ours", {{"__metadata__", {}}}), "does not allow the name");
  CHECK(load_parameters(folder / "ours") == parameters);
}

}  // namespace
}  // namespace tanml::meta
