#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "io/text.hpp"
#include "learner/parts.hpp"
#include "models/images/image_model_data.hpp"
#include "models/images/sampling.hpp"
#include "table/phase.hpp"
#include "tanml/autodiff/ops.hpp"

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

/// The predictor's outputs for tasks of so many ways. Those beyond the ways are ignored.
std::size_t outputs_for(const ModelSpec& spec, std::size_t ways) {
  if (!spec.has_output_layer()) return ways;
  if (ways <= spec.ways) return spec.ways;
  throw Error(fmt::format("there are {} classes, but the model was trained with an algorithm for {} ways",
                          ways, spec.ways));
}

void check_support_size(std::size_t images) {
  if (images > most_head_rows)
    throw Error(fmt::format("the support has {} images, but the limit is {}", images, most_head_rows));
}

/// The place of the largest of a row's first so many numbers.
std::size_t largest_in(const Tensor& matrix, std::size_t row, std::size_t count) {
  const std::span<const double> values = matrix.values<double>().subspan(row * matrix.shape()[1], count);
  return static_cast<std::size_t>(std::max_element(values.begin(), values.end()) - values.begin());
}

std::size_t nearest_row(const Tensor& rows, std::span<const float> x) {
  std::vector<float> distances(rows.shape().front());
  for (std::size_t row = 0; row < distances.size(); ++row) {
    const std::span<const float> other = rows.values<float>().subspan(row * x.size(), x.size());
    for (std::size_t i = 0; i < x.size(); ++i) distances[row] += (x[i] - other[i]) * (x[i] - other[i]);
  }
  return static_cast<std::size_t>(std::min_element(distances.begin(), distances.end()) - distances.begin());
}

void add_scores(const Task& task, const Tensor& logits, std::size_t ways, ImageEvaluation& evaluation) {
  const auto& [x, y] = task.query;
  const std::size_t width = x.shape()[1];
  double by_model = 0;
  double by_pixels = 0;
  for (std::size_t row = 0; row < task.query.size(); ++row) {
    const std::size_t label = largest_in(y, row, ways);
    const std::size_t nearest = nearest_row(task.support.x, x.values<float>().subspan(row * width, width));
    by_model += largest_in(logits, row, ways) == label ? 1 : 0;
    by_pixels += largest_in(task.support.y, nearest, ways) == label ? 1 : 0;
  }
  evaluation.model.push_back(by_model / static_cast<double>(task.query.size()));
  evaluation.nearest_neighbour.push_back(by_pixels / static_cast<double>(task.query.size()));
}

Tensor with_columns(const Tensor& labels, std::size_t outputs) {
  std::vector<std::size_t> numbers(labels.shape()[0]);
  for (std::size_t row = 0; row < numbers.size(); ++row)
    numbers[row] = largest_in(labels, row, labels.shape()[1]);
  return one_hot(numbers, outputs);
}

}  // namespace

ImageModel::ImageModel(ImageModelData data)
    : data_(std::make_shared<const ImageModelData>(std::move(data))) {}

Adapter ImageModel::adapter(std::size_t ways, const autodiff::Device& device) const {
  const ModelSpec& spec = data_->spec;
  if (spec.has_output_layer() && ways != spec.ways)
    throw Error(fmt::format("ways is {}, but the model's algorithm was trained for {}", ways, spec.ways));
  const Learner learner = make_learner(spec, {.inputs = channels(), .classes = ways});
  Parameters all = parameters();
  if (!spec.has_output_layer()) {
    Random unused(0);
    all[numbered("theta0", spec.hidden.size())] = learner.predictor->initial_layers(unused).back();
  }
  return {learner, all, device, spec.precision};
}

Tensor ImageModel::predict(std::span<const ImageClass> support, const Tensor& images,
                           const RunOptions& run) const {
  if (support.size() < 2)
    throw Error(fmt::format("the support needs 2 classes or more, but has {}", support.size()));
  const std::size_t width = data_->spec.image_size * data_->spec.image_size * channels();
  std::vector<float> x;
  std::vector<std::size_t> labels;
  for (std::size_t label = 0; label < support.size(); ++label) {
    const std::string what = "the images of class " + in_quotes(support[label].name);
    const std::size_t count = append_inputs(*data_, support[label].images, what, x);
    if (count == 0) throw Error(fmt::format("class {} has no image", in_quotes(support[label].name)));
    labels.insert(labels.end(), count, label);
  }
  check_support_size(labels.size());
  const Points known{Tensor({labels.size(), width}, std::exchange(x, {})),
                     one_hot(labels, outputs_for(data_->spec, support.size()))};

  const std::size_t count = append_inputs(*data_, images, "the images", x);
  Adapter adapted = adapter(known.y.shape()[1], run.device);
  std::vector<double> chances;
  // A few at a time, which bounds the memory of the layers' maps.
  constexpr std::size_t most_at_once = 64;
  for (std::size_t begin = 0; begin < count; begin += most_at_once) {
    detail::report_phase(run.phase, {"predicting", begin, count});
    const std::size_t rows = std::min(most_at_once, count - begin);
    const std::span<const float> some = std::span(x).subspan(begin * width, rows * width);
    const Tensor logits =
        adapted.predict(known, Tensor({rows, width}, std::vector(some.begin(), some.end()))).mean;
    const Var of_support = slice(autodiff::Tape().constant(logits), 1, 0, support.size());
    const Tensor own = autodiff::evaluate(softmax(of_support, 1), autodiff::reference_device());
    chances.insert(chances.end(), own.values<double>().begin(), own.values<double>().end());
  }
  return {{count, support.size()}, std::move(chances)};
}

ImageEvaluation ImageModel::evaluate(const ImageEpisodes& episodes, std::size_t count,
                                     const RunOptions& run) const {
  const std::size_t ways = episodes.options().ways;
  check_support_size(ways * episodes.options().shots);
  const std::size_t outputs = outputs_for(data_->spec, ways);
  Adapter adapted = adapter(outputs, run.device);
  ImageEvaluation evaluation;
  const ImageEpisodeOptions& shape = episodes.options();
  const std::size_t pixels = ways * (shape.shots + shape.queries) * shape.image_size * shape.image_size;
  const std::size_t most_at_once = pixels <= 100'000 ? 32 : 1;
  for (std::size_t begin = 0; begin < count; begin += most_at_once) {
    detail::report_phase(run.phase, {"evaluating", begin, count});
    std::vector<Task> tasks;
    for (std::size_t number = begin; number < std::min(count, begin + most_at_once); ++number) {
      Tensor& labels = tasks.emplace_back(episodes.draw(number)).support.y;
      labels = with_columns(labels, outputs);
    }
    const std::vector<Prediction> predictions = adapted.predict(tasks);
    for (std::size_t i = 0; i < tasks.size(); ++i)
      add_scores(tasks[i], predictions[i].mean, ways, evaluation);
  }
  return evaluation;
}

const Settings& ImageModel::settings() const { return data_->settings; }

std::size_t ImageModel::channels() const { return data_->channels; }

const Parameters& ImageModel::parameters() const { return data_->parameters; }

const std::vector<std::string>& ImageModel::training_classes() const { return data_->classes; }

}  // namespace tanml::meta
