#include "training_job.hpp"

#include <fmt/format.h>

#include "common/output.hpp"
#include "common/progress.hpp"
#include "interruption.hpp"

namespace tanml::apps {
namespace {

namespace fs = std::filesystem;

std::string checkpoint_of(const std::string& model) { return model + ".checkpoint"; }

std::string status_of(const meta::Progress& progress) {
  return fmt::format("objective {:.4g}", progress.objective) +
         (progress.validation_loss ? fmt::format("  validation {:.4g}", *progress.validation_loss) : "");
}

}  // namespace

Option TrainingFlags::add_to(Command& command) {
  const auto set_output = [this](const std::string& text) {
    if (text.empty()) throw Error("the name is empty");
    output = text;
  };
  const Option path =
      command.option("-o,--output", set_output, "Where to write the model").value_name("FILE");
  command.flag("--resume", resume, "Go on from FILE.checkpoint, which a stopped run left").needs(path);
  command.option("--checkpoint-seconds", checkpoint_seconds, "The time between checkpoints").within(0, 1e6);
  device.add_to(command);
  return path;
}

TrainingJob::TrainingJob(const TrainingFlags& flags, const std::string& source) : flags_(flags) {
  if (has_other_ranks() && source == "-") throw UsageError("only one rank gets standard input: name a file");
  if (flags.output.empty()) return;
  check_distinct(flags.output, source);
  check_distinct(checkpoint_of(flags.output), source);
  if (cluster_.leads()) check_writable(flags.output);
}

/// Beside the model, unless that goes to a device or a pipe.
meta::CheckpointOptions TrainingJob::prepare_checkpoints() const {
  if (flags_.output.empty() || fs::is_other(flags_.output)) return {};
  const std::string path = checkpoint_of(flags_.output);
  if (cluster_.leads() && !flags_.resume && fs::exists(path)) {
    fs::rename(path, path + ".old");
    note(fmt::format("Without --resume, training starts afresh. The last checkpoint is kept as {}.old.",
                     path));
  }
  return {.path = path,
          .resume = flags_.resume,
          .interval = std::chrono::duration<double>(flags_.checkpoint_seconds)};
}

void TrainingJob::run(const std::function<AnyModel(const meta::RunOptions&)>& train) const {
  meta::RunOptions run{.device = flags_.device.open(),
                       .note = notes(),
                       .checkpoint = prepare_checkpoints(),
                       .ranks = cluster_.ranks()};
  Interruption interruption(Interruption::IfIgnored::take);
  try {
    ProgressBar bar;
    std::optional<meta::Progress> latest;
    run.progress = [&](const meta::Progress& progress) {
      latest = progress;
      return true;
    };
    run.phase = [&](const meta::Phase& phase) {
      // The iterations since the last checkpoint are saved first. No other phase has anything to save.
      const bool training = phase.name == "training" && latest;
      interruption.put_off(training);
      if (cluster_.leads() && training) {
        // This counts a forecast's back-test too.
        bar.update(phase.name, latest->iteration, latest->iterations, status_of(*latest));
      } else if (cluster_.leads()) {
        bar.update(phase.name, phase.done, phase.total);
      }
      return !interruption.requested();
    };
    const AnyModel trained = train(run);
    interruption.put_off(true);
    if (!cluster_.leads() || flags_.output.empty()) return;
    std::visit([&](const auto& model) { model.save(flags_.output); }, trained);
    if (!run.checkpoint.path.empty()) fs::remove(run.checkpoint.path);
    note(fmt::format("Wrote the model to {}.", flags_.output));
  } catch (const Error& error) {
    // The signal ends the program before any caller could report this.
    if (!interruption.requested()) throw;
    run.note(fmt::format("tanml: {}", error.what()));
    if (fs::exists(run.checkpoint.path))
      run.note(fmt::format("The same command with --resume goes on from {}.", run.checkpoint.path.string()));
  }
}

}  // namespace tanml::apps
