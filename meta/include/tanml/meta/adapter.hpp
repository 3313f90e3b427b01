#pragma once

#include <memory>
#include <span>
#include <vector>

#include "tanml/autodiff/device.hpp"
#include "tanml/meta/algorithm.hpp"
#include "tanml/meta/task.hpp"

namespace tanml::meta {

struct Prediction {
  Tensor mean;  ///< (n, outputs); logits for classes.
  /// The bounds of a 90 % interval, in the same shape. Empty unless a head predicted numbers.
  Tensor lower{};
  Tensor upper{};
};

/// How many points a task has.
struct TaskSize {
  std::size_t support = 0;
  std::size_t query = 0;
};

/// Adapts a trained learner to new tasks. It compiles a plan for each class of task size that it meets, and
/// keeps it. Use an adapter from one thread at a time.
class Adapter {
 public:
  /// `parameters` come from a Trainer of the same learner. Its algorithm may differ in what is not learned,
  /// such as the number of steps.
  Adapter(Learner learner, const Parameters& parameters, const autodiff::Device& device = {},
          autodiff::Precision precision = autodiff::Precision::float32);
  Adapter(Adapter&& other) noexcept;
  Adapter& operator=(Adapter&& other) noexcept;
  ~Adapter();

  const autodiff::Device& device() const;

  /// Adapts to the support points and predicts at x, which is (n, inputs).
  Prediction predict(const Points& support, const Tensor& x);

  /// The same for many tasks at once, at their query points. Query targets are not read and may be absent.
  std::vector<Prediction> predict(std::span<const Task> tasks);

  /// The same for tasks that are joined into one, with their supports end to end, and their queries too. So
  /// are the predictions. It spares many small tasks the cost of a tensor each.
  Prediction predict_joined(const Task& joined, std::span<const TaskSize> sizes);

  /// Each task's loss on its query after adapting, as a Trainer scores its validation tasks. It is 0 for an
  /// empty query.
  std::vector<double> losses(std::span<const Task> tasks);

  /// The task's own θ: one vector for each layer, frozen ones included.
  std::vector<Tensor> adapt(const Points& support);

  /// The task's descriptors. Those of the training tasks are the rows of the parameters "reference.0" and so
  /// on.
  std::vector<Tensor> describe(const Points& support);

  /// The same two for many tasks at once, from their support points: matrices with a row for each task.
  std::vector<Tensor> adapt_all(std::span<const Task> tasks);
  std::vector<Tensor> describe_all(std::span<const Task> tasks);

  /// How alike the algorithm finds each task and each training task: a (tasks, training tasks) matrix for
  /// each descriptor. Throws if it does not compare tasks.
  std::vector<Tensor> similarity(std::span<const Task> tasks);
  /// The same with other tasks in place of the training tasks.
  std::vector<Tensor> similarity(std::span<const Task> tasks, std::span<const Task> others);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tanml::meta
