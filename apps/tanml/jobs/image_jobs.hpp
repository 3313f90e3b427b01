// What train, evaluate and predict do with images.
#pragma once

#include <string>
#include <vector>

#include "model_job.hpp"
#include "training_job.hpp"

namespace tanml::apps {

/// The settings are completed.
void train_on_images(const std::string& source, const meta::Settings& settings, const TrainingFlags& flags);

/// Of each, 0 leaves it to the model.
struct EpisodeFlags {
  std::size_t ways = 0;
  std::size_t shots = 0;
  std::size_t episodes = 0;

  void add_to(Command& command);
  bool given() const { return ways + shots + episodes > 0; }
};

void evaluate_images(const meta::ImageModel& model, const ModelJobFlags& job, const EpisodeFlags& flags,
                     std::uint64_t seed, bool json);

/// Labels the image that DATA names, and then the others.
void predict_images(const ModelJobFlags& job, const std::string& support, std::vector<std::string> files);

}  // namespace tanml::apps
