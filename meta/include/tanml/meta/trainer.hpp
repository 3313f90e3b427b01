#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "tanml/autodiff/check.hpp"
#include "tanml/autodiff/optimisers.hpp"
#include "tanml/autodiff/plan.hpp"
#include "tanml/meta/algorithm.hpp"
#include "tanml/meta/task.hpp"

namespace tanml::meta {

/// How the learning rates change over a run.
enum class Schedule {
  constant,
  cosine,  ///< From the full rate down to 0, along half a cosine.
};

struct AdamOptions {
  double learning_rate = 1e-3;
  /// Rates for groups of parameters, such as "theta0", or for single ones, such as "theta0.1". 0 holds still.
  std::map<std::string, double> group_rates{};
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  Schedule schedule = Schedule::constant;
  /// A gradient whose norm, over all parameters, is larger is scaled down to this.
  std::optional<double> clip_norm{};
};

struct Progress {
  std::size_t iteration = 0;  ///< How many are done.
  std::size_t iterations = 0;
  double objective = 0;
  /// The latest mean query loss of the validation tasks, if there are any.
  std::optional<double> validation_loss{};
};

/// Called every so often during training. Return false to stop.
using ProgressCallback = std::function<bool(const Progress&)>;

/// Which of a training task's points are its support. Fresh splits are drawn anew at each iteration, from at
/// most 48 of the task's support and query points, and give 30 % to 70 % of those to the support.
enum class Splits {
  fixed,    ///< Those that it was given.
  random,   ///< Fresh, in any order.
  ordered,  ///< Fresh, with the points in the order given: the support precedes the query.
};

/// Tasks that come anew at each iteration. The training tasks are then only *landmarks*: the references of an
/// algorithm that has any. Their query points are not used.
struct Batches {
  /// A place in the batch.
  struct Slot {
    /// Tells it from the other slots, on any rank.
    std::size_t number = 0;
    /// What its task's loss counts for.
    double weight = 1;
    /// The most points that its tasks have.
    std::size_t support_rows = 0;
    std::size_t query_rows = 0;
  };

  std::vector<Slot> slots{};
  /// If not 0, the slots whose numbers leave one remainder by this are a shard, which one rank holds. Shards
  /// are computed apart and added in order. That takes longer, but the number of ranks then changes no bit.
  std::size_t shards = 0;
  /// For a run to be resumed, the task must depend on the arguments alone.
  std::function<Task(std::size_t iteration, std::size_t slot_number)> draw;
  /// If some of those tasks are the landmarks: which one, if any, a task is.
  std::function<std::optional<std::size_t>(std::size_t iteration, std::size_t slot_number)> landmark{};
  /// Whether several threads may call `draw` at once. A large batch is then drawn sooner.
  bool thread_safe = false;
};

/// Makes up a task from these random numbers alone.
using TaskGenerator = std::function<Task(Random& random)>;

struct FreshTaskOptions {
  /// The tasks of an iteration.
  std::size_t batch = 25;
  /// TrainOptions::seed does not reach the tasks. Give each of several ranks its own.
  std::uint64_t seed = 0;
  /// The most points that a task has. 0 takes the most among a sample of 256.
  std::size_t support_rows = 0;
  std::size_t query_rows = 0;
};

/// For TrainOptions::batches: new tasks at every iteration.
Batches fresh_tasks(TaskGenerator generator, const FreshTaskOptions& options = {});
/// A fixed set, for landmarks, validation or a test. Give each set a seed of its own: one seed always starts
/// with the same tasks. Whatever the seeds, they are not among the fresh ones.
std::vector<Task> draw_tasks(const TaskGenerator& generator, std::size_t count, std::uint64_t seed);

/// Processes that train one model together. Each has its own slots of the batch and the same of all else, and
/// all make the same calls.
struct Ranks {
  std::size_t rank = 0;
  std::size_t count = 1;
  /// Replaces each number by its sum over the ranks, with the same bits on each.
  std::function<void(std::span<double>)> sum{};
};

/// What training throws when the objective or a parameter is no longer finite.
class Diverged : public Error {
 public:
  using Error::Error;
};

struct TrainOptions {
  /// float32 still counts so many exactly.
  static constexpr std::size_t most_iterations = 16'000'000;

