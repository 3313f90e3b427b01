#include <fmt/format.h>

#include <algorithm>

#include "data/batches.hpp"
#include "io/sealed_file.hpp"
#include "io/text.hpp"
#include "models/images/sampling.hpp"
#include "models/images/validation.hpp"
#include "models/job_size.hpp"
#include "models/recipe.hpp"
#include "training/checkpoints.hpp"

namespace tanml::meta {
namespace {

using namespace detail;

std::string checksum_of_images(const std::vector<ImageClass>& classes) {
  Checksum checksum;
  for (const ImageClass& own : classes) checksum.add(tensor_bytes(own.images));
  return checksum.text();
}

Settings completed_for_images(Settings settings) {
  settings.ways = settings.ways.value_or(ImageEpisodeOptions().ways);
  return settings.completed();
}

/// A model without an output layer is not tied to a number of ways, and learns more from harder episodes.
std::size_t training_ways(const std::vector<ImageClass>& classes, const Settings& settings) {
  constexpr std::size_t most_ways = 64;
  if (!lacks_output_layer(settings)) return *settings.ways;
  const std::size_t usable = count_usable_classes(classes, *settings.shots);
  return std::max(*settings.ways, std::min(usable, most_ways / *settings.shots));
}

/// Better before training than after it.
void check_held_out(const ImageClass& own, const ImageEpisodes& episodes) {
  const std::string what = "the images of class " + in_quotes(own.name);
  if (smoothed(own.images, episodes.options().image_size, what).shape().back() != episodes.channels())
    throw Error(fmt::format("classes {} and {} differ in channels", in_quotes(episodes.class_names().front()),
                            in_quotes(own.name)));
}

/// Episodes are numbered from the landmarks on.
Trainer make_trainer(const ImageEpisodes& episodes, const Settings& settings, const RunOptions& run) {
  std::vector<Task> landmarks;
  while (landmarks.size() < settings.landmarks.value_or(0))
    landmarks.push_back(episodes.draw(landmarks.size()));

  const ImageEpisodeOptions& shape = episodes.options();
  const std::size_t batch = *settings.batch;
  const BatchShare share(batch, *settings.precision, run.ranks);
  const ModelSpec spec = resolve_for_images(settings);
  const DataShape data{.inputs = episodes.channels(), .classes = shape.ways};
  TrainOptions options = make_train_options(spec, data, run);
  options.ranks = run.ranks;
  options.batches = {
      .shards = share.shards,
      .draw = [episodes, batch, first = landmarks.size()](std::size_t iteration, std::size_t slot) {
        return episodes.draw(first + iteration * batch + slot);
      }};
  for (const std::size_t slot : share.slots) {
    options.batches->slots.push_back({.number = slot,
                                      .weight = 1 / static_cast<double>(batch),
                                      .support_rows = shape.ways * shape.shots,
                                      .query_rows = shape.ways * shape.queries});
  }
  return {make_learner(spec, data), landmarks, {}, options};
}

}  // namespace

ImageTraining make_image_training(const Settings& settings, std::size_t channels) {
  const ModelSpec spec = resolve_for_images(completed_for_images(settings));
  const DataShape shape{.inputs = channels, .classes = spec.ways};
  return {make_learner(spec, shape), make_train_options(spec, shape, {})};
}

ImageModel ImageModel::train(std::vector<ImageClass> classes, Settings settings, const RunOptions& run) {
  settings = completed_for_images(std::move(settings));
  Checkpoints checkpoints([&] { return checksum_of_images(classes); }, settings, run,
                          detail::Peers(run.ranks));
  const std::vector<ImageClass> held_out = take_validation_classes(classes, settings, run.note);
  const ImageEpisodeOptions options{.ways = training_ways(classes, settings),
                                    .shots = *settings.shots,
                                    .image_size = *settings.image_size,
                                    .rotations = settings.has(Part::rotations),
                                    .distortions = settings.has(Part::distortions),
                                    .seed = *settings.seed};
  const ImageEpisodes episodes(std::move(classes), options, run.note);
  std::vector<std::string> names = episodes.class_names();
  for (const ImageClass& own : held_out) {
    check_held_out(own, episodes);
    names.push_back(own.name);
  }
  Trainer trainer =
      make_if_it_fits({.what = fmt::format("training on {} episodes at a time", *settings.batch),
                       .remedy = "use a smaller --batch, --image-size or --hidden"},
                      run.device, [&] { return make_trainer(episodes, settings, run); });
  ImageModelData model{settings, resolve_for_images(settings), episodes.channels(), std::move(names),
                       checkpoints.train(trainer)};
  if (lacks_output_layer(settings)) model.parameters.erase(fmt::format("theta0.{}", settings.hidden->size()));
  if (!held_out.empty()) model.temperature = calibrate_on(held_out, model, run);
  return ImageModel(std::move(model));
}

}  // namespace tanml::meta
