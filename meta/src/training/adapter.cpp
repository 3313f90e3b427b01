#include "tanml/meta/adapter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <compare>
#include <map>
#include <utility>

#include "learner/episodes/parameters.hpp"
#include "learner/episodes/recorded_episode.hpp"
#include "learner/heads/head.hpp"
#include "learner/parts.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::meta {
namespace {

using namespace detail;

/// A longer query is cut up and its pieces are treated as tasks, which bounds a plan's memory.
constexpr std::size_t most_query_rows = 512;

/// The next of 4, 6, 8, 12, 16, 24 and so on, so that a few plans serve all sizes with little padding.
std::size_t size_class(std::size_t rows) {
  const std::size_t power = std::bit_ceil(std::max<std::size_t>(rows, 4));
  return power > 4 && rows <= power / 4 * 3 ? power / 4 * 3 : power;
}

/// In the order of a plan's results.
constexpr std::array prediction_fields{&Prediction::mean, &Prediction::lower, &Prediction::upper};

std::size_t count_training_tasks(const Parameters& parameters) {
  const auto first = parameters.find(numbered(reference_group, 0));
  const bool has_rows =
      first != parameters.end() && first->second.size() > 0 && !first->second.shape().empty();
  return has_rows ? first->second.shape()[0] : 1;
}

}  // namespace

class Adapter::State {
 public:
  enum class Result { predictions, layers, descriptors };

  State(Learner learner, const Parameters& parameters, const autodiff::Device& device,
        autodiff::Precision precision)
      : learner_(std::move(learner)), store_(device, precision) {
    const Start start = start_learner(learner_, count_training_tasks(parameters), 0);
    intervals_ = has_intervals(learner_);
    learned_ = shapes_of(start.learned);
    references_ = start.references;
    ParameterShapes all = learned_;
    all.insert(references_.begin(), references_.end());
    check_all_parameters(parameters, all);
    for (const auto& [name, value] : parameters) store_.set(name, value);
  }

  /// `task(i)` gives a task's support and query points.
  template <class GetTask>
  std::vector<Prediction> predict(std::size_t count, GetTask task) {
    std::vector<Prediction> predictions(count);
    std::map<PlanKey, std::vector<Piece>> by_size;
    for (std::size_t index = 0; index < count; ++index) {
      const auto [support, query] = task(index);
      check_points(*support, *learner_.predictor, {.part = "support", .kind = "new", .task = index});
      check_inputs(*query, *learner_.predictor, {.part = "query", .kind = "new", .task = index});
      predictions[index].mean = Tensor::full({query->size(), learner_.predictor->outputs()}, 0);
      if (intervals_) predictions[index].lower = predictions[index].upper = predictions[index].mean;
      const PointRange known = support_range(learner_, *support);
      const PlanKey key{.support_rows = size_class(known.count),
                        .query_rows = size_class(std::min(query->size(), most_query_rows))};
      for (std::size_t begin = 0; begin < query->size(); begin += most_query_rows) {
        const PointRange rows{query, begin, std::min(most_query_rows, query->size() - begin)};
        by_size[key].push_back({known, rows, &predictions[index]});
      }
    }
    for (const auto& [sizes, pieces] : by_size) {
      for (std::span<const Piece> rest = pieces; !rest.empty();) {
        PlanKey key = sizes;
        key.tasks = batch_size(key, rest.size());
        const std::size_t taken = std::min(key.tasks, rest.size());
        predict_batch(key, rest.first(taken));
        rest = rest.subspan(taken);
      }
    }
    return predictions;
  }

  std::vector<Tensor> vectors_of(const Points& support, Result result) {
    check_points(support, *learner_.predictor, {.part = "support", .kind = "new"});
    if (result == Result::descriptors && references_.empty()) return {};
    const PointRange rows = support_range(learner_, support);
    CompiledPlan& compiled = plan_for({.result = result, .support_rows = size_class(rows.count)});
    compiled.support.write_all(store_, {&rows, 1});
    compiled.plan.run();
    std::vector<Tensor> vectors;
    for (const std::string& name : compiled.results) vectors.push_back(store_.get(name));
    return vectors;
  }

 private:
  struct PlanKey {
    Result result = Result::predictions;
    std::size_t support_rows = 0;
    std::size_t query_rows = 0;
    std::size_t tasks = 1;

    // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the comparison with 0 for a pointer.
    auto operator<=>(const PlanKey&) const = default;
  };

  struct CompiledPlan {
    PaddedPoints support;
    PaddedPoints query;
    std::vector<std::string> results;
    autodiff::Plan plan;
  };

  /// A task's support points and some of its query rows.
  struct Piece {
    PointRange support;
    PointRange query;
    Prediction* prediction;
  };

