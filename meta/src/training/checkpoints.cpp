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

/// Of what `value_at` gives for each row, task by task, as one piece.
template <class ValueAt>
void add_by_task(const TableData& table, const ValueAt& value_at, Checksum& checksum) {
  const auto add_own = [&] {
    for (const TaskRows& task : table.tasks) {
      for (const std::size_t row : task.rows) {
        const auto value = value_at(row);
        checksum.add_part(bytes_of(std::span(&value, 1)));
      }
    }
  };
  table.peers.in_turn(add_own, checksum);
  checksum.add("");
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
    add_by_task(
        table, [&](std::size_t row) { return column.values[row]; }, checksum);
    checksum.add(encode_list(column.categories));
    if (table.peers.any(!column.zones.empty()))
      add_by_task(
          table, [&](std::size_t row) { return column.zones.empty() ? 0 : column.zones[row]; }, checksum);
  }
  const auto add_tasks = [&] {
    Rows origins;
    for (const TaskRows& task : table.tasks) {
      checksum.add(task.name);
      origins.clear();
      for (const std::size_t row : task.rows)
        origins.push_back(static_cast<std::uint32_t>(table.origin(row)));
      checksum.add(bytes_of(std::span<const std::uint32_t>(origins)));
    }
  };
  table.peers.in_turn(add_tasks, checksum);
  return checksum.text();
}

Checkpoints::Checkpoints(const std::function<std::string()>& checksum, const Settings& settings,
                         const RunOptions& run, const Peers& peers)
    : run_(run) {
  if (run.checkpoint.path.empty() && run.ranks.count == 1) return;
  contents_.metadata["data"] = checksum();
  for (const auto& [name, value] : settings.entries()) contents_.metadata[name] = value;
  peers.require_same(checksum_of(contents_), "the ranks do not all have the same data and settings");
  if (run.checkpoint.path.empty() || !run.checkpoint.resume) return;
  resume();
  peers.require_same(
      checksum_of(contents_),
      fmt::format("the ranks do not all have the same {}: copy the first rank's to every machine",
                  run.checkpoint.path.string()));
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
    if (run_.phase && !run_.phase({"training", progress.iteration, progress.iterations})) stops = 1;
    if (run_.ranks.count > 1) run_.ranks.sum({&stops, 1});
    if (stops > 0) {
      if (saving) save(trainer);
      throw Stopped(
          fmt::format("training was stopped at iteration {} of {}", progress.iteration, progress.iterations));
    }
    if (saving && Clock::now() - saved_ >= run_.checkpoint.interval) try_to_save(trainer);
    return true;
  });
  if (saving) {
    add_tensors(result, prefix("result"), contents_);
    // What follows may then be stopped at any moment, and lose only its own work.
    try_to_save(trainer);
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
    // A checkpoint of images that lacks this setting is of a run that held no class out.
    saved.metadata.try_emplace("validation", "0");
    for (const auto& [name, value] : contents_.metadata) {
      const std::string& before = saved.metadata[name];
      if (before == value) continue;
      if (name == "data")
        throw Error(
            "it was made from another table, other columns or other images, or by an earlier version");
      throw Error(fmt::format("{} was {}, but is now {}", name, in_quotes(before), in_quotes(value)));
    }
    contents_.tensors = std::move(saved.tensors);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot resume from {}: {}", path.string(), error.what()));
  }
  run_.note(fmt::format("Resuming from {}.", path.string()));
}

void Checkpoints::try_to_save(const Trainer& trainer) {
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
