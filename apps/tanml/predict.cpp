#include <iostream>
#include <memory>

#include "commands.hpp"
#include "common/progress.hpp"
#include "image_jobs.hpp"
#include "tanml/meta/images.hpp"

namespace tanml::apps {
namespace {

struct PredictFlags {
  ModelJobFlags job;
  std::string support;
  std::vector<std::string> more_images;
};

void predict(PredictFlags flags) {
  if (!flags.support.empty()) {
    flags.more_images.insert(flags.more_images.begin(), flags.job.data.path);
    return predict_images(meta::ImageModel::load(flags.job.model), flags.job, flags.support,
                          flags.more_images);
  }
  const auto model = meta::load_any_model(flags.job.model);
  if (std::holds_alternative<meta::ImageModel>(model))
    throw UsageError("a model of images needs --support: a folder with a few examples of each class");
  if (!flags.more_images.empty()) throw UsageError("a model of a table takes one table");
  const ModelJob job = flags.job.read_table_for(std::get<meta::Model>(model));
  job.table.write_predictions(std::cout, job.model.predict(job.table, job.run));
  if (job.table.open_row_count() == 0) note("Every row has a target. Leave it empty in the rows to predict.");
}

}  // namespace

void add_predict_command(Command& program) {
  const auto flags = std::make_shared<PredictFlags>();
  Command command = program.subcommand(
      {.name = "predict",
       .summary = "Adapt to each task's known targets, and predict those that are empty; or label images",
       .example = "tanml predict visits.safetensors new-patients.csv > predictions.csv\n"
                  "tanml predict characters.safetensors --support examples/ a.png b.jpg"});
  flags->job.add_to(command);
  command.files("IMAGE", flags->more_images,
                "With --support, DATA is the first image to label, and these are more");
  command.option("--support", flags->support, "A folder or archive with a folder of examples for each class")
      .value_name("FOLDER");
  command.on_run([flags] { predict(*flags); });
}

}  // namespace tanml::apps
