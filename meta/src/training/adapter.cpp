#include "tanml/meta/adapter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <compare>
#include <map>
#include <set>
#include <utility>

#include "learner/episodes/parameters.hpp"
#include "learner/episodes/recorded_episode.hpp"
#include "learner/heads/head.hpp"
#include "learner/parts.hpp"
#include "tanml/autodiff/ops.hpp"
#include "training/tasks/size_classes.hpp"

namespace tanml::meta {
namespace {

using namespace detail;

/// In the order of a plan's results.
constexpr std::array prediction_fields{&Prediction::mean, &Prediction::lower, &Prediction::upper};

/// The store's array for one of the descriptors of so many tasks.
std::string others_name(std::size_t tasks, std::size_t descriptor) {
  return fmt::format("others/{}/{}", tasks, descriptor);
}

std::vector<double> numbers_in(const Tensor& tensor) {
  const Tensor wide = tensor.to(autodiff::Precision::float64);
  return {wide.values<double>().begin(), wide.values<double>().end()};
}

std::size_t count_training_tasks(const Parameters& parameters) {
  const auto first = parameters.find(numbered(reference_group, 0));
  const bool has_rows =
      first != parameters.end() && first->second.size() > 0 && !first->second.shape().empty();
  return has_rows ? first->second.shape()[0] : 1;
}

}  // namespace

class Adapter::State {
 public:
  enum class Result { predictions, losses, layers, descriptors, similarity };

  State(Learner learner, const Parameters& parameters, const autodiff::Device& device,
        autodiff::Precision precision)
      : learner_(std::move(learner)),
        device_(device),
        store_(device, precision),
        classes_(device, precision) {
    if (parameters.contains(iterations_done_name))
      throw Error("these are a checkpoint: restore a Trainer from it, and take its parameters()");
    const Start start = start_learner(learner_, count_training_tasks(parameters), 0);
    intervals_ = has_intervals(learner_);
    learned_ = shapes_of(start.learned);
    references_ = start.references;
    for (const auto& [name, shape] : learned_)
      weights_ += group_of(name) == "theta0" ? autodiff::element_count(shape) : 0;
    ParameterShapes all = learned_;
    all.insert(references_.begin(), references_.end());
    check_all_parameters(parameters, all);
    for (const auto& [name, value] : parameters) store_.set(name, value);
  }

  const autodiff::Device& device() const { return device_; }

  /// `task(i)` gives a task's support and query points.
  template <class GetTask>
  std::vector<Prediction> predict(std::size_t count, GetTask task) {
    std::vector<Prediction> predictions(count);
    std::map<PlanKey, std::vector<Piece>> by_size;
    for (std::size_t index = 0; index < count; ++index) {
      const auto [support, query] = task(index);
      check_points(*support, *learner_.predictor, {.part = "support", .kind = "new", .task = index});
      check_inputs(*query, *learner_.predictor, {.part = "query", .kind = "new", .task = index});
      predictions[index] = blank(query->size());
      add_pieces({all_of(*support), all_of(*query), index}, by_size);
    }
    predict_pieces(by_size, predictions);
    return predictions;
  }

  Prediction predict_joined(const Task& joined, std::span<const TaskSize> sizes) {
    check_points(joined.support, *learner_.predictor, {.part = "support", .kind = "joined"});
    check_inputs(joined.query, *learner_.predictor, {.part = "query", .kind = "joined"});
    std::map<PlanKey, std::vector<Piece>> by_size;
    TaskSize done;
    for (const auto [support, query] : sizes) {
      add_pieces({{&joined.support, done.support, support}, {&joined.query, done.query, query}}, by_size);
      done = {done.support + support, done.query + query};
    }
    if (done.support != joined.support.size() || done.query != joined.query.size()) {
      throw Error(fmt::format("the sizes add up to {} support and {} query points, but there are {} and {}",
                              done.support, done.query, joined.support.size(), joined.query.size()));
    }
    Prediction prediction = blank(done.query);
    predict_pieces(by_size, {&prediction, 1});
    return prediction;
  }

  /// For each of the result's vectors, a matrix with a row for each task.
  std::vector<Tensor> rows_of(std::span<const Task> tasks, Result result, std::size_t others = 0) {
    if (result == Result::descriptors && references_.empty()) return {};
    std::map<PlanKey, std::vector<Piece>> by_size;
    for (std::size_t index = 0; index < tasks.size(); ++index) {
      check_points(tasks[index].support, *learner_.predictor,
                   {.part = "support", .kind = "new", .task = index});
      const PointRange known = support_range(learner_, all_of(tasks[index].support));
      PlanKey key{.result = result, .support_rows = classes_.rows(known.count), .others = others};
      PointRange query;
      if (result == Result::losses) {
        check_points(tasks[index].query, *learner_.predictor,
                     {.part = "query", .kind = "new", .task = index});
        query = all_of(tasks[index].query);
        key.query_rows = classes_.rows(query.count);
      }
      by_size[key].push_back({known, query, index});
    }
    std::vector<Tensor> matrices;
    run_in_batches(by_size, [&](const CompiledPlan& compiled, std::span<const Piece> pieces) {
      for (std::size_t vector = 0; vector < compiled.results.size(); ++vector) {
        const Tensor rows = store_.get(compiled.results[vector]).to(autodiff::Precision::float64);
        autodiff::Shape shape = rows.shape();
        const std::size_t width = rows.size() / std::exchange(shape.front(), tasks.size());
        if (vector == matrices.size()) matrices.push_back(Tensor::full(shape, 0));
        for (std::size_t row = 0; row < pieces.size(); ++row) {
          std::copy_n(&rows.values<double>()[row * width], width,
                      &matrices[vector].values<double>()[pieces[row].task * width]);
        }
      }
    });
    for (Tensor& matrix : matrices) matrix = matrix.to(store_.precision());
    return matrices;
  }

