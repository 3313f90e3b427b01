#include <algorithm>

#include "fixtures.hpp"
#include "support/messages.hpp"

namespace tanml::meta {
namespace {

TEST_CASE("every algorithm learns to tell parallel lines apart") {
  const Table training = table_of(parallel_lines("train", 32, 1));
  const Table unseen = table_of(parallel_lines("test", 32, 2));
  for (Settings settings : std::vector<Settings>{
           {.algorithm = AlgorithmKind::maml, .inner_rate = 0.4},
           {.algorithm = AlgorithmKind::meta_sgd, .adaptation_rate = 0.01},
           {.algorithm = AlgorithmKind::generalized_meta_sgd, .adaptation_rate = 0.01},
           {.algorithm = AlgorithmKind::tanml,
           .kernel = KernelKind::gaussian,
           .sigma2 = 8,
           .adaptation_rate = 0.01},
           {.algorithm = AlgorithmKind::tanml, .kernel = KernelKind::linear, .adaptation_rate = 0.001},
       }) {
    CAPTURE(settings.algorithm.value());
    settings.recipe = Recipe::paper;
    settings.hidden.emplace();
    settings.iterations = 500;
    settings.learning_rate = 0.01;
    // The best that ignores the support rows leaves the levels' variance, 4/3: an RMSE of 1.15.
    CHECK(Model::train(training, settings).evaluate(unseen).front().overall.model.rmse < 0.6);
  }
}

TEST_CASE("the seed alone decides the model") {
  const Table table = table_of(parallel_lines("p", 6));
  const auto parameters = [&](std::uint64_t seed) {
    return Model::train(table, {.iterations = 5, .seed = seed}).parameters();
  };
  CHECK(parameters(1) == parameters(1));
  CHECK(parameters(1) != parameters(2));
}

TEST_CASE("every setting of an algorithm changes what is learned") {
  const Table table = table_of(parallel_lines("p", 6));
  const auto check_each = [&](const Settings& base, const std::map<std::string, std::string>& changes) {
    const Parameters before = Model::train(table, base).parameters();
    for (const auto& change : changes) {
      CAPTURE(change.first);
      Settings changed = base;
      changed.set(change.first, change.second);
      CHECK(Model::train(table, changed).parameters() != before);
    }
  };
  check_each({.recipe = Recipe::paper, .algorithm = AlgorithmKind::maml, .iterations = 3},
             {{"inner-rate", "0.1"},
              {"inner-steps", "2"},
              {"hessian-free", "true"},
              {"hidden", "4"},
              {"activation", "tanh"},
              {"frozen", "0"},
              {"iterations", "4"},
              {"precision", "float64"}});
  check_each({.recipe = Recipe::paper, .algorithm = AlgorithmKind::generalized_meta_sgd, .iterations = 3},
             {{"mu", "5"}, {"whole-theta", "true"}});
  check_each(
      {.recipe = Recipe::paper, .kernel = KernelKind::mix, .iterations = 3},
      {{"sigma2", "9"}, {"mu", "5"}, {"regularizer", "l1"}, {"whole-theta", "true"}, {"kernel", "cosine"}});
  check_each({.recipe = Recipe::paper, .kernel = KernelKind::exponential, .iterations = 3},
             {{"nu", "0.05"}, {"kernel", "sinh"}, {"kernel", "polynomial"}});
  check_each({.kernel = KernelKind::polynomial, .iterations = 3}, {{"degree", "3"}, {"kernel", "sinh"}});
  check_each({.iterations = 3},
             {{"prototypes", "2"}, {"kernel", "mix"}, {"frozen", "none"}, {"whole-theta", "true"}});
  for (const char* part : {"warp", "gradient-similarity", "fit-similarity", "final-step", "process",
                           "fresh-splits", "shrinkage", "clipping", "schedule"}) {
    check_each({.algorithm = AlgorithmKind::tanml, .iterations = 3}, {{"without", part}});
  }
}

TEST_CASE("validation tasks are a share of the table that is not trained on") {
  const Table table = table_of(parallel_lines("p", 10));
  std::optional<double> validation_loss;
  const auto watch = [&](const Progress& progress) {
    validation_loss = progress.validation_loss;
    return true;
  };
  const Model model = Model::train(table, {.iterations = 100, .validation = 0.3}, {.progress = watch});
  CHECK(validation_loss.has_value());
  CHECK(model.training_tasks().size() == 7);
  REQUIRE(model.validation_tasks().size() == 3);
  for (const std::string& name : model.validation_tasks()) {
    CHECK(std::count(model.training_tasks().begin(), model.training_tasks().end(), name) == 0);
  }
  CHECK_FAILS(Model::train(table, {.validation = 0.99}), "leaves none of 10 tasks to train on");
}

TEST_CASE("training says which rows and tasks it leaves out") {
  std::vector<std::string> notes;
  const Table table = table_of("a,1,1\na,2,2\na,3,\nb,1,1\nb,2,\nc,1,\n");
  const Model model = Model::train(table, {.recipe = Recipe::paper, .iterations = 1}, noting(notes));
  CHECK(model.training_tasks() == std::vector<std::string>{"a"});
  CHECK(notes == std::vector<std::string>{"Left out 3 rows without a value of \"y\".",
                                          "Left out 2 tasks with fewer than two values of \"y\"."});
  Model::train(table, {.iterations = 1}, noting(notes));
  CHECK(notes.at(3) == "Left out 1 task with no value of \"y\".");
  CHECK_FAILS(Model::train(table_of("a,1,1\nb,1,1\n")),
              "in.csv: no task in column \"id\" has two rows with a value");
}

}  // namespace
}  // namespace tanml::meta
