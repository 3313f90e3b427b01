#include "models/tables/profiles.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "learner/parts.hpp"
#include "models/tables/model_data.hpp"

namespace tanml::meta::detail {
namespace {

constexpr std::size_t probe_count = 32;
constexpr std::size_t most_sampled_tasks = 500;
/// An outlier score looks at this many of the nearest tasks, so that one outlier among them does not vouch
/// for another.
constexpr std::size_t outlier_neighbours = 5;

/// A Latin hypercube of each input's quantiles: it covers the table without copying any of its rows.
Tensor draw_probes(const TaskData& data, std::span<const Split> tasks) {
  Random random(0);
  Tensor probes = Tensor::full({probe_count, data.inputs.size()}, 0);
  for (std::size_t input = 0; input < data.inputs.size(); ++input) {
    std::vector<double> sorted = data.inputs[input].in(tasks);
    std::sort(sorted.begin(), sorted.end());
    const std::vector<std::size_t> ranks = random.permutation(probe_count);
    for (std::size_t probe = 0; probe < probe_count; ++probe) {
      probes.values<double>()[probe * data.inputs.size() + input] =
          sorted[(2 * ranks[probe] + 1) * sorted.size() / (2 * probe_count)];
    }
  }
  return probes;
}

/// The learner's, end to end.
Numbers learner_means(const ModelData& model, std::size_t target, const TaskData& data,
                      std::span<const Split> splits, const RunOptions& run, const Tensor* probes = nullptr) {
  Numbers means;
  const auto predict = [&](std::span<const Split> some, const PhaseCallback& /*step*/) {
    const Tensor own = learner_predictions(model, target, data, views_of(some), run.device, probes).mean;
    std::ranges::copy(own.values<double>(), std::back_inserter(means));
  };
  for_each_step(splits, {model.targets[target].spec.head_rows}, run.device, "profiling tasks", run.phase,
                predict);
  return means;
}

/// For each split, the sum over its query rows.
std::vector<double> squared_errors(const ModelData& model, std::size_t target, const TaskData& data,
                                   std::span<const Split> splits, const RunOptions& run) {
  std::vector<double> errors;
  const Numbers means = learner_means(model, target, data, splits, run);
  std::span<const double> rest = means;
  for (const Split& split : splits) {
    const Tensor targets = data.targets(split.query);
    errors.push_back(squared_distance(targets.values<double>(), rest.first(targets.size())));
    rest = rest.subspan(targets.size());
  }
  return errors;
}

/// Of each task's rows when every other row is predicted from the rest, and the reverse.
std::vector<double> held_out_errors(const ModelData& model, std::size_t target, const TaskData& data,
                                    std::span<const Split> tasks, const RunOptions& run) {
  std::vector<Split> splits;
  for (const Split& task : tasks) {
    Split split{.task = task.task};
    for (std::size_t i = 0; i < task.support.size(); ++i)
      (i % 2 == 0 ? split.query : split.support).push_back(task.support[i]);
    splits.push_back(split);
    std::swap(split.support, split.query);
    splits.push_back(split);
  }
  const std::vector<double> squares = squared_errors(model, target, data, splits, run);
  std::vector<double> errors(tasks.size());
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    const auto rows = static_cast<double>(tasks[i].support.size());
    errors[i] = std::sqrt(squares[2 * i] / rows + squares[2 * i + 1] / rows);
  }
  return errors;
}

/// (tasks, probes × outputs)
Tensor profiles_of(const ModelData& model, std::size_t target, const TaskData& data, const Tensor& probes,
                   std::span<const Split> tasks, const RunOptions& run) {
  return {{tasks.size(), probes.shape()[0] * data.outputs()},
          learner_means(model, target, data, tasks, run, &probes)};
}

std::span<const double> row_of(const Tensor& matrix, std::size_t row) {
  return matrix.values<double>().subspan(row * matrix.shape()[1], matrix.shape()[1]);
}

/// The nearest first. A training task is not its own neighbour.
std::vector<Neighbour> nearest_tasks(const std::string& task, std::span<const double> profile,
                                     const Profiles& known, const std::vector<std::string>& names,
                                     std::size_t count) {
  std::vector<std::pair<double, std::size_t>> distances;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] != task) distances.emplace_back(squared_distance(profile, row_of(known.of_tasks, i)), i);
  }
  const auto end = distances.begin() + static_cast<std::ptrdiff_t>(std::min(count, distances.size()));
  std::partial_sort(distances.begin(), end, distances.end());
  std::vector<Neighbour> nearest;
  for (auto entry = distances.begin(); entry != end; ++entry) {
    nearest.push_back(
        {names[entry->second], std::sqrt(entry->first / static_cast<double>(known.probes.shape()[0]))});
  }
  return nearest;
}

