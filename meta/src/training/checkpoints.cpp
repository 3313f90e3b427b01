#include "training/checkpoints.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "io/file.hpp"
#include "io/sealed_file.hpp"
#include "io/text.hpp"
#include "learner/setting_text.hpp"
#include "table/columns.hpp"

namespace tanml::meta::detail {
namespace {

constexpr FileFormat checkpoint_format{.name = "tanml-checkpoint", .noun = "checkpoint", .version = 1};

/// All ranks get the same answer.
bool ranks_agree(const Safetensors& contents, const Ranks& ranks) {
  if (ranks.count == 1 || !ranks.sum) return true;  // The trainer refuses the second.
  Checksum checksum;
  checksum.add(checksum_of(contents));
  std::vector<double> all(ranks.count);
  all.at(ranks.rank) = static_cast<double>(checksum.value() >> 12);
  ranks.sum(all);
  return std::count(all.begin(), all.end(), all.front()) == std::ssize(all);
}

}  // namespace

std::string table_checksum(const TableData& table) {
  const Columns& columns = table.columns;
  Checksum checksum;
  checksum.add(encode_list(columns.targets));
  if (columns.order) checksum.add(*columns.order + to_text(*columns.time_origin));
  if (columns.weight) checksum.add(*columns.weight);
  for (const std::string& name : value_columns(columns)) checksum.add(name + to_text(columns.kinds.at(name)));
  for (const Column& column : table.cells) {
    checksum.add(bytes_of(std::span(column.values)));
    checksum.add(encode_list(column.categories));
    if (!column.zones.empty()) checksum.add(bytes_of(std::span(column.zones)));
  }
  for (const TaskRows& task : table.tasks) {
    checksum.add(task.name);
    checksum.add(bytes_of(std::span(task.rows)));
  }
  return checksum.text();
}

Checkpoints::Checkpoints(const std::function<std::string()>& checksum, const Settings& settings,
                         const RunOptions& run)
    : run_(run) {
  if (run.checkpoint.path.empty() && run.ranks.count == 1) return;
  contents_.metadata["data"] = checksum();
  for (const auto& [name, value] : settings.entries()) contents_.metadata[name] = value;
  if (!ranks_agree(contents_, run.ranks)) throw Error("the ranks do not all have the same data and settings");
  if (run.checkpoint.path.empty() || !run.checkpoint.resume) return;
  resume();
  if (!ranks_agree(contents_, run.ranks)) {
    throw Error(fmt::format("the ranks do not all have the same {}: copy the first rank's to every machine",
                            run.checkpoint.path.string()));
  }
}

Parameters Checkpoints::train(Trainer& trainer) {
  ++stage_;
  if (const Parameters state = tensors_under(prefix("state"), contents_); !state.empty())
    trainer.restore(state);
  Parameters result = tensors_under(prefix("result"), contents_);
  if (!result.empty()) return result;

  const bool saving = !run_.checkpoint.path.empty() && run_.ranks.rank == 0;
  result = trainer.train([&](const Progress& progress) {
    double stops = run_.progress && !run_.progress(progress) ? 1 : 0;
    if (run_.ranks.count > 1) run_.ranks.sum({&stops, 1});
    if (stops > 0) {
      if (saving) save(trainer);
      throw Stopped(
          fmt::format("training was stopped at iteration {} of {}", progress.iteration, progress.iterations));
    }
    if (saving) save_if_due(trainer);
    return true;
  });
  if (saving) {
    add_tensors(trainer.checkpoint(), prefix("state"), contents_);
    add_tensors(result, prefix("result"), contents_);
  }
  return result;
}

void Checkpoints::resume() {
  const std::filesystem::path& path = run_.checkpoint.path;
  if (!std::filesystem::exists(path)) {
    run_.note(fmt::format("There is no {}, so training starts from the beginning.", path.string()));
    return;
  }
  std::ifstream file = open_file(path);
  try {
    Safetensors saved = unseal(file, checkpoint_format);
    for (const auto& [name, value] : contents_.metadata) {
      const std::string& before = saved.metadata[name];
      if (before == value) continue;
      if (name == "data") throw Error("it was made from another table, other columns or other images");
      throw Error(fmt::format("{} was {}, but is now {}", name, in_quotes(before), in_quotes(value)));
    }
    contents_.tensors = std::move(saved.tensors);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot resume from {}: {}", path.string(), error.what()));
  }
  run_.note(fmt::format("Resuming from {}.", path.string()));
}

void Checkpoints::save_if_due(const Trainer& trainer) {
  if (Clock::now() - saved_ < run_.checkpoint.interval) return;
  try {
    save(trainer);
  } catch (const Error& error) {
    // To stop would lose the very work that checkpoints are there to keep.
    run_.note(fmt::format("Warning: training goes on without a new checkpoint: {}.", error.what()));
  }
  saved_ = Clock::now();
}

void Checkpoints::save(const Trainer& trainer) {
  add_tensors(trainer.checkpoint(), prefix("state"), contents_);
  replace_file(run_.checkpoint.path, seal(contents_, checkpoint_format));
}

std::string Checkpoints::prefix(std::string_view part) const { return fmt::format("{}{}.", part, stage_); }

}  // namespace tanml::meta::detail
