#pragma once

#include "common/cluster.hpp"
#include "common/device.hpp"
#include "common/table_flags.hpp"
#include "tanml/meta/model.hpp"

namespace tanml::apps {

/// The arguments of every command that applies a model to a table or to images.
struct ModelJobFlags {
  std::string model;
  DataFlags data;
  DeviceFlags device;

  void add_to(Command& command) {
    command.option("MODEL", model, "What 'tanml train' wrote").required();
    data.add_to(command,
                "A table with the columns that the model was trained on, or images for a model of them");
    data.add_wide_to(command);
    device.add_to(command);
  }
  meta::RunOptions run(const meta::NoteCallback& notes = note) const {
    return {.device = device.open(), .note = notes, .phase = show_phases()};
  }
  Cluster cluster() const { return Cluster(model + '\0' + data.path); }
  /// For a job that the processes share.
  meta::RunOptions run(const Cluster& cluster) const {
    meta::RunOptions shared = run(cluster.notes());
    shared.ranks = cluster.ranks();
    if (!cluster.leads()) shared.phase = {};
    return shared;
  }
};

}  // namespace tanml::apps
