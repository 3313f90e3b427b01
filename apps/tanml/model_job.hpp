#pragma once

#include <string>

#include "common/command.hpp"
#include "common/device.hpp"
#include "common/table_flags.hpp"
#include "tanml/meta/model.hpp"

namespace tanml::apps {

/// A saved model, and a table read with its columns.
struct ModelJob {
  meta::Model model;
  meta::Table table;
  meta::RunOptions run;
};

/// The arguments of every command that applies a model to a table.
struct ModelJobFlags {
  std::string model;
  DataFlags data;
  DeviceFlags device;

  void add_to(Command& command);
  /// `loaded` is from the file that `model` names.
  ModelJob read_table_for(const meta::Model& loaded) const;
};

}  // namespace tanml::apps
