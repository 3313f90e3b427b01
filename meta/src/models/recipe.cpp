#include "models/recipe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "learner/heads/head.hpp"

namespace tanml::meta::detail {
namespace {

using Sizes = std::vector<std::size_t>;

void freeze_hidden_layers(Settings& settings) {
  Sizes& frozen = settings.frozen.emplace(settings.hidden->size());
  std::iota(frozen.begin(), frozen.end(), 0);
}

/// Appendix E of Venkitaraman, Hansson and Wahlberg, arXiv 2006.07212.
Settings paper_recipe(const Settings& chosen) {
  Settings settings{
      .recipe = Recipe::paper,
      .algorithm = chosen.algorithm.value_or(AlgorithmKind::tanml),
      .hidden = chosen.hidden.value_or(Sizes{8, 8}),
      .frozen = Sizes{},
      .batch = 0,
      .iterations = 60'000,
      .learning_rate = 5e-3,
      .validation = 0,
  };
  if (!settings.hidden->empty()) settings.activation = Activation::relu;
  return settings;
}

/// An algorithm's adaptation adds nothing measurable to the head's, and the head alone needs no clipping. So
/// they are there only if a setting asks for an algorithm.
std::vector<Part> parts_left_out(const Settings& chosen) {
  std::vector<Part> parts = chosen.without.value_or(std::vector<Part>{});
  const bool asked_for = chosen.algorithm || chosen.kernel || chosen.landmarks || chosen.whole_theta ||
                         chosen.frozen || chosen.adaptation_rate || chosen.kernel_rate;
  for (const Part part : {Part::gradient_similarity, Part::final_step, Part::clipping}) {
    if (!asked_for && std::ranges::count(parts, part) == 0) parts.push_back(part);
  }
  return parts;
}

Settings default_recipe(const Settings& chosen) {
  Settings settings{
      .recipe = Recipe::standard,
      .algorithm = chosen.algorithm.value_or(AlgorithmKind::tanml),
      .without = parts_left_out(chosen),
      .hidden = chosen.hidden.value_or(Sizes{16}),
      .batch = 0,
      .iterations = 500,
      .learning_rate = 0.04,
      .validation = 0,
  };
  if (settings.has(Part::fit_similarity)) settings.prototypes = 8;
  settings.period = chosen.period;
  if (!settings.hidden->empty()) settings.activation = Activation::gelu;
  freeze_hidden_layers(settings);
  return settings;
}

/// The paper has no convolutional predictor, so for images its recipe differs only in the algorithm's form.
Settings image_recipe(const Settings& chosen) {
  const bool by_features = lacks_output_layer(chosen);
  Settings settings{
      .recipe = chosen.recipe.value_or(Recipe::standard),
      .algorithm = chosen.algorithm,
      .without = chosen.without.value_or(std::vector<Part>{}),
      .ways = chosen.ways,
      .shots = 1,
      .image_size = 28,
      .ridge = !chosen.algorithm,
      .hidden = chosen.hidden.value_or(by_features ? Sizes{32, 64, 64, 64} : Sizes{32, 32, 32, 32}),
      .batch = by_features ? 2 : 32,
      .iterations = 6000,
      .learning_rate = 5e-3,
      .validation = 0.1,
  };
  // A regression on a convolutional layer's descriptors would be huge. An algorithm that has none thaws them.
  freeze_hidden_layers(settings);
  return settings;
}

/// `base_rate` is for logarithms and logits, which have far to go.
ModelSpec resolve_common(const Settings& settings, double base_rate) {
  ModelSpec spec{.hidden = *settings.hidden,
                 .frozen = *settings.frozen,
                 .final_step = settings.has(Part::final_step),
                 .cosine_schedule = settings.has(Part::schedule),
                 .clipping = settings.has(Part::clipping),
                 .beta2 = 0.999,
                 .base_rate = base_rate,
                 .theta0_rate = *settings.learning_rate,
                 .adaptation_rate = settings.adaptation_rate.value_or(base_rate),
                 .kernel_rate = settings.kernel_rate.value_or(base_rate),
                 .iterations = *settings.iterations,
                 .precision = *settings.precision,
                 .seed = *settings.seed};
  if (!settings.algorithm) return spec;
  spec.algorithm = to_text(*settings.algorithm);
  spec.constants = algorithm_row(spec.algorithm).constants(settings);
  return spec;
}

void add_bayesian_head(const Settings& settings, const TaskData& data, ModelSpec& spec) {
  spec.head = HeadKind::bayesian;
  spec.prototypes = settings.prototypes.value_or(1);
  // A warp would stretch a value that most rows share until the mean falls to it.
  const auto zeros = std::ranges::count(data.target, 0);
  const auto known = std::ranges::count_if(data.target, [](double y) { return !std::isnan(y); });
  spec.warp = settings.has(Part::warp) &&
              (data.classes > 0 || 10 * data.peers.total(zeros) < 3 * data.peers.total(known));
  for (const LikelihoodRow* row : likelihood_table()) {
    if (!row->suits(data)) continue;
    spec.likelihood = row->name;
    break;
  }
  for (const TermRow* row : term_table()) {
    if (settings.has(Part::process) && row->suits(data)) spec.covariance.emplace_back(row->name);
  }
}

}  // namespace

Settings recipe_settings(const Settings& chosen) {
  if (chosen.algorithm && lacks_output_layer(chosen) && !chosen.ways)
    throw Error(fmt::format("{} applies to images, not to a table", to_text(*chosen.algorithm)));
  Settings settings = chosen.ways                      ? image_recipe(chosen)
                      : chosen.recipe == Recipe::paper ? paper_recipe(chosen)
                                                       : default_recipe(chosen);
  settings.precision = autodiff::Precision::float32;
  settings.seed = 0;
  if (settings.algorithm) algorithm_row(to_text(*settings.algorithm)).add_defaults(chosen, settings);
  return settings;
}

bool recipe_has(const Settings& settings, Part part) {
  const bool of_images = part == Part::rotations || part == Part::distortions;
  if (!settings.ways) return !of_images;
  if (part == Part::final_step)
    return settings.recipe == Recipe::standard && settings.algorithm == AlgorithmKind::tanml;
  return of_images || part == Part::clipping || part == Part::schedule;
}

bool has_shortcut(const Settings& settings) {
  return settings.recipe == Recipe::standard && !settings.ways && !settings.hidden->empty();
}

ModelSpec resolve_for_images(const Settings& settings) {
  ModelSpec spec = resolve_common(settings, 0.02);
  spec.predictor = PredictorKind::convolutional;
  spec.image_size = *settings.image_size;
  spec.ways = *settings.ways;
  if (*settings.ridge) spec.head = HeadKind::ridge;
  return spec;
}

ModelSpec resolve_for_table(const Settings& settings, const TaskData& data) {
  const bool paper = settings.recipe == Recipe::paper;
  ModelSpec spec = resolve_common(settings, paper ? 1e-3 : 0.05);
  spec.activation = settings.activation.value_or(spec.activation);
  if (paper) return spec;
  spec.shortcut = has_shortcut(settings);
  // Features that differ from each other, and outputs that start near the targets' mean.
  spec.hidden_scale = 3;
  spec.output_scale = 0.1;
  add_bayesian_head(settings, data, spec);
  spec.ensemble = data.classes <= 2;
  if (spec.ensemble && settings.has(Part::history)) {
    spec.history = settings.has(Part::history_kernel) ? HistoryKind::kernel : HistoryKind::linear;
    // The history takes every row, so the head can stop before the cube of its rows outweighs the rest.
    spec.head_rows = 192;
  }
  spec.halves_in_order = true;
  spec.fresh_splits = settings.has(Part::fresh_splits);
  spec.shrinkage = settings.has(Part::shrinkage);
  spec.beta2 = 0.99;
  return spec;
}

bool guards_values(const Settings& settings) { return settings.recipe == Recipe::standard; }

bool full_batch_is_exact(const Settings& settings) { return settings.recipe == Recipe::paper; }

std::optional<std::size_t> batch_size(const Settings& settings, std::size_t tasks) {
  constexpr std::size_t most_at_once = 1024;
  constexpr std::size_t usual_batch = 512;
  const bool paper = settings.recipe == Recipe::paper;
  std::size_t batch = std::min(*settings.batch, tasks);
  if (batch == 0) batch = paper || tasks <= most_at_once ? tasks : usual_batch;
  const std::size_t landmarks = settings.landmarks.value_or(0);
  const bool needed = batch < tasks || (paper && landmarks > 0 && landmarks < tasks);
  return needed ? std::optional(batch) : std::nullopt;
}

}  // namespace tanml::meta::detail

tanml::meta::Training tanml::meta::make_training(const Settings& settings, std::size_t inputs,
                                                 std::size_t classes) {
  Settings chosen = settings;
  chosen.recipe = settings.recipe.value_or(Recipe::paper);
  const Settings completed = chosen.completed();
  for (const auto& [name, is_asked_for] : {std::pair("the default recipe", completed.recipe != Recipe::paper),
                                           {"ways", completed.ways.has_value()},
                                           {"batch", settings.batch > 0U},
                                           {"landmarks", settings.landmarks > 0U},
                                           {"validation", settings.validation > 0}}) {
    if (is_asked_for) throw Error(fmt::format("{} does not apply to tasks that are given as they are", name));
  }
  const detail::ModelSpec spec = detail::resolve_for_table(completed, {});
  const detail::DataShape shape{.inputs = inputs, .classes = classes};
  return {make_learner(spec, shape), make_train_options(spec, shape, {})};
}
