#include "training/learning.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "learner/parts.hpp"
#include "tanml/autodiff/derivatives.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::meta::detail {
namespace {

using Assignments = std::vector<autodiff::Assignment>;

constexpr const char* last_objective_name = "result/last objective";
constexpr const char* loss_name = "result/loss";
constexpr const char* gradient_prefix = "gradient/";
constexpr const char* iteration_name = "trainer/next iteration";
/// The objective and then each gradient, as one vector: of a shard, and their sum.
constexpr const char* share_name = "trainer/share";
constexpr const char* summed_name = "trainer/summed";

Var read_iteration(const ParameterVars& parameters) {
  return parameters.begin()->second.tape().input(iteration_name, {});
}

Start chosen_start(const Learner& learner, std::size_t tasks, const TrainOptions& options) {
  Start start = start_learner(learner, std::max<std::size_t>(tasks, 1), options.seed, options.note);
  if (tasks == 0 && !options.batches) throw Error("there are no training tasks");
  if (tasks == 0 && !start.references.empty()) throw Error("the algorithm needs training tasks as landmarks");
  start.learned.merge(
      Uncertainty(options.uncertain, shapes_of(start.learned), options.seed).initial_deviations());
  check_parameters(options.initial, shapes_of(start.learned));
  check_parameters(options.movable, shapes_of(start.learned));
  if (!options.references.empty()) check_all_parameters(options.references, start.references);
  for (const auto& [name, value] : options.initial) start.learned[name] = value;
  return start;
}

TaskSet::Source each_of(std::span<const Task> tasks) {
  return [tasks](std::size_t position) { return tasks[position]; };
}

std::vector<TaskSet> make_shards(const Learner& learner, const TrainOptions& options) {
  if (!options.batches) return {};
  std::map<std::size_t, std::vector<Batches::Slot>> slots;
  for (const Batches::Slot& slot : options.batches->slots)
    slots[slot.number % std::max<std::size_t>(options.batches->shards, 1)].push_back(slot);
  std::vector<TaskSet> shards;
  shards.reserve(slots.size());
  for (const auto& [number, own] : slots)
    shards.emplace_back(numbered("batch", number), learner, own, options.splits, options.seed);
  return shards;
}

}  // namespace

Learning::Learning(Learner learner, std::span<const Task> training, std::span<const Task> validation,
                   const TrainOptions& options)
    : Learning(learner, training, validation, options, chosen_start(learner, training.size(), options)) {}

Learning::Learning(Learner& learner, std::span<const Task> training, std::span<const Task> validation,
                   const TrainOptions& options, Start start)
    : learner_(std::move(learner)),
      iterations_(static_cast<double>(std::max<std::size_t>(options.iterations, 1))),
      batches_(options.batches),
      ranks_(options.ranks),
      movable_(options.movable),
      learned_(shapes_of(start.learned)),
      references_(std::move(start.references)),
      stored_references_(shapes_of(options.references)),
      uncertainty_(options.uncertain, learned_, options.seed),
      optimiser_(options, learned_),
      device_(options.device),
      store_(device_, options.precision),
      training_("training", learner_, slots_for(training), options.splits, options.seed),
      shards_(make_shards(learner_, options)),
      validation_("validation", learner_, slots_for(validation)) {
  training_.write_as_given(store_, each_of(training));
  if (!batches_ && options.splits != Splits::fixed) training_.write_for_drawing(store_, each_of(training));
  validation_.write_as_given(store_, each_of(validation));
  load_batch(0);  // A plan is compiled against arrays that exist.
  set(start.learned);
  set(options.references);
  for (const auto& [name, shape] : optimiser_state())
    store_.set(name, Tensor::full(shape, 0, store_.precision()));
  compile_iteration();
}

ParameterShapes Learning::optimiser_state() const {
  ParameterShapes state = optimiser_.state();
  state[iteration_name] = {};
  return state;
}

void Learning::load_batch(std::size_t iteration) {
  for (const TaskSet& shard : shards_) {
    const auto number = [&](std::size_t position) { return shard.slots()[position].number; };
    shard.write_for_drawing(
        store_, [&](std::size_t position) { return batches_->draw(iteration, number(position)); },
        batches_->thread_safe ? &device_ : nullptr);
    shard.write_places(store_, [&](std::size_t position) {
      const auto landmark =
          batches_->landmark ? batches_->landmark(iteration, number(position)) : std::nullopt;
      return landmark ? static_cast<double>(*landmark) : -1;
    });
  }
}