/// A task is an outlier if it adapts to something unlike the training tasks, or if the model cannot follow
/// it.
double outlier_score(std::span<const Neighbour> nearest, double held_out_error) {
  nearest = nearest.first(std::min(outlier_neighbours, nearest.size()));
  double squares = 0;
  for (const Neighbour& neighbour : nearest) {
    squares += neighbour.distance * neighbour.distance / static_cast<double>(nearest.size());
  }
  return std::sqrt(squares + held_out_error * held_out_error);
}

/// The same between shapes, before what is left of the size is taken out.
class ShapeScorer {
 public:
  ShapeScorer(const Profiles& known, const SizeLaw& law, const std::vector<std::string>& names)
      : law_(law), names_(names) {
    Numbers values;
    for (std::size_t task = 0; task < names.size(); ++task) {
      const Numbers shape = law.shape_of(row_of(known.of_tasks, task));
      values.insert(values.end(), shape.begin(), shape.end());
    }
    shapes_ = {.probes = known.probes, .of_tasks = Tensor(known.of_tasks.shape(), std::move(values))};
  }

  double score(const std::string& task, std::span<const double> profile, double error) const {
    // Where tasks have no noise and one shape, rounding would decide the scores.
    error = std::hypot(error, 1e-4 * law_.size_of(profile));
    return outlier_score(nearest_tasks(task, law_.shape_of(profile), shapes_, names_, outlier_neighbours),
                         error / law_.unit_of(profile)) /
           std::pow(law_.size_of(profile), law_.score_power);
  }

 private:
  SizeLaw law_;
  const std::vector<std::string>& names_;
  Profiles shapes_;
};

Tensor sorted_scores(Numbers scores) {
  std::ranges::sort(scores);
  const std::size_t count = scores.size();
  return {{count}, std::move(scores)};
}

/// `errors` are those of the tasks at `places`.
Profiles::Shapes learn_shapes(const Profiles& known, const std::vector<std::string>& names,
                              std::span<const std::size_t> places, std::span<const double> errors) {
  std::vector<std::span<const double>> profiles;
  for (const std::size_t place : places) profiles.push_back(row_of(known.of_tasks, place));
  SizeLaw law = SizeLaw::fit(profiles, errors);
  const ShapeScorer scorer(known, law, names);
  Numbers sizes;
  Numbers scores;
  for (std::size_t i = 0; i < places.size(); ++i) {
    sizes.push_back(law.size_of(profiles[i]));
    scores.push_back(scorer.score(names[places[i]], profiles[i], errors[i]));
  }
  law.score_power = std::clamp(robust_power(sizes, scores), -1.0, 1.0);
  for (std::size_t i = 0; i < scores.size(); ++i) scores[i] /= std::pow(sizes[i], law.score_power);
  return {law, sorted_scores(std::move(scores))};
}

}  // namespace

void Profiles::check(std::size_t inputs, std::size_t outputs, std::size_t tasks) const {
  const auto is = [](const Tensor& tensor, const autodiff::Shape& shape) {
    if (tensor.shape() != shape || tensor.precision() != autodiff::Precision::float64) return false;
    const std::span<const double> values = tensor.values<double>();
    return std::all_of(values.begin(), values.end(), [](double value) { return std::isfinite(value); });
  };
  const auto is_list = [&](const Tensor& scores) {
    return is(scores, {std::max<std::size_t>(scores.size(), 1)});
  };
  const auto counts_tasks = [](double weight) { return weight >= 1 && weight <= 1e12; };
  if (is(probes, {probe_count, inputs}) && is(of_tasks, {tasks, probe_count * outputs}) &&
      is_list(outlier_scores) && (!shapes || (is_list(shapes->scores) && shapes->law.is_valid())) &&
      is(weights, {tasks}) && tasks > 0 &&
      std::all_of(weights.values<double>().begin(), weights.values<double>().end(), counts_tasks)) {
    return;
  }
  throw Error("the profiles do not fit the tasks and the columns");
}

Profiles learn_profiles(const ModelData& model, std::size_t target, const TaskData& data,
                        const RunOptions& run) {
  const std::vector<Split> tasks = data.all_tasks();
  Profiles profiles{.probes = draw_probes(data, tasks)};
  profiles.of_tasks = profiles_of(model, target, data, profiles.probes, tasks, run);
  const TargetModel& learned = model.targets[target];
  const std::size_t named = learned.training_tasks.size();
  profiles.weights = Tensor::full({tasks.size()}, 1);
  std::fill_n(profiles.weights.values<double>().begin(), named,
              1 + static_cast<double>(learned.unnamed_tasks.size()) / static_cast<double>(named));

  std::vector<std::size_t> places = Random(0).permutation(tasks.size());
  places.resize(std::min(places.size(), most_sampled_tasks));
  std::vector<Split> sample;
  sample.reserve(places.size());
  for (const std::size_t place : places) sample.push_back(tasks[place]);
  std::vector<double> scores = held_out_errors(model, target, data, sample, run);
  if (data.classes == 0) profiles.shapes = learn_shapes(profiles, data.names, places, scores);
  for (std::size_t i = 0; i < sample.size(); ++i) {
    const std::span<const double> profile = row_of(profiles.of_tasks, places[i]);
    scores[i] = outlier_score(
        nearest_tasks(data.names[places[i]], profile, profiles, data.names, outlier_neighbours), scores[i]);
  }
  profiles.outlier_scores = sorted_scores(std::move(scores));
  return profiles;
}

