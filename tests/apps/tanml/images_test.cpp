#include <nlohmann/json.hpp>

#include "apps/shell.hpp"
#include "support/pictures.hpp"

namespace tanml::test {
namespace {

TEST_CASE_FIXTURE(Shell, "a model of images is trained and scored and labels classes that it has not seen") {
  for (unsigned character = 0; character < 12; ++character) {
    for (unsigned copy = 0; copy < 3; ++copy)
      folder.write(fmt::format("{}/c{}/{}.png", character < 6 ? "old" : "new", character, copy),
                   character_file(character, copy));
  }
  folder.write("support/=first/0.png", character_file(20, 0));
  folder.write("support/second/0.png", character_file(21, 0));
  folder.write("a,b.png", character_file(21, 1));
  folder.write("c.png", character_file(20, 1));

  output("tanml train old --ways 5 --shots 1 --image-size 8 --hidden 8 --iterations 20 -o model");
  const auto scores = nlohmann::json::parse(
      output("tar -czf new.tgz new && tanml evaluate model new.tgz --episodes 20 --ways 6 --json"));
  CHECK(scores["model"]["accuracy"] > 0.9);
  CHECK(scores["model"]["mean_probability"] > 0.5);
  CHECK(scores["model"]["calibrated"] == false);
  CHECK(scores["classes_seen_in_training"] == 0);
  const std::string labels = output("tanml predict model --support support a,b.png c.png a,b.png");
  CHECK(labels.starts_with("image,prediction,probability\n\"a,b.png\",second,0."));
  CHECK_CONTAINS(labels, "\nc.png,'=first,0.");
  CHECK_CONTAINS(output("cat model | tanml info /dev/stdin"), "Learned for images");
  CHECK_CONTAINS(output("cat model | tanml evaluate /dev/stdin new --episodes 2"), "2 episodes of 5 ways");

  output("mkdir all && cp -r old new all");
  output("tanml train all --validation 0.5 --image-size 8 --hidden 8 --iterations 1 -o calibrated");
  CHECK_CONTAINS(output("tanml evaluate calibrated new --episodes 2"),
                 "mean probability of the chosen class");

  // ProtoNet is not tied to the ways that it was trained for.
  for (const std::string recipe : {"default", "paper"}) {
    output(
        "tanml train old --algorithm protonet --image-size 8 --hidden 8 --iterations 20 -o protonet "
        "--recipe " +
        recipe);
    CHECK(nlohmann::json::parse(output(
              "tanml evaluate protonet new --episodes 20 --ways 6 --json"))["model"]["accuracy"] > 0.9);
  }
  CHECK_CONTAINS(error("tanml train old --algorithm protonet --ridge -o model", 2),
                 "both replace the output layer");
  folder.write("table.csv", "task,y\na,1\na,2\n");
  CHECK_CONTAINS(error("tanml train table.csv --task task --target y --algorithm protonet -o model", 2),
                 "protonet applies to images");

  CHECK_CONTAINS(error("tanml predict model c.png", 2), "needs --support");
  CHECK_CONTAINS(error("tanml train new.tgz -o model", 2), "an archive of images --ways");
  CHECK_CONTAINS(error("tanml train old --order time -o model", 2), "do not apply to images");
  CHECK_CONTAINS(error("tanml evaluate model new --episodes 1", 2), "needs 2 or more");
  CHECK_CONTAINS(error("tanml train old --ways 7 -o model", 1), "7 ways need as many classes");
  CHECK_CONTAINS(error("tanml train old --without warp -o model", 2),
                 "warp is not a part of the ridge head for images");
}

}  // namespace
}  // namespace tanml::test