std::size_t Learning::number_of(const TaskSet& shard) const {
  return batches_->shards > 0 ? shard.slots().front().number % batches_->shards : ranks_.rank;
}

double Learning::flop() const {
  double own = 0;
  for (const autodiff::Plan& plan : plans_) own += plan.summary().flop;
  return total(own);
}

void Learning::sum_over_ranks(const std::string& name) {
  if (ranks_.count == 1) return;
  Tensor values = store_.get(name).to(autodiff::Precision::float64);
  ranks_.sum(values.values<double>());
  store_.set(name, values);
}

double Learning::total(double own) const {
  if (ranks_.count > 1) ranks_.sum({&own, 1});
  return own;
}

Var Learning::record(const ParameterVars& parameters, std::span<const TaskSet> batch) const {
  const Var iteration = read_iteration(parameters);
  const auto [loss, penalty] =
      record_objective(problem(batch), uncertainty_.draw(parameters, iteration), iteration);
  if (!batch.empty() && number_of(batch.front()) > 0) return loss;  // What belongs to no task counts once.
  return loss + penalty + uncertainty_.divergence(parameters, iteration / iterations_);
}

bool Learning::moves(const std::string& name) const {
  const auto mask = movable_.find(name);
  return optimiser_.moves(name) &&
         (mask == movable_.end() ||
          mask->second != Tensor::full(mask->second.shape(), 0, mask->second.precision()));
}

Learning::Differentiated Learning::differentiate(const ParameterVars& parameters,
                                                 std::span<const TaskSet> batch, bool only_moving) const {
  std::vector<std::string> names;
  std::vector<Var> arguments;
  for (const auto& [name, value] : parameters) {
    if (only_moving && !moves(name)) continue;
    names.push_back(name);
    arguments.push_back(value);
  }
  if (names.empty()) throw Error("every learning rate is 0, so there is nothing to train");
  const auto objective = [&](const std::vector<Var>& values) {
    ParameterVars varied = parameters;
    for (std::size_t i = 0; i < names.size(); ++i) varied[names[i]] = values[i];
    return record(varied, batch);
  };
  const auto [value, gradients] = autodiff::value_and_grad(objective, arguments);
  Differentiated result{.objective = value};
  for (std::size_t i = 0; i < names.size(); ++i) result.gradients[names[i]] = gradients[i];
  return result;
}

autodiff::Plan Learning::compile_step(const ParameterVars& parameters, const Differentiated& at) {
  ParameterVars gradients = at.gradients;
  const Var iteration = read_iteration(parameters);
  for (auto& [name, g] : gradients) {
    if (movable_.contains(name)) g = select(iteration.tape().constant(movable_.at(name)), g, 0);
  }
  Assignments assignments = optimiser_.step(parameters, gradients, iteration / iterations_);
  assignments.push_back({iteration_name, iteration + 1});
  assignments.push_back({last_objective_name, at.objective});
  return store_.compile(assignments);
}

void Learning::compile_iteration() {
  const ParameterVars parameters = read_parameters({}, learned_);
  if (!batches_ || (ranks_.count == 1 && batches_->shards == 0)) {
    plans_.push_back(compile_step(parameters, differentiate(parameters, shards_, true)));
    return;
  }
  Differentiated at;
  Var share;
  for (const TaskSet& shard : shards_) {
    // On a tape of its own, a shard's plan cannot depend on which other shards this rank has.
    at = differentiate(read_parameters({}, learned_), {&shard, 1}, true);
    std::vector<Var> parts{flatten(at.objective)};
    for (const auto& [name, g] : at.gradients) parts.push_back(flatten(g));
    share = concatenate(parts, 0);
    plans_.push_back(store_.compile({{share_name, share}}));
  }

  store_.set(summed_name, store_.get(share_name));
  const Var summed = read_iteration(parameters).tape().input(summed_name, share.shape());
  std::size_t end = 0;
  const auto next = [&](const Var& like) {
    const std::size_t begin = std::exchange(end, end + like.size());
    return reshape(slice(summed, 0, begin, end), like.shape());
  };
  at.objective = next(at.objective);
  for (auto& [name, g] : at.gradients) g = next(g);
  step_ = compile_step(parameters, at);
}

