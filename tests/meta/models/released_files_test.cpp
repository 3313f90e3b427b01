// Files that earlier versions wrote. They are never replaced: a new format version gets a new folder.
#include <filesystem>
#include <fstream>

#include "fixtures.hpp"
#include "support/messages.hpp"
#include "support/scratch.hpp"
#include "tanml/meta/images.hpp"

namespace tanml::meta {
namespace {

const std::filesystem::path version1 = TANML_SOURCE_DIR "/tests/released/version1";

TEST_CASE("a version 1 model of each algorithm predicts what it did when it was saved") {
  std::ifstream expected(version1 / "predictions.txt");
  std::size_t models = 0;
  double first = 0;
  double second = 0;
  for (std::string name; expected >> name >> first >> second; ++models) {
    CAPTURE(name);
    const Model model = Model::load(version1 / (name + ".safetensors"));
    const Tensor predictions = predicted(model, Table::read(version1 / "new.csv", model.columns()));
    CHECK(predictions[0] == doctest::Approx(first).epsilon(1e-4));
    CHECK(predictions[1] == doctest::Approx(second).epsilon(1e-4));
  }
  CHECK(models == 8);
}

TEST_CASE("a version 1 model that is saved again predicts the same bits, and can be updated") {
  const test::Scratch folder;
  for (const std::string name :
       {"shops", "shops-without", "shops-paper", "lines-batches", "lines-landmarks"}) {
    CAPTURE(name);
    const Model old = Model::load(version1 / (name + ".safetensors"));
    const Table table = Table::read(version1 / (name.substr(0, 5) + ".csv"), old.columns());
    old.save(folder / name);
    const Model saved = Model::load(folder / name);
    CHECK(saved.settings() == old.settings());
    CHECK(saved.parameters() == old.parameters());
    const auto error = [&](const Model& model) { return model.evaluate(table).front().overall.model.rmse; };
    CHECK(error(saved) == error(old));
    const Model updated = old.updated(table, {.iterations = 2});
    CHECK(updated.training_task_count() == old.training_task_count() + table.task_count());
    CHECK(error(updated) < 1.5 * error(old));
  }
}

TEST_CASE("a version 3 model predicts a long task as it did, also when it is saved again") {
  const std::filesystem::path version3 = version1.parent_path() / "version3";
  const test::Scratch folder;
  Model::load(version3 / "curves.safetensors").save(folder / "curves.safetensors");
  for (const std::filesystem::path& path : {version3 / "curves.safetensors", folder / "curves.safetensors"}) {
    const Model model = Model::load(path);
    const Prediction found = model.predict(Table::read(version3 / "long.csv", model.columns()))[0].values;
    CHECK(found.mean[0] == doctest::Approx(17.299756).epsilon(1e-6));
    CHECK(found.mean[1] == doctest::Approx(15.817315).epsilon(1e-6));
    CHECK(found.lower[0] == doctest::Approx(16.759846).epsilon(1e-6));
    CHECK(found.upper[1] == doctest::Approx(16.301729).epsilon(1e-6));
  }
}

TEST_CASE("a version 1 model of images labels a support image as its own class") {
  const ImageModel model = ImageModel::load(version1 / "images.safetensors");
  Random random(0);
  const std::vector<ImageClass> support{{"a", random.normal_tensor({1, 8, 8, 1})},
                                        {"b", random.normal_tensor({1, 8, 8, 1})}};
  CHECK(model.predict(support, support[1].images)[1] > 0.9);
}

}  // namespace
}  // namespace tanml::meta
