#include "models/images/logits.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "learner/parts.hpp"
#include "table/phase.hpp"

namespace tanml::meta::detail {
namespace {

Tensor with_columns(const Tensor& labels, std::size_t outputs) {
  std::vector<std::size_t> numbers(labels.shape()[0]);
  for (std::size_t row = 0; row < numbers.size(); ++row)
    numbers[row] = largest_in(labels, row, labels.shape()[1]);
  return one_hot(numbers, outputs);
}

}  // namespace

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

Adapter make_image_adapter(const ImageModelData& model, std::size_t outputs, const autodiff::Device& device) {
  const ModelSpec& spec = model.spec;
  if (spec.has_output_layer() && outputs != spec.ways)
    throw Error(fmt::format("ways is {}, but the model's algorithm was trained for {}", outputs, spec.ways));
  const Learner learner = make_learner(spec, {.inputs = model.channels, .classes = outputs});
  Parameters all = model.parameters;
  if (!spec.has_output_layer()) {
    Random unused(0);
    all[numbered("theta0", spec.hidden.size())] = learner.predictor->initial_layers(unused).back();
  }
  return {learner, all, device, spec.precision};
}

void for_each_episode(const ImageModelData& model, const ImageEpisodes& episodes, std::size_t count,
                      const RunOptions& run, const std::function<void(const Task&, const Tensor&)>& visit) {
  const ImageEpisodeOptions& shape = episodes.options();
  check_support_size(shape.ways * shape.shots);
  const std::size_t outputs = outputs_for(model.spec, shape.ways);
  Adapter adapted = make_image_adapter(model, outputs, run.device);
  const std::size_t pixels = shape.ways * (shape.shots + shape.queries) * shape.image_size * shape.image_size;
  const std::size_t most_at_once = pixels <= 100'000 ? 32 : 1;
  for (std::size_t begin = 0; begin < count; begin += most_at_once) {
    report_phase(run.phase, {"evaluating", begin, count});
    std::vector<Task> tasks;
    for (std::size_t number = begin; number < std::min(count, begin + most_at_once); ++number) {
      Tensor& labels = tasks.emplace_back(episodes.draw(number)).support.y;
      labels = with_columns(labels, outputs);
    }
    const std::vector<Prediction> predictions = adapted.predict(tasks);
    for (std::size_t i = 0; i < tasks.size(); ++i) visit(tasks[i], predictions[i].mean);
  }
}

std::span<const double> first_in_row(const Tensor& matrix, std::size_t row, std::size_t count) {
  return matrix.values<double>().subspan(row * matrix.shape()[1], count);
}

std::size_t largest_in(const Tensor& matrix, std::size_t row, std::size_t count) {
  const std::span<const double> values = first_in_row(matrix, row, count);
  return static_cast<std::size_t>(std::ranges::max_element(values) - values.begin());
}

}  // namespace tanml::meta::detail
