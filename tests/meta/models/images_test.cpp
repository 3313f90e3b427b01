#include "tanml/meta/images.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <sstream>

#include "models/format/model_file.hpp"
#include "models/images/temperature.hpp"
#include "support/messages.hpp"
#include "support/scratch.hpp"

namespace tanml::meta {
namespace {

/// Each class is a random 8 × 8 pattern, and its images are that with noise.
std::vector<ImageClass> noisy_patterns(std::size_t classes, std::uint64_t seed, double noise = 0.5) {
  Random random(seed);
  std::vector<ImageClass> all;
  while (all.size() < classes) {
    const Tensor pattern = random.normal_tensor({64});
    Tensor images = random.normal_tensor({4, 8, 8, 1}, noise);
    for (std::size_t i = 0; i < images.size(); ++i) images.values<double>()[i] += pattern[i % 64];
    all.push_back({std::to_string(all.size()), images});
  }
  return all;
}

Settings small_network(std::optional<AlgorithmKind> algorithm, std::size_t iterations) {
  return {.algorithm = algorithm,
          .without = std::vector{Part::distortions},
          .ways = 3,
          .image_size = 8,
          .hidden = std::vector<std::size_t>{4},
          .batch = 4,
          .iterations = iterations};
}

double average(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

std::vector<float> row_of(const Tensor& x, std::size_t row) {
  const auto values = x.values<float>().subspan(row * x.shape()[1], x.shape()[1]);
  return {values.begin(), values.end()};
}

TEST_CASE("an episode has each class under one label and no image twice") {
  const ImageEpisodes exact(noisy_patterns(9, 0, 0), {.ways = 3, .image_size = 8, .rotations = true});
  const ImageEpisodes noisy(noisy_patterns(9, 0), {.ways = 3, .shots = 2, .queries = 2, .image_size = 8});
  std::set<std::vector<float>> first_classes;
  for (std::uint64_t number = 0; number < 30; ++number) {
    const Task task = exact.draw(number);
    CHECK(task.support.x == task.query.x);
    CHECK(task.support.y == task.query.y);
    first_classes.insert(row_of(task.support.x, 0));

    const Task other = noisy.draw(number);
    std::set<std::vector<float>> images;
    for (std::size_t row = 0; row < 6; ++row)
      images.insert({row_of(other.support.x, row), row_of(other.query.x, row)});
    CHECK(images.size() == 12);
  }
  CHECK(first_classes.size() > 9);  // Turned classes are new ones.
  CHECK(noisy.draw(3).query.x == noisy.draw(3).query.x);
}

TEST_CASE("an image is averaged down to the predictor's size and standardised") {
  Tensor images = Tensor::full({2, 4, 4, 1}, 7);
  for (const std::size_t pixel : {0, 5, 14, 15, 16, 21, 30, 31}) images.values<double>()[pixel] = 9;
  const Task task = ImageEpisodes({{"a", images}, {"b", images}}, {.ways = 2, .image_size = 2}).draw(0);
  CHECK(row_of(task.support.x, 0) == std::vector<float>{1, -1, -1, 1});
}

TEST_CASE("classes with too few images are left out or refused") {
  std::vector<ImageClass> classes = noisy_patterns(3, 0);
  classes[0].images = Tensor::full({1, 8, 8, 1}, 0);
  std::string noted;
  CHECK(ImageEpisodes(classes, {.ways = 2}, [&](const std::string& note) { noted = note; })
            .class_names()
            .size() == 2);
  CHECK_CONTAINS(noted, "Left out 1 of the classes");
  CHECK_FAILS(ImageEpisodes(classes, {.ways = 3}), "3 ways need as many classes with 2 images or more");
  classes[1].images = Tensor::full({2, 8, 7, 1}, 0);
  CHECK_FAILS(ImageEpisodes(classes, {.ways = 2}), "class \"1\" have shape (2, 8, 7, 1)");
}

TEST_CASE("the ridge head and each algorithm label classes that they have not seen") {
  const ImageEpisodes unseen(noisy_patterns(20, 1), {.ways = 3, .image_size = 8});
  for (const auto algorithm :
       {std::optional<AlgorithmKind>(), std::optional(AlgorithmKind::maml),
        std::optional(AlgorithmKind::meta_sgd), std::optional(AlgorithmKind::generalized_meta_sgd),
        std::optional(AlgorithmKind::tanml)}) {
    CAPTURE(algorithm.has_value() ? static_cast<int>(*algorithm) : -1);
    const ImageModel model = ImageModel::train(noisy_patterns(20, 0), small_network(algorithm, 300));
    const ImageEvaluation scores = model.evaluate(unseen, 60);
    CHECK(average(scores.model) > (algorithm ? 0.55 : 0.9));  // Chance is a third.
    CHECK(average(scores.nearest_neighbour) == 1);
  }
}

TEST_CASE("the mean probability of the chosen class is near the accuracy at other ways and shots") {
  const std::vector<ImageClass> unseen = noisy_patterns(60, 1, 2);
  // The published ProtoNet learns no scale, so its logits alone are far too sure.
  Settings settings = small_network(AlgorithmKind::protonet, 10);
  settings.recipe = Recipe::paper;
  const auto gap = [&](const ImageModel& model, std::size_t ways, std::size_t shots) {
    const auto [scores, probabilities] =
        model.calibration({unseen, {.ways = ways, .shots = shots, .image_size = 8}}, 1000 / ways);
    return std::abs(average(probabilities) - average(scores.model));
  };
  settings.validation = 0.8;
  const ImageModel model = ImageModel::train(noisy_patterns(80, 0, 2), settings);
  for (const std::size_t ways : {3, 12}) {
    for (const std::size_t shots : {1, 3}) CHECK(gap(model, ways, shots) < 0.07);
  }
  settings.validation = 0;
  CHECK(gap(ImageModel::train(noisy_patterns(16, 0, 2), settings), 12, 1) > 0.2);
}

TEST_CASE("validation classes change the probabilities that a saved model gives and no weight") {
  const test::Scratch folder;
  std::vector<ImageClass> classes = noisy_patterns(20, 0, 2);
  ImageModel::train(classes, small_network(AlgorithmKind::maml, 3)).save(folder / "model");
  const ImageModel model = ImageModel::load(folder / "model");
  const auto held_out = std::span(model.training_classes()).last(5);
  std::erase_if(classes, [&](const ImageClass& own) { return std::ranges::count(held_out, own.name) > 0; });
  std::string noted;
  const ImageModel plain = ImageModel::train(classes, small_network(AlgorithmKind::maml, 3),
                                             {.note = [&](const std::string& note) { noted = note; }});
  CHECK_CONTAINS(noted, "will not be calibrated: --validation 0.1 holds out fewer than 5 of the 15 classes");
  CHECK(model.is_calibrated());
  CHECK(!plain.is_calibrated());
  CHECK(model.parameters() == plain.parameters());
  const std::span<const ImageClass> support = std::span(classes).first(3);
  CHECK(model.predict(support, classes[3].images) != plain.predict(support, classes[3].images));
}

TEST_CASE("a class that is there twice is not held out") {
  std::vector<ImageClass> classes = noisy_patterns(20, 0);
  for (std::size_t i = 0; i < 15; ++i) classes.push_back({"copy", classes[i].images});
  const ImageModel model = ImageModel::train(classes, small_network({}, 1));
  const auto held_out = std::span(model.training_classes()).last(5);
  CHECK(std::set(held_out.begin(), held_out.end()) == std::set<std::string>{"15", "16", "17", "18", "19"});
}

TEST_CASE("a model that is not calibrated is told the cause") {
  std::string noted;
  const RunOptions run{.note = [&](const std::string& note) { noted = note; }};
  std::vector<ImageClass> classes = noisy_patterns(24, 0);
  Settings settings = small_network({}, 1);
  settings.ways = 20;
  ImageModel::train(classes, settings, run);
  CHECK_CONTAINS(noted, "training for 20 ways leaves 4 of the 24 classes");
  for (std::size_t i = 0; i < 10; ++i) classes[i].images = classes[i + 10].images;
  ImageModel::train(classes, small_network({}, 1), run);
  CHECK_CONTAINS(noted, "20 of the 24 classes are copies");
}

TEST_CASE("a temperature does not follow its power of the ways beyond those that were fitted") {
  const auto temperature = detail::Temperature::from_list({0, 2, 0, 6});
  CHECK(temperature.at({3, 1}) == doctest::Approx(9));
  CHECK(temperature.at({20, 1}) == doctest::Approx(36));
}

TEST_CASE("a model file with a damaged temperature is refused") {
  const test::Scratch folder;
  ImageModel::train(noisy_patterns(20, 0), small_network({}, 1)).save(folder / "model");
  std::istringstream file(folder.read("model"));
  auto contents = detail::unseal(file, detail::model_format);
  const auto load_with = [&](const std::string& temperature) {
    contents.metadata.at("images.temperature") = temperature;
    return ImageModel::load(folder.write("changed", detail::seal(contents, detail::model_format)));
  };
  CHECK(load_with("[1,0,0,5]").is_calibrated());
  CHECK_FAILS(load_with("[1,0,0,0]"), "temperature");
  CHECK_FAILS(load_with("[1,0]"), "temperature");
  CHECK_FAILS(load_with("[1000,0,0,5]"), "temperature");
  CHECK_THROWS_AS(load_with("[null,0,0,5]"), Error);
  CHECK_FAILS(load_with("warm"), "not a list of numbers");
}

TEST_CASE("a run that is stopped in training and in calibration resumes to the same model of images") {
  const test::Scratch folder;
  const std::vector<ImageClass> classes = noisy_patterns(20, 0);
  const Settings settings = small_network({}, 4);
  const RunOptions resuming{.checkpoint = {.path = folder / "run", .resume = true}};
  for (const std::string name : {"training", "calibrating"}) {
    RunOptions stopping = resuming;
    stopping.phase = [&](const Phase& phase) { return phase.name != name; };
    CHECK_THROWS_AS(ImageModel::train(classes, settings, stopping), Stopped);
  }
  const ImageModel resumed = ImageModel::train(classes, settings, resuming);
  CHECK(resumed.is_calibrated());
  resumed.save(folder / "resumed");
  ImageModel::train(classes, settings).save(folder / "straight");
  CHECK(folder.read("resumed") == folder.read("straight"));
}

TEST_CASE("a checkpoint of images that names no validation share resumes with a share of 0") {
  const test::Scratch folder;
  const std::vector<ImageClass> classes = noisy_patterns(6, 0);
  Settings settings = small_network({}, 4);
  settings.validation = 0;
  const RunOptions run{.checkpoint = {.path = folder / "run", .resume = true}};
  const ImageModel straight = ImageModel::train(classes, settings, run);
  constexpr detail::FileFormat format{.name = "tanml-checkpoint", .noun = "checkpoint", .version = 1};
  std::istringstream file(folder.read("run"));
  auto contents = detail::unseal(file, format);
  REQUIRE(contents.metadata.erase("validation") == 1);
  folder.write("run", detail::seal(contents, format));
  CHECK_FAILS(ImageModel::train(classes, small_network({}, 4), run), R"(was "0", but is now "0.1")");
  CHECK(ImageModel::train(classes, settings, run).parameters() == straight.parameters());
}

TEST_CASE("a query image's prediction does not depend on the other query images") {
  const std::vector<ImageClass> support = noisy_patterns(3, 1);
  const Tensor all = Random(2).normal_tensor({70, 8, 8, 1});
  const std::span<const double> last = all.values<double>().last(64);
  for (const auto algorithm : {std::optional<AlgorithmKind>(), std::optional(AlgorithmKind::maml)}) {
    const ImageModel model = ImageModel::train(noisy_patterns(6, 0), small_network(algorithm, 5));
    const Tensor together = model.predict(support, all);
    const Tensor alone = model.predict(support, Tensor({1, 8, 8, 1}, std::vector(last.begin(), last.end())));
    for (std::size_t i = 0; i < 3; ++i)
      CHECK(together[std::size_t{69} * 3 + i] == doctest::Approx(alone[i]).epsilon(1e-5));
  }
}

TEST_CASE("a model of images survives its file and is told from one of a table") {
  const test::Scratch folder;
  const std::vector<ImageClass> support = noisy_patterns(7, 1);
  const ImageModel model = ImageModel::train(noisy_patterns(6, 0), small_network({}, 5));
  model.save(folder / "model");
  CHECK(std::holds_alternative<ImageModel>(load_any_model(folder / "model")));
  CHECK(ImageModel::load(folder / "model").predict(support, support[0].images) ==
        model.predict(support, support[0].images));
  CHECK_FAILS(Model::load(folder / "model"), "it is a model of images");
  CHECK_FAILS(ImageModel::train(noisy_patterns(6, 0), small_network(AlgorithmKind::maml, 1))
                  .predict(support, support[0].images),
              "there are 7 classes, but the model was trained with an algorithm for 3 ways");
}

TEST_CASE("the training of images has a rate for each group that a caller can replace") {
  CHECK(make_image_training({.algorithm = AlgorithmKind::meta_sgd, .hidden = {{2}}}, 1)
            .options.adam.group_rates == std::map<std::string, double>{{"theta0", 5e-3}, {"alpha", 0.01}});
}

TEST_CASE("settings for images that would have no effect are refused") {
  CHECK_FAILS((Settings{.recipe = Recipe::paper, .ways = 5}.completed()), "applies only to tanml");
  CHECK_FAILS((Settings{.algorithm = AlgorithmKind::tanml, .ways = 5, .ridge = true}.completed()),
              "the ridge head replaces the output layer");
  CHECK(Settings{.algorithm = AlgorithmKind::maml, .ways = 5, .ridge = true}.completed().ridge == true);
}

}  // namespace
}  // namespace tanml::meta
