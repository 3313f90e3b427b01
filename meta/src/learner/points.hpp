// How tasks' points get from the host to a tape.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tanml/autodiff/plan.hpp"
#include "tanml/meta/head.hpp"
#include "tanml/meta/task.hpp"

namespace tanml::meta::detail {

/// Some rows of a task's points.
struct PointRange {
  const Points* points = nullptr;
  std::size_t begin = 0;
  std::size_t count = 0;
};

inline PointRange all_of(const Points& points) { return {.points = &points, .count = points.size()}; }

/// How many of so many support rows a learner adapts to, and which.
std::size_t rows_adapted_to(const Learner& learner, std::size_t rows);
PointRange support_range(const Learner& learner, const PointRange& support);

/// Arrays of a store that hold up to `rows` points for each of so many tasks.
class PaddedPoints {
 public:
  enum class Targets { no, yes };

  /// The arrays as they are put together on the host. It takes the tasks one at a time, so that a large batch
  /// of them need not exist at once.
  struct Draft {
    Tensor x;  ///< (tasks, rows, inputs)
    Tensor y;  ///< (tasks, rows, outputs), or empty without targets.
    std::vector<std::size_t> counts;

    /// Puts the points after those that the task has.
    void append(std::size_t task, const PointRange& range);
  };

  PaddedPoints(std::string name, const Learner& learner, std::size_t tasks, std::size_t rows);

  Draft draft(const autodiff::Store& store, Targets targets = Targets::yes) const;
  void write(autodiff::Store& store, Draft draft) const;
  /// Tasks beyond those given have no points.
  void write_all(autodiff::Store& store, std::span<const PointRange> tasks,
                 Targets targets = Targets::yes) const;

  PointVars read(const autodiff::Tape& tape, autodiff::TaskAxis axis) const;

 private:
  std::string name_;
  std::size_t tasks_;
  std::size_t rows_;
  std::size_t inputs_;
  std::size_t outputs_;
  Reduction reduction_;
};

/// Says which points an error is about, as in "the support points of training task 3".
struct PointsName {
  std::string_view part;
  std::string_view kind;
  std::size_t task = 0;
};

/// These throw unless the numbers are finite and suit the predictor.
void check_inputs(const Points& points, const Predictor& predictor, const PointsName& name);
void check_points(const Points& points, const Predictor& predictor, const PointsName& name);

}  // namespace tanml::meta::detail
