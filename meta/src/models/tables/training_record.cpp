#include "models/tables/training_record.hpp"

#include <cmath>

#include "io/sealed_file.hpp"

namespace tanml::meta::detail {

double hash_of_name(std::string_view name) {
  Checksum checksum;
  checksum.add(name);
  return static_cast<double>(checksum.value() >> 12);
}

void TrainingRecord::add(const TaskData& data) {
  for (std::size_t task = 0; task < data.task_count(); ++task) {
    const auto own = of_tasks.empty() ? of_tasks.end() : of_tasks.find(hash_of_name(data.names[task]));
    for (std::size_t row = data.offsets[task]; row < data.offsets[task + 1]; ++row) {
      if (std::isnan(data.target[row]) || data.weight(row) == 0) continue;
      ++rows;
      if (data.time.empty()) continue;
      const Range moment{data.time[row], data.time[row]};
      if (!covered) covered = moment;
      covered->include(moment);
      if (own != of_tasks.end()) own->second.include(moment);
    }
  }
}

void TrainingRecord::name(const TaskData& data, const Split& task) {
  if (data.time.empty()) return;
  const double time = data.time[task.rows().front()];
  of_tasks.try_emplace(hash_of_name(data.names[task.task]), Range{time, time});
}

}  // namespace tanml::meta::detail
