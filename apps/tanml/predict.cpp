#include <fmt/format.h>

#include <iostream>

#include "commands.hpp"
#include "jobs/image_jobs.hpp"

namespace tanml::apps {
namespace {

struct PredictFlags {
  ModelJobFlags job;
  meta::PredictOptions options;
  std::string support;
  std::vector<std::string> more_images;
};

void check_share(const char* flag, double share) {
  if (!(share > 0 && share < 1))
    throw UsageError(fmt::format("{} has {}, but must be above 0 and below 1", flag, share));
}

void predict(const PredictFlags& flags) {
  check_share("--level", flags.options.level);
  for (const double level : flags.options.quantiles) check_share("--quantiles", level);
  if (!flags.support.empty()) {
    if (flags.options != meta::PredictOptions())
      throw UsageError("--quantiles and --level do not apply to images");
    return predict_images(flags.job, flags.support, flags.more_images);
  }
  const auto model = meta::load_any_model(flags.job.model);
  if (std::holds_alternative<meta::ImageModel>(model))
    throw UsageError("a model of images needs --support: a folder with a few examples of each class");
  if (!flags.more_images.empty()) throw UsageError("a model of a table takes one table");
  const auto& of_table = std::get<meta::Model>(model);
  const meta::Table table = flags.job.data.read(of_table.columns());
  table.write_predictions(std::cout, of_table.predict(table, flags.job.run(), flags.options));
  if (table.open_row_count() == 0) note("Every row has a target. Leave it empty in the rows to predict.");
}

}  // namespace

void add_predict_command(Command& program) {
  Command command = program.subcommand(
      {.name = "predict",
       .summary = "Adapt to each task's known targets, and predict those that are empty; or label images",
       .example = "tanml predict visits.safetensors new-patients.csv > predictions.csv\n"
                  "tanml predict characters.safetensors --support examples/ a.png b.jpg"});
  auto& flags = command.on_run(predict);
  flags.job.add_to(command);
  command.option("--level", flags.options.level, "The share of values that lower and upper are to hold")
      .value_name("P");
  command.option("--quantiles", flags.options.quantiles, "Add a column for each, such as 0.1,0.5,0.9")
      .value_name("Q,...");
  command.files("IMAGE", flags.more_images,
                "With --support, DATA is the first image to label, and these are more");
  command.option("--support", flags.support, "A folder or archive with a folder of examples for each class")
      .value_name("FOLDER");
}

}  // namespace tanml::apps
