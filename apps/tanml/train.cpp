#include <fmt/format.h>

#include <filesystem>

#include "commands.hpp"
#include "jobs/image_jobs.hpp"
#include "setting_flags.hpp"

namespace tanml::apps {
namespace {

struct TrainFlags {
  DataFlags data;
  ColumnFlags columns;
  meta::Settings settings;
  TrainingFlags training;
};

void train(const TrainFlags& flags) {
  const bool names_columns = !flags.columns.named.task.empty() || !flags.columns.named.targets.empty();
  const bool names_episodes = flags.settings.ways || flags.settings.shots;
  if (names_columns && names_episodes)
    throw UsageError("--task and --target are for a table, and --ways and --shots for images");
  if (!names_columns) {
    if (!names_episodes && !std::filesystem::is_directory(flags.data.path)) {
      throw UsageError(fmt::format(
          "{:?} is not a folder: a table needs --task and --target, and an archive of images --ways",
          flags.data.path));
    }
    if (flags.data.has_conventions() || flags.columns.has_features())
      throw UsageError("the options that --help lists under Table do not apply to images");
    meta::Settings settings = flags.settings;
    settings.ways = settings.ways.value_or(meta::ImageEpisodeOptions().ways);
    return train_on_images(flags.data.path, complete_or_refuse(settings), flags.training);
  }
  const meta::Columns columns = flags.columns.columns();
  complete_or_refuse(flags.settings);
  const TrainingJob job(flags.training, flags.data.path);
  if (job.has_other_ranks()) {
    return job.run([&](const meta::RunOptions& run) {
      return meta::Model::train_file(flags.data.path, columns, flags.settings, run, flags.data.options);
    });
  }
  meta::Table table = flags.data.read(columns, job.notes());
  job.run(
      [&](const meta::RunOptions& run) { return meta::Model::train(std::move(table), flags.settings, run); });
}

}  // namespace

void add_train_command(Command& program) {
  Command command = program.subcommand(
      {.name = "train",
       .summary = "Meta-train a model on a table of tasks, or on classes of images",
       .example =
           "tanml train visits.csv --task patient --order minute --target value -o visits.safetensors\n"
           "tanml train characters/ --ways 5 --shots 1 -o characters.safetensors"});
  auto& flags = command.on_run(train);
  flags.data.add_to(command, "A table with a row for each observation, or images in a folder for each class");
  flags.data.add_wide_to(command);
  flags.columns.add_to(command);
  flags.training.add_to(command).required();
  add_setting_flags(command, flags.settings);
  add_image_setting_flags(command, flags.settings);
}

}  // namespace tanml::apps
