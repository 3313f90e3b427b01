#include "models/tables/task_names.hpp"

#include "io/sealed_file.hpp"

namespace tanml::meta::detail {

double hash_of_name(std::string_view name) {
  Checksum checksum;
  checksum.add(name);
  return static_cast<double>(checksum.value() >> 12);
}

SeenTasks::SeenTasks(const TargetModel& learned)
    : hashes_(learned.unnamed_tasks.begin(), learned.unnamed_tasks.end()) {
  for (const auto* names : {&learned.training_tasks, &learned.validation_tasks}) {
    for (const std::string& name : *names) hashes_.insert(hash_of_name(name));
  }
}

}  // namespace tanml::meta::detail
