// Few-shot classification of images: N-way K-shot episodes, and a model that labels classes it has never
// seen.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "tanml/meta/model.hpp"

namespace tanml::meta {

namespace detail {
struct ImageModelData;
}

struct ImageClass {
  std::string name;
  /// (n, side, side, channels), on any scale. Twice the size that a predictor takes loses the least.
  Tensor images;
};

/// What image files are resized and converted to.
struct ImageFormat {
  std::size_t side = 0;
  /// 1 for grey, 3 for colour, or 0 for colour if any image has it.
  std::size_t channels = 0;
};

/// The PNG and JPEG images of a folder or an archive. Each folder that holds any is a class, named by its
/// path below what all have in common. Classes and images come in order of name. It notes the other files
/// that it passes over and the images that are blank, and throws, naming the file, for an image that is
/// damaged.
std::vector<ImageClass> read_image_classes(
    const std::filesystem::path& source, ImageFormat format,
    const NoteCallback& note = [](const std::string&) {});
/// (files, side, side, channels), from 0 to 1. The format must have 1 or 3 channels.
Tensor read_images(
    std::span<const std::string> files, ImageFormat format,
    const NoteCallback& note = [](const std::string&) {});

struct ImageEpisodeOptions {
  std::size_t ways = 5;
  /// The images of each class in the support, and in the query.
  std::size_t shots = 1;
  std::size_t queries = 1;
  /// The side of the images in an episode. Each is a row of x, with mean 0 and variance 1.
  std::size_t image_size = 28;
  /// Turns each class of an episode by some quarter turns, and may mirror it, which makes a new class of it.
  bool rotations = false;
  /// Shifts, turns, stretches and shears each image a little.
  bool distortions = false;
  std::uint64_t seed = 0;
};

/// Draws tasks from a pool of classes, with labels in random order.
class ImageEpisodes {
 public:
  /// Leaves out the classes with too few images, with a note. Throws if too few classes are left.
  ImageEpisodes(
      std::vector<ImageClass> classes, const ImageEpisodeOptions& options,
      const NoteCallback& note = [](const std::string&) {});

  const ImageEpisodeOptions& options() const { return options_; }
  std::size_t channels() const { return classes_->front().images.shape().back(); }
  std::vector<std::string> class_names() const;

  /// Which images it has depends on the seed and the number alone, and not on their size.
  Task draw(std::uint64_t number) const;

 private:
  std::shared_ptr<const std::vector<ImageClass>> classes_;
  ImageEpisodeOptions options_;
};

struct ImageEvaluation {
  /// For each episode, the share of its query images that were labelled right.
  std::vector<double> model;
  /// The same for the label of the support image with the nearest pixels.
  std::vector<double> nearest_neighbour;
};

struct ImageCalibration {
  ImageEvaluation accuracy{};
  /// For each episode, the mean probability of the chosen classes. A calibrated model's is its accuracy.
  std::vector<double> probability{};
};

using ImageTraining = Training;

/// What ImageModel::train makes of its settings.
ImageTraining make_image_training(const Settings& settings, std::size_t channels);

/// A trained convolutional learner. It never changes, its copies share their memory, and threads may share
/// it.
class ImageModel {
 public:
  /// `settings.ways` is 5 unless it is set. The share `settings.validation` of the classes calibrates the
  /// probabilities, and is not learned from. Throws if training diverges, or would not fit in memory.
  static ImageModel train(std::vector<ImageClass> classes, Settings settings = {},
                          const RunOptions& run = {});

  static ImageModel load(const std::filesystem::path& path);
  void save(const std::filesystem::path& path) const;

  /// The probability of each class of the support for each of the images, as (n, classes). No image affects
  /// another's result. There may be more classes than `settings().ways` only if no algorithm was chosen.
  Tensor predict(std::span<const ImageClass> support, const Tensor& images, const RunOptions& run = {}) const;
  /// On episodes 0 to count − 1, which must have the model's image size and channels.
  ImageEvaluation evaluate(const ImageEpisodes& episodes, std::size_t count = 1000,
                           const RunOptions& run = {}) const;
  /// The same, with how sure the model was.
  ImageCalibration calibration(const ImageEpisodes& episodes, std::size_t count = 1000,
                               const RunOptions& run = {}) const;
  /// Gives logits, not calibrated, for tasks such as ImageEpisodes draws, with at most `most_head_rows`
  /// support images. With an algorithm, the ways must be those of the settings.
  Adapter adapter(std::size_t ways, const autodiff::Device& device = {}) const;

  /// As the recipe completed them when the model was trained.
  const Settings& settings() const;
  std::size_t channels() const;
  /// Whether it had validation classes.
  bool is_calibrated() const;
  const Parameters& parameters() const;
  /// With the validation classes last.
  const std::vector<std::string>& training_classes() const;

 private:
  explicit ImageModel(detail::ImageModelData data);
  friend std::variant<Model, ImageModel> load_any_model(const std::filesystem::path& path);

  std::shared_ptr<const detail::ImageModelData> data_;
};

/// A model of a table or of images, whichever the file holds. It is read once, so it may be a pipe.
std::variant<Model, ImageModel> load_any_model(const std::filesystem::path& path);

}  // namespace tanml::meta