void add_profiles(ModelData& model, std::size_t target, const TaskData& data, double weight,
                  const RunOptions& run) {
  TargetModel& learned = model.targets[target];
  const auto insert = [&](Tensor& all, const Tensor& added) {
    autodiff::Shape shape = all.shape();
    const std::size_t place = learned.training_tasks.size() * (all.size() / shape[0]);
    std::vector<double> values(all.values<double>().begin(), all.values<double>().end());
    values.insert(values.begin() + static_cast<std::ptrdiff_t>(place), added.values<double>().begin(),
                  added.values<double>().end());
    shape[0] += data.task_count();
    all = Tensor(shape, std::move(values));
  };
  insert(learned.profiles.of_tasks,
         profiles_of(model, target, data, learned.profiles.probes, data.all_tasks(), run));
  insert(learned.profiles.weights, Tensor::full({data.task_count()}, weight));
  learned.training_tasks.insert(learned.training_tasks.end(), data.names.begin(), data.names.end());
}

std::vector<TaskExplanation> explain_tasks(const ModelData& model, std::size_t target, const TaskData& data,
                                           std::span<const Split> tasks, std::size_t neighbours,
                                           const CurveOfProfile& curve_of, const RunOptions& run) {
  const TargetModel& learned = model.targets[target];
  const Profiles& known = learned.profiles;
  const Tensor profiles = profiles_of(model, target, data, known.probes, tasks, run);
  const std::vector<double> errors = held_out_errors(model, target, data, tasks, run);

  std::vector<std::string> names = learned.training_tasks;
  names.insert(names.end(), learned.validation_tasks.begin(), learned.validation_tasks.end());
  std::optional<ShapeScorer> by_shape;
  if (known.shapes) by_shape.emplace(known, known.shapes->law, names);
  const std::span<const double> usual =
      (known.shapes ? known.shapes->scores : known.outlier_scores).values<double>();
  const double median = usual[usual.size() / 2];
  std::vector<TaskExplanation> explanations;
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    std::vector<Neighbour> nearest = nearest_tasks(data.names[tasks[i].task], row_of(profiles, i), known,
                                                   names, std::max(neighbours, outlier_neighbours));
    const double score = by_shape ? by_shape->score(data.names[tasks[i].task], row_of(profiles, i), errors[i])
                                  : outlier_score(nearest, errors[i]);
    if (!(score < max_magnitude)) throw overflow_in(data, tasks[i]);
    const auto lower = std::lower_bound(usual.begin(), usual.end(), score) - usual.begin();
    nearest.resize(std::min(neighbours, nearest.size()));
    explanations.push_back(
        {.name = data.names[tasks[i].task],
         .rows = tasks[i].support.size(),
         .outlier_score = median > 0 ? score / median : score,
         .percentile = 100 * static_cast<double>(lower) / static_cast<double>(usual.size()),
         .nearest = std::move(nearest)});
    if (!curve_of) continue;
    explanations.back().curve = curve_of(row_of(profiles, i));
    for (const Neighbour& neighbour : explanations.back().nearest) {
      const std::size_t place = std::ranges::find(names, neighbour.name) - names.begin();
      explanations.back().nearest_curves.push_back(curve_of(row_of(known.of_tasks, place)));
    }
  }
  return explanations;
}

std::vector<Split> worst_fitted(const ModelData& model, std::size_t target, const TaskData& data,
                                std::span<const Split> tasks, std::size_t most, const RunOptions& run) {
  const std::span<const double> usual = model.targets[target].profiles.outlier_scores.values<double>();
  std::vector<std::pair<double, std::size_t>> errors;
  std::size_t outliers = 0;
  for (const double squares : squared_errors(model, target, data, tasks, run)) {
    const double error = std::sqrt(squares / static_cast<double>(tasks[errors.size()].query.size()));
    errors.emplace_back(error, errors.size());
    if (error > usual[usual.size() * 19 / 20]) ++outliers;
  }
  std::sort(errors.rbegin(), errors.rend());
  const std::size_t count = std::max(outliers, (tasks.size() + 3) / 4);
  std::vector<Split> worst;
  for (const std::size_t place : evenly_spaced(std::min(count, most), count))
    worst.push_back(tasks[errors[place].second]);
  return worst;
}

}  // namespace tanml::meta::detail