  std::vector<Tensor> vectors_of(const Points& support, Result result) {
    const Task task{.support = support};
    std::vector<Tensor> vectors = rows_of({&task, 1}, result);
    for (Tensor& row : vectors)
      row = Tensor(autodiff::Shape(row.shape().begin() + 1, row.shape().end()), numbers_in(row))
                .to(row.precision());
    return vectors;
  }

  std::vector<Tensor> similarity(std::span<const Task> tasks, std::span<const Task> others) {
    if (others.empty()) throw Error("there are no other tasks to compare with");
    const std::vector<Tensor> descriptors = rows_of(others, Result::descriptors);
    for (std::size_t index = 0; index < descriptors.size(); ++index)
      store_.set(others_name(others.size(), index), descriptors[index]);
    return rows_of(tasks, Result::similarity, others.size());
  }

 private:
  struct PlanKey {
    Result result = Result::predictions;
    std::size_t support_rows = 0;
    std::size_t query_rows = 0;
    std::size_t tasks = 1;
    /// For a similarity: the number of other tasks, or 0 for the training tasks.
    std::size_t others = 0;

    PaddedPoints::Targets query_targets() const {
      return result == Result::losses ? PaddedPoints::Targets::yes : PaddedPoints::Targets::no;
    }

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
    PointRange query{};
    std::size_t task = 0;
  };

  Prediction blank(std::size_t rows) const {
    const Tensor zeros = Tensor::full({rows, learner_.predictor->outputs()}, 0);
    return intervals_ ? Prediction{zeros, zeros, zeros} : Prediction{zeros};
  }

  void add_pieces(const Piece& whole, std::map<PlanKey, std::vector<Piece>>& by_size) const {
    const auto& [points, first, count] = whole.query;
    const PointRange known = support_range(learner_, whole.support);
    const PlanKey key{.support_rows = classes_.rows(known.count),
                      .query_rows = classes_.query_rows(count, known.count)};
    for (std::size_t done = 0; done < count; done += longest_query)
      by_size[key].push_back(
          {known, {points, first + done, std::min(longest_query, count - done)}, whole.task});
  }

  void predict_pieces(const std::map<PlanKey, std::vector<Piece>>& by_size,
                      std::span<Prediction> predictions) {
    run_in_batches(by_size, [&](const CompiledPlan& compiled, std::span<const Piece> pieces) {
      read_predictions(compiled, pieces, predictions);
    });
  }

  /// Calls read(plan, pieces) after each replay.
  template <class Read>
  void run_in_batches(const std::map<PlanKey, std::vector<Piece>>& by_size, const Read& read) {
    for (const auto& [sizes, all] : by_size) {
      for (std::span<const Piece> rest = all; !rest.empty();) {
        PlanKey key = sizes;
        key.tasks =
            classes_.tasks({key.support_rows + key.query_rows, learner_.predictor->inputs(), weights_},
                           rest.size(), all.size());
        CompiledPlan& compiled = plan_that_fits(key);
        const std::span<const Piece> pieces = rest.first(std::min(key.tasks, rest.size()));
        std::vector<PointRange> ranges(pieces.size());
        std::ranges::transform(pieces, ranges.begin(), &Piece::support);
        compiled.support.write_all(store_, ranges);
        std::ranges::transform(pieces, ranges.begin(), &Piece::query);
        compiled.query.write_all(store_, ranges, key.query_targets());
        compiled.plan.start();
        read(compiled, pieces);
        rest = rest.subspan(pieces.size());
      }
    }
  }

  void read_predictions(const CompiledPlan& compiled, std::span<const Piece> pieces,
                        std::span<Prediction> predictions) const {
    const std::size_t outputs = learner_.predictor->outputs();
    for (std::size_t field = 0; field < compiled.results.size(); ++field) {
      const Tensor padded = store_.get(compiled.results[field]).to(autodiff::Precision::float64);
      for (std::size_t row = 0; row < pieces.size(); ++row) {
        const auto& [support, query, task] = pieces[row];
        std::copy_n(
            &padded.values<double>()[row * padded.shape()[1] * outputs], query.count * outputs,
            &(predictions[task].*prediction_fields.at(field)).values<double>()[query.begin * outputs]);
      }
    }
  }