  std::size_t batch_size(const PlanKey& key, std::size_t waiting) const {
    constexpr std::size_t small = 16;
    constexpr std::size_t large = 256;
    constexpr std::size_t most_numbers = std::size_t{1} << 20;  // Of the inputs of a batch.
    const std::size_t numbers = (key.support_rows + key.query_rows) * learner_.predictor->inputs();
    if (waiting >= large && large * numbers <= most_numbers) return large;
    return waiting > 1 && small * numbers <= most_numbers ? small : 1;
  }

  void predict_batch(const PlanKey& key, std::span<const Piece> pieces) {
    CompiledPlan& compiled = plan_for(key);
    std::vector<PointRange> ranges(pieces.size());
    std::ranges::transform(pieces, ranges.begin(), &Piece::support);
    compiled.support.write_all(store_, ranges);
    std::ranges::transform(pieces, ranges.begin(), &Piece::query);
    compiled.query.write_all(store_, ranges, PaddedPoints::Targets::no);
    compiled.plan.run();

    const std::size_t outputs = learner_.predictor->outputs();
    for (std::size_t field = 0; field < compiled.results.size(); ++field) {
      const Tensor padded = store_.get(compiled.results[field]).to(autodiff::Precision::float64);
      for (std::size_t task = 0; task < pieces.size(); ++task) {
        const auto& [support, query, prediction] = pieces[task];
        std::copy_n(&padded.values<double>()[task * key.query_rows * outputs], query.count * outputs,
                    &(prediction->*prediction_fields.at(field)).values<double>()[query.begin * outputs]);
      }
    }
  }

  CompiledPlan& plan_for(const PlanKey& key) {
    auto found = plans_.find(key);
    if (found == plans_.end()) found = plans_.emplace(key, compile(key)).first;
    return found->second;
  }

  CompiledPlan compile(const PlanKey& key) {
    const PaddedPoints support(fmt::format("support/{}/{}", key.tasks, key.support_rows), learner_, key.tasks,
                               key.support_rows);
    const PaddedPoints query(fmt::format("query/{}/{}", key.tasks, key.query_rows), learner_, key.tasks,
                             key.query_rows);
    support.write_all(store_, {});
    query.write_all(store_, {}, PaddedPoints::Targets::no);

    const autodiff::Tape tape;
    const autodiff::TaskAxis axis = tape.task_axis(key.tasks);
    const ParameterVars parameters = read_parameters(tape, learned_);
    RecordedEpisode episode(learner_, parameters, support.read(tape, axis));
    std::vector<Var> values = episode.descriptors();
    if (key.result != Result::descriptors) {
      values = episode.adapt(numbered_parameters(read_parameters(tape, references_), reference_group)).theta;
    }
    if (key.result == Result::predictions) {
      const Forecast forecast = episode.forecast(values, query.read(tape, axis).x);
      values = {forecast.mean};
      if (forecast.lower && forecast.upper) values.insert(values.end(), {*forecast.lower, *forecast.upper});
      // A head may give all tasks one forecast, but each task's is read from a place of its own.
      for (Var& value : values) value = value.tasks().shared() ? per_task(value, axis) : value;
    } else {
      for (Var& value : values) value = value.tasks().shared() ? value : sum_tasks(value);
    }
    std::vector<autodiff::Assignment> assignments;
    std::vector<std::string> results;
    for (const Var& value : values) {
      results.push_back(fmt::format("result/{}/{}", plans_.size(), results.size()));
      assignments.push_back({results.back(), value});
    }
    return {.support = support,
            .query = query,
            .results = std::move(results),
            .plan = store_.compile(assignments)};
  }

  Learner learner_;
  bool intervals_ = false;
  ParameterShapes learned_;
  ParameterShapes references_;
  autodiff::Store store_;
  std::map<PlanKey, CompiledPlan> plans_;
};

Adapter::Adapter(Learner learner, const Parameters& parameters, const autodiff::Device& device,
                 autodiff::Precision precision)
    : state_(std::make_unique<State>(std::move(learner), parameters, device, precision)) {}
Adapter::Adapter(Adapter&& other) noexcept = default;
Adapter& Adapter::operator=(Adapter&& other) noexcept = default;
Adapter::~Adapter() = default;

Prediction Adapter::predict(const Points& support, const Tensor& x) {
  const Points query{.x = x};
  return std::move(state_->predict(1, [&](std::size_t) { return std::pair(&support, &query); }).front());
}

std::vector<Prediction> Adapter::predict(std::span<const Task> tasks) {
  return state_->predict(tasks.size(),
                         [&](std::size_t i) { return std::pair(&tasks[i].support, &tasks[i].query); });
}

std::vector<Tensor> Adapter::adapt(const Points& support) {
  return state_->vectors_of(support, State::Result::layers);
}

std::vector<Tensor> Adapter::describe(const Points& support) {
  return state_->vectors_of(support, State::Result::descriptors);
}

}  // namespace tanml::meta
