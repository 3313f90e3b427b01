#include <cmath>
#include <iterator>

#include "fixtures.hpp"
#include "meta/table/visits.hpp"
#include "models/format/model_file.hpp"
#include "support/messages.hpp"
#include "support/property.hpp"
#include "support/scratch.hpp"

namespace tanml::meta {
namespace {

class SavedModel {
 protected:
  detail::Safetensors contents() const {
    std::istringstream file(folder.read("model"));
    return detail::decode_safetensors(file);
  }

  Model load(const detail::Safetensors& changed) const {
    return Model::load(folder.write("changed", detail::encode_safetensors(changed)));
  }

  Model load_resealed(const detail::Safetensors& changed) const {
    return Model::load(folder.write("changed", detail::seal(changed, detail::model_format)));
  }

  SavedModel() { model.save(folder / "model"); }

  test::Scratch folder;
  Model model =
      Model::train(table_of("a,1,10\na,3,30\n\"Zoë \"\"Z\"\"\",1,10\n\"Zoë \"\"Z\"\"\",3,30\n", true),
                   {.algorithm = AlgorithmKind::tanml, .iterations = 3, .seed = 7});
};

TEST_CASE_FIXTURE(SavedModel, "a loaded model is the one that was saved") {
  const Model loaded = Model::load(folder / "model");
  CHECK(loaded.columns() == model.columns());
  CHECK(loaded.settings() == model.settings());
  CHECK(loaded.training_tasks() == std::vector<std::string>{"a", "Zoë \"Z\""});
  const Table table = table_of("p,1,12\np,2,\n", true);
  CHECK(predicted(loaded, table) == predicted(model, table));
}

TEST_CASE_FIXTURE(SavedModel, "a model's metadata has the documented keys") {
  std::map<std::string, std::string> metadata = contents().metadata;
  CHECK(metadata["format"] == "tanml");
  CHECK(metadata["format_version"] == "4");
  CHECK(metadata["columns.task"] == "id");
  CHECK(metadata["columns.targets"] == R"(["y"])");
  CHECK(metadata["columns.features"] == R"(["x"])");
  CHECK(metadata["columns.order"] == "x");
  CHECK(metadata["target0.scaling.means"] == "[2.0,20.0]");
  CHECK(metadata["target0.scaling.deviations"] == "[1.0,10.0]");
  CHECK(metadata["settings.algorithm"] == "tanml");
  CHECK(metadata["target0.spec.covariance"] == "effects,bends,drift");
  CHECK(metadata["target0.spec.algorithm.kernel"] == "gaussian");
  CHECK(metadata["settings.seed"] == "7");
  CHECK(metadata["target0.tasks.validation"] == "[]");
}

TEST_CASE_FIXTURE(SavedModel, "a model with a changed number or setting is refused") {
  detail::Safetensors changed = contents();
  SUBCASE("number") {
    float& number = changed.tensors.at("target0.theta0.0").values<float>()[0];
    number = std::nextafter(number, 9.0F);
  }
  SUBCASE("setting") { changed.metadata["settings.activation"] = "tanh"; }
  SUBCASE("missing tensor") { changed.tensors.erase("target0.theta0.1"); }
  CHECK_FAILS(load(changed), "changed: the checksum does not match");
}

TEST_CASE_FIXTURE(SavedModel, "a newer model or another program's file is refused as such") {
  detail::Safetensors changed = contents();
  changed.metadata["format_version"] = "5";
  CHECK_FAILS(load(changed), "format version \"5\", and this tanml reads up to version 4");
  changed.metadata = {{"format", "pt"}};
  CHECK_FAILS(load(changed), "not a tanml model");
}

TEST_CASE_FIXTURE(SavedModel, "a model predicts by its spec, and its settings are not completed") {
  detail::Safetensors changed = contents();
  changed.metadata["settings.recipe"] = "paper";
  changed.metadata.erase("settings.hidden");
  const Model loaded = load_resealed(changed);
  CHECK(!loaded.settings().hidden);
  const Table table = table_of("p,1,12\np,2,\n", true);
  CHECK(predicted(loaded, table) == predicted(model, table));
}

TEST_CASE_FIXTURE(SavedModel,
                  "a spec with a gap, an unknown part or an impossible size is refused as it loads") {
  const auto load_with = [&](const std::string& name, const std::string& value) {
    detail::Safetensors changed = contents();
    changed.metadata["target0.spec." + name] = value;
    if (value.empty()) changed.metadata.erase("target0.spec." + name);
    return load_resealed(changed);
  };
  CHECK_FAILS(load_with("warp", ""), "the metadata has no \"target0.spec.warp\"");
  CHECK_FAILS(load_with("algorithm.landmarks", ""), "the algorithm has no \"landmarks\"");
  CHECK_FAILS(load_with("covariance", "drift,tides"),
              "covariance term \"tides\", and this tanml does not: upgrade");
  CHECK_FAILS(load_with("likelihood", "poisson"), "likelihood \"poisson\"");
  CHECK_FAILS(load_with("algorithm", "leo"), "algorithm \"leo\"");
  detail::Safetensors newer = contents();
  newer.metadata["settings.algorithm"] = "leo";
  CHECK_FAILS(load_resealed(newer), "the model may need a newer tanml");
  CHECK_FAILS(load_with("hidden", "1000000"), "a hidden width is 1000000");
  CHECK_FAILS(load_with("seed", "x"), "target0.spec.seed: \"x\" is not a whole number");
}

/// With every kind of column.
Table mixed_table() {
  return read_visits(
      "id,day,ward,dose,y,z\na,2024-01-01,x,1,2,ill\na,2024-01-02,y,,3,well\na,2024-01-09,,2,4,ill\n"
      "b,2024-01-01,y,5,1,well\nb,2024-01-02,x,2,1,ill\nb,2024-01-12,x,2,,\n",
      {.targets = {"y", "z"}, .order = "day"});
}

TEST_CASE("categories and cycles and several targets survive a model file") {
  const test::Scratch folder;
  const Model model = Model::train(mixed_table(), {.iterations = 3});
  model.save(folder / "model");
  const std::vector<TargetPrediction> loaded = Model::load(folder / "model").predict(mixed_table());
  for (std::size_t target = 0; target < 2; ++target) {
    CHECK(loaded.at(target).values.mean == model.predict(mixed_table())[target].values.mean);
  }
}

TEST_CASE("a model of classes with a likelihood of numbers is refused as it loads") {
  const test::Scratch folder;
  Model::train(mixed_table(), {.iterations = 1}).save(folder / "model");
  std::istringstream file(folder.read("model"));
  detail::Safetensors contents = detail::decode_safetensors(file);
  contents.metadata["target1.spec.likelihood"] = "student";
  CHECK_FAILS(Model::load(folder.write("changed", detail::seal(contents, detail::model_format))),
              "the likelihood \"student\" is not for classes");
}

TEST_CASE_FIXTURE(SavedModel, "a version 1 file cannot fill the memory with copies of its settings") {
  detail::Safetensors changed = contents();
  changed.metadata["settings.frozen"] = std::string(1'000'000, '0');
  changed.metadata["columns.targets"] = detail::encode_list(std::vector<std::string>(100, "y"));
  detail::FileFormat format = detail::model_format;
  format.version = 1;
  CHECK_FAILS(Model::load(folder.write("changed", detail::seal(changed, format))),
              "the settings are too long for so many targets");
}

TEST_CASE("a model that is changed and sealed again predicts or is refused") {
  const test::Scratch folder;
  const Table table = mixed_table();
  Model::train(table, {.iterations = 1}).save(folder / "model");
  std::istringstream file(folder.read("model"));
  const detail::Safetensors original = detail::decode_safetensors(file);

  // One entry takes another's value, which keeps it plausible, or goes.
  const auto disturb = [](auto& entries, std::size_t changed, std::size_t source) {
    const auto entry = [&](std::size_t i) {
      return std::next(entries.begin(), std::ptrdiff_t(i % entries.size()));
    };
    entry(changed)->second = entry(source)->second;
    if (source % 8 == 0) entries.erase(entry(changed));
  };
  test::check_property([&](bool tensor, std::uint8_t changed, std::uint8_t source) {
    detail::Safetensors contents = original;
    tensor ? disturb(contents.tensors, changed, source) : disturb(contents.metadata, changed, source);
    try {
      const Model model = Model::load(folder.write("changed", detail::seal(contents, detail::model_format)));
      RC_ASSERT(std::isfinite(predicted(model, table).item()));
    } catch (const Error& error) {
      RC_ASSERT(!std::string(error.what()).empty());
    }
  });
}

TEST_CASE("task names too many for a model file are refused before training") {
  std::vector<NamedPoints> tasks;
  tasks.reserve(3000);
  // JSON spends 6 bytes on a control character, so these come to 18 MB.
  for (int task = 0; task < 3000; ++task) {
    tasks.push_back(
        {std::string(1000, '\1') + std::to_string(task), {Tensor({2, 1}, {1, 2}), Tensor({2}, {1, 2})}});
  }
  const Table table({.task = "id", .targets = {"y"}, .features = {"x"}}, tasks);
  CHECK_FAILS(Model::train(table), "a model file cannot hold the names of these tasks");
}

}  // namespace
}  // namespace tanml::meta
