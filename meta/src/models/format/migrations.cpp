// A step says what the files of one released version meant, so it is frozen: it works on their text alone,
// and uses none of today's recipes, tables or defaults. tests/released has files of each version.
#include "models/format/migrations.hpp"

#include <fmt/format.h>

#include "io/sealed_file.hpp"

namespace tanml::meta::detail {
namespace {

/// Version 1 kept only the settings, from which its reader worked out the parts.
class Version1 {
 public:
  using Entries = std::map<std::string, std::string>;

  explicit Version1(const Safetensors& contents) : contents_(&contents) {}

  Entries spec(bool classes) const {
    const bool images = is_set("ways");
    const bool paper = required("recipe") == "paper";
    const bool bayesian = !images && !paper;
    const std::string algorithm = setting("algorithm", "none");
    const std::string base_rate = images ? "0.02" : paper ? "0.001" : "0.05";
    Entries spec{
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

 private:
  static std::string text(bool value) { return value ? "true" : "false"; }

  bool is_set(const std::string& name) const { return contents_->metadata.contains("settings." + name); }
  std::string required(const std::string& name) const {
    return metadata_entry(*contents_, "settings." + name);
  }
  std::string setting(const std::string& name, const std::string& otherwise) const {
    return is_set(name) ? required(name) : otherwise;
  }
  /// The paper's recipe for tables had no such parts, and no `without`.
  bool kept(const std::string& part) const {
    return is_set("without") && ("," + required("without") + ",").find("," + part + ",") == std::string::npos;
  }

  const Safetensors* contents_;
};

void migrate_version_1(Safetensors& contents) {
  const auto add_spec = [&](const std::string& prefix, bool classes) {
    for (const auto& [name, value] : Version1(contents).spec(classes))
      contents.metadata[fmt::format("{}spec.{}", prefix, name)] = value;
  };
  if (contents.metadata.contains("images.channels")) return add_spec("", true);
  const auto targets = decode_list<std::string>(metadata_entry(contents, "columns.targets"));
  for (std::size_t i = 0; i < targets.size(); ++i) {
    // A list of targets that have nothing learned for them must not take any time or memory.
    metadata_entry(contents, fmt::format("target{}.scaling.means", i));
    add_spec(fmt::format("target{}.", i),
             metadata_entry(contents, "columns.kind." + targets[i]) == "category");
  }
}

}  // namespace

Safetensors migrated(Safetensors contents) {
  if (metadata_entry(contents, "format_version") == "1") migrate_version_1(contents);
  return contents;
}

}  // namespace tanml::meta::detail