void Learning::sum_shards() {
  // Each shard has a row, which the other ranks leave as zeros. Without shards, all ranks add into one row.
  const std::size_t rows = std::max<std::size_t>(batches_->shards, 1);
  std::vector<double> all;
  for (std::size_t own = 0; own < plans_.size(); ++own) {
    plans_[own].start();
    const Tensor share = store_.get(share_name).to(autodiff::Precision::float64);
    all.resize(rows * share.size());
    std::copy_n(share.values<double>().begin(), share.size(),
                &all[number_of(shards_[own]) % rows * share.size()]);
  }
  if (ranks_.count > 1) ranks_.sum(all);
  const std::size_t size = all.size() / rows;
  for (std::size_t i = size; i < all.size(); ++i) all[i % size] += all[i];
  all.resize(size);
  store_.set(summed_name, Tensor({size}, std::move(all)));
}

double Learning::iterate(std::size_t first, std::size_t count) {
  if (!batches_) plan().start(count);
  for (std::size_t iteration = first; batches_ && iteration < first + count; ++iteration) {
    load_batch(iteration);
    if (step_) sum_shards();
    (step_ ? *step_ : plan()).start();
  }
  return store_.get(last_objective_name).item();
}

template <class Record>
void Learning::run_once(std::optional<autodiff::Plan>& plan, Record assignments) {
  if (!plan) plan = store_.compile(assignments(read_parameters({}, learned_)));
  plan->start();
}

double Learning::objective(std::size_t iteration) {
  load_batch(iteration);
  run_once(objective_plan_, [&](const ParameterVars& parameters) {
    return Assignments{{loss_name, record(parameters, shards_)}};
  });
  return total(store_.get(loss_name).item());
}

Parameters Learning::gradient(std::size_t iteration) {
  load_batch(iteration);
  run_once(gradient_plan_, [&](const ParameterVars& parameters) {
    Assignments assignments;
    for (const auto& [name, g] : differentiate(parameters, shards_, false).gradients)
      assignments.push_back({gradient_prefix + name, g});
    return assignments;
  });
  for (const auto& [name, shape] : learned_) sum_over_ranks(gradient_prefix + name);
  return get(learned_, gradient_prefix);
}

std::optional<std::string> Learning::find_nan(std::size_t iteration) {
  // The interpreter is slow, so the device looks first.
  const auto is_nan = [](double number) { return std::isnan(number); };
  bool found = is_nan(objective(iteration));
  for (const auto& [name, g] : gradient(iteration)) {
    const Tensor numbers = g.to(autodiff::Precision::float64);
    found = found || (moves(name) && std::ranges::any_of(numbers.values<double>(), is_nan));
  }
  if (!found) return std::nullopt;
  const Differentiated at = differentiate(read_parameters({}, learned_), shards_, true);
  std::vector<Var> values{at.objective};
  for (const auto& [name, g] : at.gradients) values.push_back(g);
  return store_.find_nan(values);
}

Parameters Learning::references() {
  if (references_.empty() || !stored_references_.empty()) return get(stored_references_);
  run_once(references_plan_, [&](const ParameterVars& parameters) {
    Assignments assignments;
    for (const Var& rows : record_references(problem(), parameters))
      assignments.push_back({numbered(reference_group, assignments.size()), rows});
    return assignments;
  });
  return get(references_);
}

std::optional<double> Learning::validation_loss() {
  if (validation_.size() == 0) return std::nullopt;
  run_once(validation_plan_, [&](const ParameterVars& parameters) {
    return Assignments{{loss_name, record_mean_loss(problem(), validation_, parameters)}};
  });
  return store_.get(loss_name).item();
}

Parameters Learning::get(const ParameterShapes& names, const std::string& prefix) const {
  Parameters values;
  for (const auto& [name, shape] : names) values[name] = store_.get(prefix + name);
  return values;
}

void Learning::set(const Parameters& values) {
  for (const auto& [name, value] : values) store_.set(name, value);
}

}  // namespace tanml::meta::detail
