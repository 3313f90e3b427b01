#include "models/images/validation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "io/sealed_file.hpp"
#include "models/images/logits.hpp"
#include "table/phase.hpp"

namespace tanml::meta::detail {
namespace {

/// A class that is there twice, as when two collections overlap, would be learned from all the same.
std::vector<bool> has_twin(const std::vector<ImageClass>& classes) {
  std::vector<std::uint64_t> checksums;
  std::map<std::uint64_t, std::size_t> copies;
  for (const ImageClass& own : classes) {
    Checksum checksum;
    checksum.add(tensor_bytes(own.images));
    ++copies[checksums.emplace_back(checksum.value())];
  }
  std::vector<bool> twinned(classes.size());
  for (std::size_t i = 0; i < classes.size(); ++i) twinned[i] = copies[checksums[i]] > 1;
  return twinned;
}

LabelledLogits validation_logits(const ImageModelData& model, const ImageEpisodes& episodes,
                                 std::size_t queries, const RunOptions& run) {
  const std::size_t ways = episodes.options().ways;
  LabelledLogits sample{{ways, static_cast<double>(episodes.options().shots)}};
  const auto add = [&](const Task& task, const Tensor& logits) {
    for (std::size_t row = 0; row < task.query.size(); ++row) {
      const std::span<const double> own = first_in_row(logits, row, ways);
      sample.logits.insert(sample.logits.end(), own.begin(), own.end());
      sample.labels.push_back(largest_in(task.query.y, row, ways));
    }
  };
  for_each_episode(model, episodes, (queries + ways - 1) / ways, run, add);
  return sample;
}

}  // namespace

std::vector<ImageClass> take_validation_classes(std::vector<ImageClass>& classes, const Settings& settings,
                                                const NoteCallback& note) {
  // Fewer say little of new classes. The share is raised to give so many, but not beyond a quarter.
  constexpr std::size_t least_classes = 5;
  constexpr std::size_t least_to_spare_them = 4 * least_classes;
  if (*settings.validation == 0) return {};
  const std::size_t usable = count_usable_classes(classes, *settings.shots);
  auto count = static_cast<std::size_t>(std::lround(*settings.validation * static_cast<double>(usable)));
  if (usable >= least_to_spare_them) count = std::max(count, least_classes);
  const std::size_t spare = usable - std::min(usable, *settings.ways);

  const std::vector<bool> twinned = has_twin(classes);
  // Far from the streams of the starting values and of the episodes.
  std::vector<std::size_t> places =
      Random(*settings.seed, std::uint64_t{1} << 39).permutation(classes.size());
  std::erase_if(places, [&](std::size_t place) {
    return twinned[place] || count_usable_classes({&classes[place], 1}, *settings.shots) == 0;
  });
  places.resize(std::min({places.size(), count, spare}));
  if (places.size() < least_classes) {
    std::string cause = fmt::format("--validation {} holds out fewer than {} of the {} classes",
                                    *settings.validation, least_classes, usable);
    if (spare < least_classes && count >= least_classes) {
      cause = fmt::format("training for {} ways leaves {} of the {} classes to hold out, and {} are needed",
                          *settings.ways, spare, usable, least_classes);
    } else if (count >= least_classes) {
      cause = fmt::format(
          "{} of the {} classes are copies of one another, which leaves fewer than {} to hold out",
          usable - places.size(), usable, least_classes);
    }
    if (usable >= *settings.ways) note(fmt::format("Probabilities will not be calibrated: {}.", cause));
    return {};
  }
  note(fmt::format("Held out {} of the {} classes, to calibrate the probabilities.", places.size(), usable));
  std::vector<ImageClass> held;
  std::ranges::sort(places, std::greater());
  for (const std::size_t place : places) {
    held.push_back(std::move(classes[place]));
    classes.erase(classes.begin() + static_cast<std::ptrdiff_t>(place));
  }
  return held;
}

Temperature calibrate_on(const std::vector<ImageClass>& classes, const ImageModelData& model,
                         const RunOptions& run) {
  // For each size. They measure an accuracy to within a point, and more of the same images would add little.
  constexpr std::size_t most_queries = 2000;
  constexpr std::size_t queries_per_image = 4;
  std::size_t images = 0;
  for (const ImageClass& own : classes) images += own.images.shape().front();

  // The sizes that are usual in few-shot learning, or as near as most of the classes allow, and the least.
  std::size_t several = 5;
  while (several > 1 && 2 * count_usable_classes(classes, several) <= classes.size()) --several;
  std::set<std::pair<std::size_t, std::size_t>> sizes;
  for (const std::size_t shots : {std::size_t{1}, several, *model.settings.shots}) {
    std::size_t most_ways = std::min(count_usable_classes(classes, shots), most_head_rows / shots);
    if (model.spec.has_output_layer()) most_ways = std::min(most_ways, model.spec.ways);
    for (const std::size_t ways : {2, 5, 20}) {
      if (most_ways >= 2) sizes.emplace(std::min(ways, most_ways), shots);
    }
  }
  std::vector<LabelledLogits> samples;
  for (const auto& [ways, shots] : sizes) {
    const ImageEpisodes episodes(
        classes,
        {.ways = ways, .shots = shots, .image_size = model.spec.image_size, .seed = model.spec.seed});
    const RunOptions step{.device = run.device,
                          .phase = within_step(run.phase, {"calibrating", samples.size(), sizes.size()})};
    samples.push_back(
        validation_logits(model, episodes, std::min(most_queries, queries_per_image * images), step));
  }
  return Temperature::fit(samples, images);
}

}  // namespace tanml::meta::detail
