#include "image_jobs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "common/json_output.hpp"
#include "common/text_table.hpp"
#include "tanml/meta/cross_validation.hpp"
#include "tanml/meta/io.hpp"

namespace tanml::apps {
namespace {

using meta::csv_field, meta::Estimate, meta::estimate_mean, meta::ImageFormat, meta::ImageModel;

/// At twice the predictor's size, distortions blur an image no more than resizing does.
ImageFormat format_for(const meta::Settings& settings, std::size_t channels) {
  return {.side = 2 * *settings.image_size, .channels = channels};
}

double lower_of(const Estimate& accuracy) { return std::max(accuracy.lower(), 0.0); }
double upper_of(const Estimate& accuracy) { return std::min(accuracy.upper(), 1.0); }

Json accuracy_json(const Estimate& accuracy) {
  return {{"accuracy", accuracy.mean}, {"lower", lower_of(accuracy)}, {"upper", upper_of(accuracy)}};
}

TextRow accuracy_row(const std::string& name, const Estimate& accuracy) {
  return {name, fmt::format("{:.4f}", accuracy.mean),
          fmt::format("{:.4f} to {:.4f}", lower_of(accuracy), upper_of(accuracy))};
}

}  // namespace

void train_on_images(const std::string& source, const meta::Settings& settings, const TrainingFlags& flags) {
  const TrainingJob job(flags, source);
  std::vector<meta::ImageClass> classes = read_image_classes(source, format_for(settings, 0), job.notes());
  job.notes()(fmt::format("Read {} classes of {} images.", classes.size(),
                          classes.front().images.shape().back() == 1 ? "grey" : "colour"));
  job.run([&](const meta::RunOptions& run) { return ImageModel::train(std::move(classes), settings, run); });
}

void EpisodeFlags::add_to(Command& command) {
  command.option("--ways", ways, "The classes of an episode; 0 takes the model's")
      .within(0, 512)
      .heading("Images");
  command.option("--shots", shots, "The support images of each; 0 takes the model's")
      .within(0, 256)
      .heading("Images");
  command.option("--episodes", episodes, "How many to score; 0 takes 1000").within(0, 1e6).heading("Images");
}

void evaluate_images(const ImageModel& model, const ModelJobFlags& job, const EpisodeFlags& flags,
                     std::uint64_t seed, bool json) {
  if (flags.episodes == 1) throw UsageError("--episodes is 1, but an interval needs 2 or more");
  const meta::Settings& settings = model.settings();
  const meta::ImageEpisodeOptions options{.ways = flags.ways > 0 ? flags.ways : *settings.ways,
                                          .shots = flags.shots > 0 ? flags.shots : *settings.shots,
                                          .image_size = *settings.image_size,
                                          .seed = seed};
  const meta::ImageEpisodes episodes(
      read_image_classes(job.data.path, format_for(settings, model.channels()), note), options, note);
  const std::vector<std::string> names = episodes.class_names();
  const auto seen = std::ranges::count_if(
      names, [&](const std::string& name) { return std::ranges::count(model.training_classes(), name) > 0; });
  if (seen > 0)
    note(fmt::format("Warning: {} of the {} classes have the name of one that the model was {} on.", seen,
                     names.size(), model.is_calibrated() ? "trained or calibrated" : "trained"));

  const std::size_t count = flags.episodes > 0 ? flags.episodes : 1000;
  const auto [scores, probabilities] = model.calibration(episodes, count, job.run());
  const Estimate own = estimate_mean(scores.model);
  const Estimate nearest = estimate_mean(scores.nearest_neighbour);
  const Estimate chance{.mean = 1 / static_cast<double>(options.ways)};
  const double probability = estimate_mean(probabilities).mean;
  if (json) {
    Json report = {
        {"ways", options.ways},
        {"shots", options.shots},
        {"episodes", count},
        {"classes", names.size()},
        {"classes_seen_in_training", seen},
        {"model", accuracy_json(own)},
        {"baselines", {{"nearest-neighbour", accuracy_json(nearest)}, {"chance", accuracy_json(chance)}}}};
    report["model"]["mean_probability"] = probability;
    report["model"]["calibrated"] = model.is_calibrated();
    std::cout << report.dump(2) << '\n';
    return;
  }
  std::cout << fmt::format("{} episodes of {} ways and {}, from {} classes\n\n", count, options.ways,
                           meta::counted(options.shots, "shot"), names.size())
            << text_table({{"", "accuracy", "95 % interval"},
                           accuracy_row("model", own),
                           accuracy_row("nearest-neighbour", nearest),
                           {"chance", fmt::format("{:.4f}", chance.mean)}});
  const std::string line = fmt::format("The mean probability of the chosen class is {:.4f}.", probability);
  if (model.is_calibrated()) {
    std::cout << '\n' << line << '\n';
  } else {
    note(line + " It is not calibrated: the model had no validation classes.");
  }
}

void predict_images(const ModelJobFlags& job, const std::string& support, std::vector<std::string> files) {
  const ImageModel model = ImageModel::load(job.model);
  files.insert(files.begin(), job.data.path);
  const ImageFormat format = format_for(model.settings(), model.channels());
  const std::vector<meta::ImageClass> classes = read_image_classes(support, format, note);
  const meta::Tensor chances = model.predict(classes, read_images(files, format, note), job.run());
  if (!model.is_calibrated())
    note("The probabilities are not calibrated: the model had no validation classes.");
  std::cout << "image,prediction,probability\n";
  for (std::size_t image = 0; image < files.size(); ++image) {
    const std::span<const double> own =
        chances.values<double>().subspan(image * classes.size(), classes.size());
    const auto best = std::ranges::max_element(own);
    std::cout << fmt::format("{},{},{:.6g}\n", csv_field(files[image]),
                             csv_field(classes[best - own.begin()].name), *best);
  }
}

}  // namespace tanml::apps
