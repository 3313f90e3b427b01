#include "models/tables/training_record.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/sealed_file.hpp"

namespace tanml::meta::detail {
namespace {

constexpr auto hash_of_entry = &std::pair<double, Range>::first;

void take_in(std::optional<Range>& whole, const Range& part) {
  if (!whole) whole = part;
  whole->include(part);
}

}  // namespace

double hash_of_name(std::string_view name) {
  Checksum checksum;
  checksum.add(name);
  return static_cast<double>(checksum.value() >> 12);
}

void TrainingRecord::add(const TaskData& data) {
  std::vector<std::pair<double, Range>> all;
  std::size_t known = 0;
  for (std::size_t task = 0; task < data.task_count(); ++task) {
    std::optional<Range> own;
    for (std::size_t row = data.offsets[task]; row < data.offsets[task + 1]; ++row) {
      if (std::isnan(data.target[row]) || data.weight(row) == 0) continue;
      ++known;
      if (!data.time.empty()) take_in(own, {data.time[row], data.time[row]});
    }
    if (own) all.emplace_back(hash_of_name(data.names[task]), *own);
  }
  rows += data.peers.total(known);
  all = data.peers.joined(std::move(all));
  for (const auto& [hash, times] : all) take_in(covered, times);
  std::ranges::copy(std::exchange(of_tasks, {}), std::back_inserter(all));
  of_tasks.reserve(all.size());
  std::ranges::sort(all, {}, hash_of_entry);
  for (const auto& [hash, times] : all) {
    if (of_tasks.empty() || of_tasks.back().first != hash) of_tasks.emplace_back(hash, times);
    of_tasks.back().second.include(times);
  }
}

std::optional<Range> TrainingRecord::times_of(std::string_view task) const {
  const double hash = hash_of_name(task);
  const auto found = std::ranges::lower_bound(of_tasks, hash, {}, hash_of_entry);
  return found != of_tasks.end() && found->first == hash ? std::optional(found->second) : std::nullopt;
}

}  // namespace tanml::meta::detail