  std::size_t iterations = 2000;
  AdamOptions adam{};
  Splits splits = Splits::fixed;
  std::optional<Batches> batches{};
  /// More than one needs batches.
  Ranks ranks{};
  /// Parameters, or groups, to train by variational Bayes, which shrinks to 0 what the tasks give no evidence
  /// for. The loss must be a negative log-likelihood, as a head's is. Adds the group "deviation" to training.
  std::set<std::string> uncertain{};
  /// The number of iterations between looks at the validation tasks.
  std::size_t validation_interval = 50;
  std::uint64_t seed = 0;
  /// Starting values that replace the random ones of the same names.
  Parameters initial{};
  /// Of each parameter that is named here, only the numbers marked with a 1 are learned.
  Parameters movable{};
  /// With batches: fixed values of the group "reference", in place of the landmarks' own descriptors. The
  /// landmarks then need no points.
  Parameters references{};
  autodiff::Device device{};
  autodiff::Precision precision = autodiff::Precision::float32;
  /// Receives remarks meant for the user.
  std::function<void(const std::string&)> note{};
  /// Takes Adam's place, and its rate that of `adam.learning_rate`. The groups' rates, the schedule and the
  /// clipping in `adam` still apply.
  std::optional<autodiff::Sgd> sgd{};
};

/// Gives each parameter the rate and the shrinkage that its ParameterSpec asks for, in `adam.group_rates` and
/// `uncertain`. A kind that `rates` lacks takes `adam.learning_rate`. Without a head nothing shrinks.
/// A group whose parameters agree gets one rate, under the group's name.
void follow_specs(const Learner& learner, const std::map<Rate, double>& rates, TrainOptions& options);

/// Minimises Σᵢ L(queryᵢ, θᵢ) + μΩ over the training tasks. One iteration is one replay of a plan.
class Trainer {
 public:
  /// Copies the tasks to the device. Throws if they do not suit the predictor or an option is impossible.
  Trainer(Learner learner, std::span<const Task> training, std::span<const Task> validation,
          const TrainOptions& options);
  Trainer(Trainer&& other) noexcept;
  Trainer& operator=(Trainer&& other) noexcept;
  ~Trainer();

  /// Does the iterations that remain and returns the parameters that did best on the validation tasks, or the
  /// last if there are none. Throws if training diverges.
  Parameters train(const ProgressCallback& progress = {});

  /// Does some iterations, without validation. Returns the objective that the last one started from, and
  /// throws if that is not finite.
  double step(std::size_t iterations = 1);

  /// The current parameters, and in the group "reference" the training tasks' descriptors at the current θ0:
  /// all that an Adapter needs.
  Parameters parameters();
  /// Overwrites the learned parameters of these names.
  void set_parameters(const Parameters& parameters);

  /// All that a run has reached. A trainer made from the same arguments goes on from it with the same bits.
  Parameters checkpoint() const;
  void restore(const Parameters& checkpoint);

  /// At the current parameters, on the next iteration's tasks.
  double objective();
  Parameters gradient();

  /// The plan of one iteration, to list or profile.
  autodiff::Plan& plan();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Compares `gradient()` with finite differences of `objective()`, and leaves the trainer as it was. Make it
/// in float64: in float32 the costs hold, but the verdict is inconclusive unless the tolerance is loose.
autodiff::GradientCheck check_gradient(Trainer& trainer, const autodiff::DifferenceOptions& options = {});

/// Moves all the trainer's parameters, whatever their rates and `movable` say, to a minimum of `objective()`
/// by L-BFGS. That suits fixed tasks, float64 and an algorithm whose meta-gradient is exact. The result has
/// no `arguments`: they are the trainer's `parameters()`.
autodiff::Minimum minimize(Trainer& trainer, const autodiff::MinimizeOptions& options = {});

}  // namespace tanml::meta
