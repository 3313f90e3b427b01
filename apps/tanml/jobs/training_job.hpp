#pragma once

#include <functional>
#include <string>

#include "common/cluster.hpp"
#include "common/command.hpp"
#include "common/device.hpp"
#include "tanml/meta/images.hpp"

namespace tanml::apps {

/// The flags of every command that writes a model.
struct TrainingFlags {
  std::string output;
  bool resume = false;
  double checkpoint_seconds = meta::CheckpointOptions().interval.count();
  DeviceFlags device;

  /// Returns --output.
  Option add_to(Command& command);
};

/// A run that writes a model if it is told where, with its progress bar, its checkpoints, Ctrl-C, and any
/// other ranks.
class TrainingJob {
 public:
  /// Throws unless the model can be written without harm to the data at `source`.
  TrainingJob(const TrainingFlags& flags, const std::string& source);

  /// Says nothing on any rank but the first.
  meta::NoteCallback notes() const { return cluster_.notes(); }
  bool has_other_ranks() const { return cluster_.size() > 1; }

  using AnyModel = std::variant<meta::Model, meta::ImageModel>;
  void run(const std::function<AnyModel(const meta::RunOptions&)>& train) const;

 private:
  meta::CheckpointOptions prepare_checkpoints() const;

  const TrainingFlags& flags_;
  Cluster cluster_;
};

}  // namespace tanml::apps
