// Batches, landmarks and updates.
#include <algorithm>
#include <numeric>
#include <set>

#include "data/batches.hpp"
#include "fixtures.hpp"
#include "models/format/model_file.hpp"
#include "models/landmarks.hpp"
#include "models/tables/fit/rehearsal.hpp"
#include "support/messages.hpp"
#include "support/scratch.hpp"
#include "support/tasks.hpp"

namespace tanml::meta {
namespace {

/// Tasks of 8 noisy points in 6 dimensions, whose slopes are those of one of some clusters.
Table clustered(const std::vector<int>& clusters, std::size_t tasks, std::uint64_t seed) {
  Random random(seed);
  std::vector<NamedPoints> all;
  while (all.size() < tasks) {
    const Tensor slopes = Random(clusters[all.size() % clusters.size()], 9).normal_tensor({6}, 3);
    Points points{random.normal_tensor({8, 6}), random.normal_tensor({8, 1})};
    for (std::size_t i = 0; i < points.x.size(); ++i)
      points.y.values<double>()[i / 6] += slopes[i % 6] * points.x[i];
    all.push_back({fmt::format("s{}t{}", seed, all.size()), points});
  }
  return {{.task = "id", .targets = {"y"}, .features = {"a", "b", "c", "d", "e", "f"}}, all};
}

/// Noisy lines through the origin that take these slopes in turn, beside an input that says nothing.
Table lines_of_slopes(const std::vector<double>& slopes, std::size_t tasks, std::uint64_t seed,
                      double noise = 0.3) {
  Random random(seed);
  std::vector<NamedPoints> all;
  while (all.size() < tasks) {
    Points points{random.normal_tensor({8, 2}), random.normal_tensor({8, 1}, noise)};
    for (std::size_t row = 0; row < 8; ++row)
      points.y.values<double>()[row] += slopes[all.size() % slopes.size()] * points.x[2 * row];
    all.push_back({fmt::format("s{}t{}", seed, all.size()), points});
  }
  return {{.task = "id", .targets = {"y"}, .features = {"a", "b"}}, all};
}

double error_of(const Model& model, const Table& table) {
  return model.evaluate(table).front().overall.model.rmse;
}

TEST_CASE("the default recipe turns to batches for many tasks and still knows all their names") {
  std::vector<std::string> notes;
  const test::Scratch folder;
  Model::train(table_of(parallel_lines("p", 4200)), {.landmarks = 32, .iterations = 60}, noting(notes))
      .save(folder / "model");
  CHECK_CONTAINS(notes.front(), "Training on 4200 tasks in batches of 512, with 32 landmarks.");
  const Model model = Model::load(folder / "model");
  CHECK(model.training_tasks().size() == 4096);
  CHECK(model.training_task_count() == 4200);

  const std::vector<TaskScores> tasks =
      model.evaluate(table_of(parallel_lines("p", 400) + parallel_lines("q", 10))).front().tasks;
  CHECK(std::count_if(tasks.begin(), tasks.end(), std::mem_fn(&TaskScores::seen_in_training)) == 400);
  CHECK(error_of(model, table_of(parallel_lines("q", 50, 1))) < 0.05);
}

TEST_CASE("unless it is told how long to train a model sees every task") {
  const Table table = table_of(parallel_lines("p", 1101));
  CHECK(Model::train(table, {.batch = 2}).settings().iterations == 551);
  CHECK(Model::train(table, {.batch = 2, .iterations = 3}).settings().iterations == 3);
}

TEST_CASE("the slots of a batch take every task in turn and each rank holds only its own") {
  detail::TaskData table{.names = {""}, .inputs = {{}}};
  std::vector<detail::Split> tasks;
  for (std::uint32_t task = 0; task < 23; ++task) {
    table.inputs[0].values.insert(table.inputs[0].values.end(), 2, task);
    table.target.insert(table.target.end(), 2, task);
    tasks.push_back({.support = {2 * task}, .query = {2 * task + 1}});
  }
  const detail::Scaling unscaled{.means = {0, 0}, .deviations = {1, 1}, .log_scales = {0}};
  std::multiset<double> taken;
  for (std::size_t rank = 0; rank < 2; ++rank) {
    const Batches batches = detail::deal_into_batches(detail::TasksToDeal::of(table, tasks),
                                                      {{7, 0}, {20, 1}}, unscaled, {5, {}, {rank, 2}}, 0);
    CHECK(batches.slots.size() == 3 - rank);
    for (const Batches::Slot& slot : batches.slots) {
      for (std::size_t turn = 0; static_cast<double>(turn) < slot.weight; ++turn) {
        const double task = batches.draw(turn, slot.number).query.y.item();
        taken.insert(task);
        CHECK(batches.landmark(turn, slot.number).value_or(9) == (task == 7 ? 0 : task == 20 ? 1 : 9));
      }
    }
  }
  CHECK(taken.size() == 23);
  CHECK(std::set(taken.begin(), taken.end()).size() == 23);
}

TEST_CASE("a slot's first turns are a fair sample of its large and small tasks") {
  const detail::TaskData table{.names = {""}, .inputs = {{.values = {0}}}, .target = {0}};
  std::vector<detail::Split> tasks;
  while (tasks.size() < 400)
    tasks.push_back({.support = {0}, .query = detail::Rows(1 + tasks.size() % 2, 0)});
  const Batches batches =
      detail::deal_into_batches(detail::TasksToDeal::of(table, tasks), {},
                                {.means = {0, 0}, .deviations = {1, 1}, .log_scales = {0}}, {1, {}, {}}, 0);
  double rows = 0;
  for (std::size_t turn = 0; turn < 100; ++turn)
    rows += static_cast<double>(batches.draw(turn, 0).query.size());
  CHECK(rows == doctest::Approx(150).epsilon(0.1));
}

TEST_CASE("a lone outlying task becomes a landmark") {
  std::vector<Task> tasks = test::sine_tasks(300, 4, 4);
  tasks[250].support.y = Tensor::full({4, 1}, 40);
  const std::vector<std::size_t> landmarks =
      detail::choose_landmarks(test::small_learner(make_tanml()), tasks, 8, 0, {});
  REQUIRE(landmarks.size() == 8);
  CHECK(landmarks[6] == 250);
}

TEST_CASE("an update learns a new cluster and keeps the old ones and the descriptors") {
  const Model before =
      Model::train(clustered({0, 1}, 64, 0), {.algorithm = AlgorithmKind::tanml, .iterations = 300});
  const Model after = before.updated(clustered({2}, 32, 1), {.most_landmarks = 34});
  const Table old_kinds = clustered({0, 1}, 200, 2);
  const Table new_kind = clustered({2}, 200, 3);
  CHECK(error_of(before, new_kind) > 3);
  CHECK(error_of(after, new_kind) < 1.25);  // The noise is 1.
  CHECK(error_of(after, old_kinds) < 1.05 * error_of(before, old_kinds));
  CHECK(after.parameters().at("theta0.1") == before.parameters().at("theta0.1"));
  CHECK(after.parameters().at("psi.0").shape().front() == 34);
  CHECK(after.training_task_count() == 96);
}

TEST_CASE("an update learns a cluster that lies beyond an old one and warns of what it cannot learn") {
  const Model before =
      Model::train(lines_of_slopes({-2, 2}, 64, 0), {.algorithm = AlgorithmKind::tanml, .iterations = 300});
  std::vector<std::string> notes;
  for (const std::vector<double>& slopes : {std::vector<double>{6}, {-2, 2, -2, 2, 6}}) {
    const Model after = before.updated(lines_of_slopes(slopes, 40, 1), {}, noting(notes));
    CHECK(error_of(after, lines_of_slopes({6}, 100, 2)) < 0.36);  // The noise is 0.3.
    CHECK(error_of(after, lines_of_slopes({-2, 2}, 100, 3)) < 0.36);
    CHECK(notes.back().starts_with("Recalibrated"));
  }
  before.updated(lines_of_slopes({2}, 40, 1, 30), {.iterations = 20}, noting(notes));
  CHECK_CONTAINS(notes.back(), "train afresh on all of them");
}

TEST_CASE("every algorithm of either recipe can be updated and saved") {
  const test::Scratch folder;
  const Table fresh = table_of(parallel_lines("q", 5, 1));
  for (const Recipe recipe : {Recipe::standard, Recipe::paper}) {
    for (const AlgorithmKind algorithm :
         {AlgorithmKind::maml, AlgorithmKind::generalized_meta_sgd, AlgorithmKind::tanml}) {
      const Model before = Model::train(table_of(parallel_lines("p", 6)),
                                        {.recipe = recipe, .algorithm = algorithm, .iterations = 3});
      before.updated(fresh).save(folder / "model");
      const Model after = Model::load(folder / "model");
      CHECK(after.parameters() != before.parameters());
      CHECK(after.explain(fresh, 20).front().tasks.front().nearest.size() == 10);
    }
  }
}

TEST_CASE("without prototypes an update learns all the same and keeps the covariance") {
  const Table fresh = table_of(parallel_lines("q", 5, 1));
  for (const auto& [algorithm, learned] :
       {std::pair(AlgorithmKind::tanml, "psi.0"), {AlgorithmKind::maml, "theta0.1"}}) {
    const Model before =
        Model::train(table_of(parallel_lines("p", 6)),
                     {.algorithm = algorithm, .without = std::vector{Part::fit_similarity}, .iterations = 3});
    const Model after = before.updated(fresh, {.most_landmarks = 0, .iterations = 5});
    CHECK(after.parameters().at(learned) != before.parameters().at(learned));
    for (const auto& [name, value] : before.parameters()) {
      if (name.starts_with("head") || name == "theta0.0") CHECK(after.parameters().at(name) == value);
    }
    CHECK(after.settings().iterations == 3);
  }
}

TEST_CASE("an update warns of known names and its sample of the tasks keeps their weight") {
  const test::Scratch folder;
  std::vector<std::string> notes;
  const Model before =
      Model::train(table_of(parallel_lines("p", 6)),
                   {.recipe = Recipe::paper, .algorithm = AlgorithmKind::maml, .iterations = 1});
  before.updated(table_of(parallel_lines("p", 5000)), {}, noting(notes)).save(folder / "model");
  CHECK_CONTAINS(notes.front(), "knows the names of 6 of the 5000 tasks");
  const detail::TargetModel learned =
      detail::with_model_file(folder / "model", detail::to_model).targets.front();
  CHECK(std::any_of(learned.training_tasks.begin(), learned.training_tasks.end(),
                    [](const std::string& name) { return std::stoi(name.substr(1)) > 4900; }));
  const std::span<const double> weights = learned.profiles.weights.values<double>();
  CHECK(weights.front() == 1);
  CHECK(std::accumulate(weights.begin(), weights.end(), 0.0) == doctest::Approx(5000));
}

TEST_CASE("old tasks are rehearsed in proportion to their weights") {
  detail::TargetModel learned{.scaling = {.means = {0, 0}, .deviations = {1, 1}, .log_scales = {0}}};
  learned.profiles = {.probes = Tensor::full({2, 1}, 0),
                      .of_tasks = Tensor({2, 2}, {0, 0, 1, 1}),
                      .weights = Tensor({2}, {9, 1})};
  Batches batches{.slots = {{.support_rows = 1, .query_rows = 1}}};
  detail::add_rehearsal(learned, {}, batches);
  double second = 0;
  for (std::size_t iteration = 0; iteration < 200; ++iteration) {
    for (const Batches::Slot& slot : std::span(batches.slots).subspan(1))
      second += slot.weight * batches.draw(iteration, slot.number).query.y.item() / 200;
  }
  CHECK(second == doctest::Approx(1).epsilon(0.03));
}

}  // namespace
}  // namespace tanml::meta