  /// Halves the key's tasks until the device has room.
  CompiledPlan& plan_that_fits(PlanKey& key) {
    while (!plans_.contains(key)) {
      if (too_large_.contains(key)) {
        key.tasks /= 2;
        continue;
      }
      try {
        plans_.emplace(key, compile(key));
      } catch (const OutOfMemory&) {
        if (key.tasks == 1) throw;
        too_large_.insert(key);
      }
    }
    return plans_.at(key);
  }

  std::vector<Var> record(const PlanKey& key, RecordedEpisode& episode, const PointVars& query) const {
    const autodiff::Tape tape = query.x.tape();
    if (key.result == Result::descriptors) return episode.descriptors();
    const std::vector<Var> references =
        numbered_parameters(read_parameters(tape, references_), reference_group);
    if (key.result == Result::similarity) {
      std::vector<Var> others = references;
      for (std::size_t index = 0; key.others > 0 && index < others.size(); ++index)
        others[index] =
            tape.input(others_name(key.others, index), {key.others, references[index].shape()[1]});
      return episode.similarity(references, others);
    }
    const Layers theta = episode.adapt(references).theta;
    if (key.result == Result::layers) return episode.with_frozen_layers(theta);
    const Forecast forecast = episode.forecast(theta, query.x);
    if (key.result == Result::losses) return {forecast.loss(query)};
    if (forecast.lower && forecast.upper) return {forecast.mean, *forecast.lower, *forecast.upper};
    return {forecast.mean};
  }

  CompiledPlan compile(const PlanKey& key) {
    const PaddedPoints support(fmt::format("support/{}/{}", key.tasks, key.support_rows), learner_, key.tasks,
                               key.support_rows);
    const PaddedPoints query(fmt::format("query/{}/{}", key.tasks, key.query_rows), learner_, key.tasks,
                             key.query_rows);
    support.write_all(store_, {});
    query.write_all(store_, {}, key.query_targets());

    const autodiff::Tape tape;
    const autodiff::TaskAxis axis = tape.task_axis(key.tasks);
    const ParameterVars parameters = read_parameters(tape, learned_);
    RecordedEpisode episode(learner_, parameters, support.read(tape, axis));
    std::vector<autodiff::Assignment> assignments;
    std::vector<std::string> results;
    for (const Var& value : record(key, episode, query.read(tape, axis))) {
      results.push_back(fmt::format("result/{}/{}/{}", plans_.size(), key.tasks, results.size()));
      // All tasks may have one value, but each task's is read from a place of its own.
      assignments.push_back({results.back(), value.tasks().shared() ? per_task(value, axis) : value});
    }
    return {.support = support,
            .query = query,
            .results = std::move(results),
            .plan = store_.compile(assignments)};
  }

  Learner learner_;
  autodiff::Device device_;
  bool intervals_ = false;
  ParameterShapes learned_;
  ParameterShapes references_;
  std::size_t weights_ = 0;
  autodiff::Store store_;
  SizeClasses classes_;
  std::map<PlanKey, CompiledPlan> plans_;
  std::set<PlanKey> too_large_;
};

Adapter::Adapter(Learner learner, const Parameters& parameters, const autodiff::Device& device,
                 autodiff::Precision precision)
    : state_(std::make_unique<State>(std::move(learner), parameters, device, precision)) {}
Adapter::Adapter(Adapter&& other) noexcept = default;
Adapter& Adapter::operator=(Adapter&& other) noexcept = default;
Adapter::~Adapter() = default;

const autodiff::Device& Adapter::device() const { return state_->device(); }

Prediction Adapter::predict(const Points& support, const Tensor& x) {
  const Points query{.x = x};
  return std::move(state_->predict(1, [&](std::size_t) { return std::pair(&support, &query); }).front());
}

std::vector<Prediction> Adapter::predict(std::span<const Task> tasks) {
  return state_->predict(tasks.size(),
                         [&](std::size_t i) { return std::pair(&tasks[i].support, &tasks[i].query); });
}

Prediction Adapter::predict_joined(const Task& joined, std::span<const TaskSize> sizes) {
  return state_->predict_joined(joined, sizes);
}

std::vector<double> Adapter::losses(std::span<const Task> tasks) {
  if (tasks.empty()) return {};
  return numbers_in(state_->rows_of(tasks, State::Result::losses).front());
}

std::vector<Tensor> Adapter::adapt(const Points& support) {
  return state_->vectors_of(support, State::Result::layers);
}

std::vector<Tensor> Adapter::describe(const Points& support) {
  return state_->vectors_of(support, State::Result::descriptors);
}

std::vector<Tensor> Adapter::adapt_all(std::span<const Task> tasks) {
  return state_->rows_of(tasks, State::Result::layers);
}

std::vector<Tensor> Adapter::describe_all(std::span<const Task> tasks) {
  return state_->rows_of(tasks, State::Result::descriptors);
}

std::vector<Tensor> Adapter::similarity(std::span<const Task> tasks) {
  return state_->rows_of(tasks, State::Result::similarity);
}

std::vector<Tensor> Adapter::similarity(std::span<const Task> tasks, std::span<const Task> others) {
  return state_->similarity(tasks, others);
}

}  // namespace tanml::meta
