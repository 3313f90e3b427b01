#include "commands.hpp"
#include "common/table_flags.hpp"
#include "jobs/training_job.hpp"

namespace tanml::apps {
namespace {

struct UpdateFlags {
  std::string model;
  DataFlags data;
  meta::UpdateOptions options;
  std::size_t iterations = 0;
  TrainingFlags training;
};

void update(const UpdateFlags& flags) {
  meta::UpdateOptions options = flags.options;
  if (flags.iterations > 0) options.iterations = flags.iterations;
  const TrainingJob job(flags.training, flags.data.path);
  if (job.has_other_ranks())
    throw UsageError("an update runs in one process: leave out mpirun, or use srun -n1");
  const meta::Model model = meta::Model::load(flags.model);
  const meta::Table table = flags.data.read(model.columns());
  job.run([&](const meta::RunOptions& run) { return model.updated(table, options, run); });
}

}  // namespace

void add_update_command(Command& program) {
  Command command = program.subcommand(
      {.name = "update",
       .summary = "Learn from new tasks or later rows, without the table that a model was trained on",
       .example = "tanml update visits.safetensors new-ward.csv -o visits-2.safetensors"});
  auto& flags = command.on_run(update);
  command.option("MODEL", flags.model, "What 'tanml train' wrote").required();
  flags.data.add_to(command,
                    "New tasks, or known ones with later rows, in the columns that the model was trained on");
  flags.data.add_wide_to(command);
  command.option("--most-landmarks", flags.options.most_landmarks, "That the model may have afterwards");
  command.option("--most-prototypes", flags.options.most_prototypes, "That the model may have afterwards")
      .within(0, 256);
  command.option("--iterations", flags.iterations, "Steps of Adam; 0 takes as many as training did")
      .within(0, meta::TrainOptions::most_iterations);
  flags.training.add_to(command).required();
}

}  // namespace tanml::apps
