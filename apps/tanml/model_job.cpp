#include "model_job.hpp"

#include "common/progress.hpp"

namespace tanml::apps {

void ModelJobFlags::add_to(Command& command) {
  command.option("MODEL", model, "What 'tanml train' wrote").required();
  data.add_to(command,
              "A table with the columns that the model was trained on, or images for a model of them");
  device.add_to(command);
}

ModelJob ModelJobFlags::read_table_for(const meta::Model& loaded) const {
  return {
      .model = loaded, .table = data.read(loaded.columns()), .run = {.device = device.open(), .note = note}};
}

}  // namespace tanml::apps
