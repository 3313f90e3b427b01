#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "io/text.hpp"
#include "models/images/logits.hpp"
#include "models/images/sampling.hpp"
#include "table/phase.hpp"

namespace tanml::meta {
namespace {

using namespace detail;

/// Appends images to the rows of a predictor's inputs, and returns how many.
std::size_t append_inputs(const ImageModelData& model, const Tensor& images, const std::string& what,
                          std::vector<float>& x) {
  const std::size_t size = model.spec.image_size;
  const Tensor smooth = smoothed(images, size, what);
  if (smooth.shape().back() != model.channels)
    throw Error(fmt::format("{} have {} channels, but the model has {}", what, smooth.shape().back(),
                            model.channels));
  const std::size_t width = size * size * model.channels;
  for (std::size_t index = 0; index < smooth.shape().front(); ++index) {
    x.resize(x.size() + width);
    sample(smooth, index, {}, size, std::span(x).last(width));
  }
  return smooth.shape().front();
}

double temperature_for(const ImageModelData& model, EpisodeSize size) {
  return model.temperature.value_or(Temperature{}).at(size);
}

std::size_t nearest_row(const Tensor& rows, std::span<const float> x) {
  std::vector<float> distances(rows.shape().front());
  for (std::size_t row = 0; row < distances.size(); ++row) {
    const std::span<const float> other = rows.values<float>().subspan(row * x.size(), x.size());
    for (std::size_t i = 0; i < x.size(); ++i) distances[row] += (x[i] - other[i]) * (x[i] - other[i]);
  }
  return static_cast<std::size_t>(std::min_element(distances.begin(), distances.end()) - distances.begin());
}

void add_scores(const Task& task, const Tensor& logits, std::size_t ways, double temperature,
                ImageCalibration& scores) {
  const auto& [x, y] = task.query;
  const std::size_t width = x.shape()[1];
  double by_model = 0;
  double by_pixels = 0;
  Mean probability;
  for (std::size_t row = 0; row < task.query.size(); ++row) {
    const std::size_t label = largest_in(y, row, ways);
    const std::size_t nearest = nearest_row(task.support.x, x.values<float>().subspan(row * width, width));
    by_model += largest_in(logits, row, ways) == label ? 1 : 0;
    by_pixels += largest_in(task.support.y, nearest, ways) == label ? 1 : 0;
    probability.add(std::ranges::max(class_probabilities(first_in_row(logits, row, ways), temperature)));
  }
  scores.probability.push_back(probability.value());
  scores.accuracy.model.push_back(by_model / static_cast<double>(task.query.size()));
  scores.accuracy.nearest_neighbour.push_back(by_pixels / static_cast<double>(task.query.size()));
}

}  // namespace

ImageModel::ImageModel(ImageModelData data)
    : data_(std::make_shared<const ImageModelData>(std::move(data))) {}

Adapter ImageModel::adapter(std::size_t ways, const autodiff::Device& device) const {
  return make_image_adapter(*data_, ways, device);
}

Tensor ImageModel::predict(std::span<const ImageClass> support, const Tensor& images,
                           const RunOptions& run) const {
  if (support.size() < 2)
    throw Error(fmt::format("the support needs 2 classes or more, but has {}", support.size()));
  const std::size_t width = data_->spec.image_size * data_->spec.image_size * channels();
  std::vector<float> x;
  std::vector<std::size_t> labels;
  Mean inverse_shots;
  for (std::size_t label = 0; label < support.size(); ++label) {
    const std::string what = "the images of class " + in_quotes(support[label].name);
    const std::size_t count = append_inputs(*data_, support[label].images, what, x);
    if (count == 0) throw Error(fmt::format("class {} has no image", in_quotes(support[label].name)));
    labels.insert(labels.end(), count, label);
    inverse_shots.add(1 / static_cast<double>(count));
  }
  check_support_size(labels.size());
  const Points known{Tensor({labels.size(), width}, std::exchange(x, {})),
                     one_hot(labels, outputs_for(data_->spec, support.size()))};

  const std::size_t count = append_inputs(*data_, images, "the images", x);
  Adapter adapted = adapter(known.y.shape()[1], run.device);
  const double temperature = temperature_for(*data_, {support.size(), 1 / inverse_shots.value()});
  std::vector<double> chances;
  // A few at a time, which bounds the memory of the layers' maps.
  constexpr std::size_t most_at_once = 64;
  for (std::size_t begin = 0; begin < count; begin += most_at_once) {
    detail::report_phase(run.phase, {"predicting", begin, count});
    const std::size_t rows = std::min(most_at_once, count - begin);
    const std::span<const float> some = std::span(x).subspan(begin * width, rows * width);
    const Tensor logits =
        adapted.predict(known, Tensor({rows, width}, std::vector(some.begin(), some.end()))).mean;
    for (std::size_t row = 0; row < rows; ++row) {
      const Numbers own = class_probabilities(first_in_row(logits, row, support.size()), temperature);
      chances.insert(chances.end(), own.begin(), own.end());
    }
  }
  return {{count, support.size()}, std::move(chances)};
}

ImageEvaluation ImageModel::evaluate(const ImageEpisodes& episodes, std::size_t count,
                                     const RunOptions& run) const {
  return calibration(episodes, count, run).accuracy;
}

ImageCalibration ImageModel::calibration(const ImageEpisodes& episodes, std::size_t count,
                                         const RunOptions& run) const {
  const std::size_t ways = episodes.options().ways;
  const double temperature = temperature_for(*data_, {ways, static_cast<double>(episodes.options().shots)});
  ImageCalibration scores;
  for_each_episode(*data_, episodes, count, run, [&](const Task& task, const Tensor& logits) {
    add_scores(task, logits, ways, temperature, scores);
  });
  return scores;
}

const Settings& ImageModel::settings() const { return data_->settings; }

std::size_t ImageModel::channels() const { return data_->channels; }

bool ImageModel::is_calibrated() const { return data_->temperature.has_value(); }

const Parameters& ImageModel::parameters() const { return data_->parameters; }

const std::vector<std::string>& ImageModel::training_classes() const { return data_->classes; }

}  // namespace tanml::meta
