#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "io/text.hpp"
#include "models/images/sampling.hpp"
#include "tanml/meta/images.hpp"

namespace tanml::meta {
namespace {

using namespace detail;

AffineMap turn(double angle) {
  return {{std::cos(angle), -std::sin(angle), std::sin(angle), std::cos(angle)}};
}

/// One of the eight symmetries of a square.
AffineMap draw_symmetry(Random& random) {
  const AffineMap mirror{{random.below(2) == 0 ? 1.0 : -1.0, 0, 0, 1}};
  return mirror.then(turn(std::numbers::pi / 2 * static_cast<double>(random.below(4))));
}

AffineMap draw_distortion(Random& random) {
  const auto within = [&](double most) { return random.uniform(-most, most); };
  const AffineMap stretch{{std::exp(within(0.15)), within(0.15), 0, std::exp(within(0.15))},
                          {within(0.1), within(0.1)}};
  return stretch.then(turn(within(0.15)));
}

/// Fills the rows of points one after another.
class PointsWriter {
 public:
  PointsWriter(std::size_t rows, std::size_t channels, const ImageEpisodeOptions& options)
      : size_(options.image_size),
        points_{Tensor::full({rows, size_ * size_ * channels}, 0, autodiff::Precision::float32),
                Tensor::full({rows, options.ways}, 0)} {}

  void add(const Tensor& images, std::size_t index, const AffineMap& map, std::size_t label) {
    const std::size_t width = points_.x.shape()[1];
    sample(images, index, map, size_, points_.x.values<float>().subspan(row_ * width, width));
    points_.y.values<double>()[row_++ * points_.y.shape()[1] + label] = 1;
  }

  Points finish() && { return std::move(points_); }

 private:
  std::size_t size_;
  Points points_;
  std::size_t row_ = 0;
};

}  // namespace

ImageEpisodes::ImageEpisodes(std::vector<ImageClass> classes, const ImageEpisodeOptions& options,
                             const NoteCallback& note)
    : options_(options) {
  if (options.ways < 2 || options.shots * options.queries * options.image_size == 0)
    throw Error("an episode needs 2 ways or more, and a shot, a query and an image size of 1 or more");
  for (auto& [name, images] : classes) {
    images = smoothed(std::move(images), options.image_size, "the images of class " + in_quotes(name));
    if (images.shape().back() != classes.front().images.shape().back())
      throw Error(fmt::format("classes {} and {} differ in channels", in_quotes(classes.front().name),
                              in_quotes(name)));
  }
  const std::size_t needed = options.shots + options.queries;
  std::vector<std::string> left_out;
  std::erase_if(classes, [&](const ImageClass& own) {
    const bool too_few = own.images.shape().front() < needed;
    if (too_few) left_out.push_back(own.name);
    return too_few;
  });
  if (classes.size() < options.ways) {
    throw Error(
        fmt::format("{} ways need as many classes with {} images or more, but the number of those is {}",
                    options.ways, needed, classes.size()));
  }
  if (!left_out.empty()) {
    note(fmt::format("Left out {} of the classes, for having fewer than {} images: {}.", left_out.size(),
                     needed, listed(left_out)));
  }
  classes_ = std::make_shared<const std::vector<ImageClass>>(std::move(classes));
}

std::vector<std::string> ImageEpisodes::class_names() const {
  std::vector<std::string> names;
  for (const ImageClass& own : *classes_) names.push_back(own.name);
  return names;
}

Task ImageEpisodes::draw(std::uint64_t number) const {
  // Far from the streams that give the starting values.
  Random random(options_.seed, (std::uint64_t{1} << 40) + number);
  PointsWriter support(options_.ways * options_.shots, channels(), options_);
  PointsWriter query(options_.ways * options_.queries, channels(), options_);
  const auto distortion = [&] { return options_.distortions ? draw_distortion(random) : AffineMap{}; };

  const std::vector<std::size_t> chosen = random.permutation(classes_->size());
  for (std::size_t label = 0; label < options_.ways; ++label) {
    const Tensor& images = (*classes_)[chosen[label]].images;
    const AffineMap of_class = options_.rotations ? draw_symmetry(random) : AffineMap{};
    const std::vector<std::size_t> order = random.permutation(images.shape().front());
    for (std::size_t i = 0; i < options_.shots + options_.queries; ++i)
      (i < options_.shots ? support : query).add(images, order[i], distortion().then(of_class), label);
  }
  return {std::move(support).finish(), std::move(query).finish()};
}

}  // namespace tanml::meta
