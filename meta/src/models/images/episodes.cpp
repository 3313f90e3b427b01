#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <utility>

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
  const std::size_t width = options_.image_size * options_.image_size * channels();
  const auto blank = [&](std::size_t rows) {
    return Points{Tensor::full({rows, width}, 0, autodiff::Precision::float32),
                  Tensor::full({rows, options_.ways}, 0)};
  };
  Task task{blank(options_.ways * options_.shots), blank(options_.ways * options_.queries)};
  const auto distortion = [&] { return options_.distortions ? draw_distortion(random) : AffineMap{}; };

  const std::vector<std::size_t> chosen = random.permutation(classes_->size());
  for (std::size_t label = 0; label < options_.ways; ++label) {
    const Tensor& images = (*classes_)[chosen[label]].images;
    const AffineMap of_class = options_.rotations ? draw_symmetry(random) : AffineMap{};
    const std::vector<std::size_t> order = random.permutation(images.shape().front());
    auto next = order.begin();
    for (const auto& [points, count] :
         {std::pair(&task.support, options_.shots), {&task.query, options_.queries}}) {
      for (std::size_t row = label * count; row < (label + 1) * count; ++row) {
        sample(images, *next++, distortion().then(of_class), options_.image_size,
               points->x.values<float>().subspan(row * width, width));
        points->y.values<double>()[row * options_.ways + label] = 1;
      }
    }
  }
  return task;
}

}  // namespace tanml::meta
