// A step says what the files of one released version meant, so it is frozen: it works on their text alone,
// and uses none of today's recipes, tables or defaults. tests/released has files of each version.
#include "models/format/migrations.hpp"

#include <fmt/format.h>

#include "io/sealed_file.hpp"

namespace tanml::meta::detail {
namespace {

/// Version 1 kept only the settings, from which its reader worked out the parts.
std::map<std::string, std::string> version_1_spec(const Safetensors& contents, bool classes) {
  const auto is_set = [&](const std::string& name) { return contents.metadata.contains("settings." + name); };
  const auto required = [&](const std::string& name) { return metadata_entry(contents, "settings." + name); };
  const auto setting = [&](const std::string& name, const std::string& otherwise) {
    return is_set(name) ? required(name) : otherwise;
  };
  // The paper's recipe for tables had no such parts, and no `without`.
  const auto kept = [&](const std::string& part) {
    return is_set("without") && ("," + required("without") + ",").find("," + part + ",") == std::string::npos;
  };
  const auto text = [](bool value) { return value ? "true" : "false"; };

  const bool images = is_set("ways");
  const bool paper = required("recipe") == "paper";
  const bool bayesian = !images && !paper;
  const std::string algorithm = setting("algorithm", "none");
  const std::string base_rate = images ? "0.02" : paper ? "0.001" : "0.05";
  std::map<std::string, std::string> spec{
      {"predictor", images ? "convolutional" : "mlp"},
      {"hidden", required("hidden")},
      {"frozen", required("frozen")},
      {"activation", setting("activation", "relu")},
      {"shortcut", text(bayesian && required("hidden") != "none")},
      {"hidden_scale", bayesian ? "3" : "1"},
      {"output_scale", bayesian ? "0.1" : "1"},
      {"image_size", setting("image-size", "0")},
      {"ways", setting("ways", "0")},
      {"algorithm", algorithm},
      {"final_step", text(!paper && (!images || algorithm == "tanml") && kept("final-step"))},
      {"head", bayesian                         ? "bayesian"
               : setting("ridge", "") == "true" ? "ridge"
                                                : "none"},
      {"prototypes", setting("prototypes", "1")},
      {"likelihood", !bayesian ? "none"
                     : classes ? "categorical"
                               : "student"},
      {"warp", text(bayesian && kept("warp"))},
      {"covariance", bayesian && kept("process") ? "effects,bends,drift" : "none"},
      {"halves_in_order", text(bayesian)},
      {"fresh_splits", text(bayesian && kept("fresh-splits"))},
      {"shrinkage", text(bayesian && kept("shrinkage"))},
      {"cosine_schedule", text(kept("schedule"))},
      {"clipping", text(kept("clipping"))},
      {"beta2", bayesian ? "0.99" : "0.999"},
      {"base_rate", base_rate},
      {"theta0_rate", required("learning-rate")},
      {"adaptation_rate", setting("adaptation-rate", base_rate)},
      {"kernel_rate", setting("kernel-rate", base_rate)},
      {"iterations", required("iterations")},
      {"precision", required("precision")},
      {"seed", required("seed")},
  };
  for (const std::string name : {"inner-rate", "inner-steps", "hessian-free", "kernel", "sigma2", "nu",
                                 "degree", "mu", "regularizer", "whole-theta", "landmarks"}) {
    if (is_set(name)) spec["algorithm." + name] = required(name);
  }
  if (algorithm != "tanml") return spec;
  spec["algorithm.form"] = !is_set("kernel") ? "none" : paper ? "paper" : "normalised";
  spec.emplace("algorithm.sigma2", "1");
  return spec;
}

void migrate_version_1(Safetensors& contents) {
  // Each target gets a copy of the settings, so a small file with many of both could fill the memory.
  constexpr std::size_t most_bytes = std::size_t{4} << 20;
  std::size_t bytes = 0;
  const auto of_numbers = version_1_spec(contents, false);
  const auto of_classes = version_1_spec(contents, true);
  const auto add_spec = [&](const std::string& prefix, bool classes) {
    for (const auto& [name, value] : classes ? of_classes : of_numbers) {
      bytes += name.size() + value.size();
      if (bytes > most_bytes) throw Error("the settings are too long for so many targets");
      contents.metadata[fmt::format("{}spec.{}", prefix, name)] = value;
    }
  };
  if (contents.metadata.contains("images.channels")) return add_spec("", true);
  const auto targets = decode_list<std::string>(metadata_entry(contents, "columns.targets"));
  for (std::size_t i = 0; i < targets.size(); ++i)
    add_spec(fmt::format("target{}.", i),
             metadata_entry(contents, "columns.kind." + targets[i]) == "category");
}

/// Gives every spec some more fields.
void add_to_specs(Safetensors& contents, const std::map<std::string, std::string>& fields) {
  std::map<std::string, std::string> added;
  for (const auto& [key, value] : contents.metadata) {
    if (!key.ends_with("spec.predictor") || key.starts_with("columns.")) continue;
    for (const auto& [name, text] : fields) added[key.substr(0, key.rfind('.') + 1) + name] = text;
  }
  contents.metadata.merge(added);
}

}  // namespace

Safetensors migrated(Safetensors contents) {
  const std::string version = metadata_entry(contents, "format_version");
  if (version == "1") migrate_version_1(contents);
  // Version 2 had only the learner.
  if (version == "1" || version == "2") add_to_specs(contents, {{"ensemble", "false"}, {"history", "none"}});
  if (version == "1" || version == "2" || version == "3") add_to_specs(contents, {{"head_rows", "512"}});
  return contents;
}

}  // namespace tanml::meta::detail
