#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iostream>

#include "commands.hpp"
#include "common/cluster.hpp"
#include "common/device.hpp"
#include "common/text_table.hpp"
#include "results/models.hpp"

namespace tanml::apps {
namespace {

std::string describe_build() {
  std::vector<TextRow> rows{
      {"version", TANML_VERSION},
      {"build", TANML_BUILD},
      {"model format", fmt::to_string(meta::Model::format_version)},
      {"instruction sets", fmt::to_string(fmt::join(autodiff::cpu_instruction_sets(), ", "))}};
  if (Cluster::available()) rows.push_back({"several machines", "through MPI"});
  for (const std::string& device : describe_devices()) rows.push_back({"device", device});
  return text_table(rows, 2);
}

void info(const std::string& path) {
  const auto describe = [](const auto& model) { return describe_model(model); };
  std::cout << (path.empty() ? describe_build() : std::visit(describe, meta::load_any_model(path)));
}

}  // namespace

void add_info_command(Command& program) {
  Command command = program.subcommand({.name = "info",
                                        .summary = "Describe this build and its devices, or a model",
                                        .example = "tanml info visits.safetensors"});
  command.option("MODEL", command.on_run(info), "What 'tanml train' wrote");
}

}  // namespace tanml::apps
