#include "tanml/meta/trainer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>

#include "learner/parts.hpp"
#include "training/learning.hpp"

namespace tanml::meta {
namespace {

using namespace detail;

// The names of a checkpoint's parts, beside the parameters and the optimiser's state.
constexpr const char* best_loss_name = "trainer/best loss";
constexpr std::string_view best_prefix = "best/";

const TrainOptions& checked(const TrainOptions& options) {
  check_option("iterations", options.iterations, options.iterations <= TrainOptions::most_iterations,
               fmt::format("at most {}", TrainOptions::most_iterations));
  if (options.validation_interval == 0) throw Error("validation_interval is 0, but must be at least 1");
  if (options.batches && (options.batches->slots.empty() || !options.batches->draw))
    throw Error("batches need a slot, and a function that draws its tasks");
  if (!options.batches && (options.ranks.count > 1 || !options.references.empty()))
    throw Error("several ranks, and fixed references, need batches");
  if (options.ranks.rank >= options.ranks.count || (options.ranks.count > 1 && !options.ranks.sum))
    throw Error(fmt::format("rank {} must be below the count of {}, and several ranks need a sum",
                            options.ranks.rank, options.ranks.count));
  return options;
}

}  // namespace

void follow_specs(const Learner& learner, const std::map<Rate, double>& rates, TrainOptions& options) {
  std::map<std::string, std::map<std::string, std::optional<double>>> groups;
  for (const auto& [name, spec] : start_learner(learner, 1, 0).specs) {
    std::optional<double>& rate = groups[std::string(group_of(name))][name];
    const Rate* kind = std::get_if<Rate>(&spec.rate);
    if (kind == nullptr || rates.contains(*kind))
      rate = kind == nullptr ? std::get<double>(spec.rate) : rates.at(*kind);
    if (spec.shrinks && has_head(learner)) options.uncertain.insert(name);
  }
  for (const auto& [group, members] : groups) {
    // A parameter's own entry would override any rate that the caller then gives its group.
    const bool alike = std::ranges::adjacent_find(members, std::not_equal_to(), [](const auto& member) {
                         return member.second;
                       }) == members.end();
    for (const auto& [name, rate] : members) {
      if (rate) options.adam.group_rates[alike ? group : name] = *rate;
    }
  }
}

struct Trainer::State {
  State(Learner learner, std::span<const Task> training, std::span<const Task> validation,
        const TrainOptions& options)
      : learning(std::move(learner), training, validation, checked(options)),
        iterations(options.iterations),
        validation_interval(validation.empty() ? options.iterations : options.validation_interval) {}

  std::optional<double> validate() {
    const std::optional<double> loss = learning.validation_loss();
    if (loss && *loss < best_loss) {
      best_loss = *loss;
      best = learning.get(learning.learned());
    }
    return loss;
  }

  /// A NaN that was there from the start is no fault of the learning rate.
  Diverged diverged(const std::string& sign) {
    std::optional<std::string> origin;
    if (!start.empty()) {
      const Parameters current = learning.get(learning.learned());
      learning.set(start);
      origin = learning.find_nan(0);
      learning.set(current);
    }
    if (!origin) {
      return Diverged{
          fmt::format("training diverged within {} iterations: {}. Try a smaller learning rate or inner step",
                      done, sign)};
    }
    const bool overflowed = origin->find("infinity") != std::string::npos;
    return Diverged{fmt::format("training diverged in its first iteration: {}{}", *origin,
                                overflowed ? ". If that is an overflow, try a smaller inner step" : "")};
  }

  Learning learning;
  std::size_t iterations;
  std::size_t validation_interval;
  std::size_t done = 0;
  Parameters start;  ///< Those of the first iteration, if this trainer did it.
  Parameters best;
  double best_loss = std::numeric_limits<double>::infinity();
};

Trainer::Trainer(Learner learner, std::span<const Task> training, std::span<const Task> validation,
                 const TrainOptions& options)
    : state_(std::make_unique<State>(std::move(learner), training, validation, options)) {}
Trainer::Trainer(Trainer&& other) noexcept = default;
Trainer& Trainer::operator=(Trainer&& other) noexcept = default;
Trainer::~Trainer() = default;

Parameters Trainer::train(const ProgressCallback& progress) {
  State& state = *state_;
  // By the work and not by the clock, so that a seed decides what the callback sees.
  constexpr double flop_between_reports = 1e9;
  const auto between_reports =
      static_cast<std::size_t>(std::clamp(flop_between_reports / state.learning.flop(), 1.0, 500.0));
  Progress reached{.iterations = state.iterations};
  while (state.done < state.iterations) {
    const std::size_t next_look =
        std::min(state.iterations, (state.done / state.validation_interval + 1) * state.validation_interval);
    reached.objective = step(std::min(between_reports, next_look - state.done));
    reached.iteration = state.done;
    if (state.done == next_look) reached.validation_loss = state.validate();
    if (progress && !progress(reached)) break;
  }

  // The run is left as it is, so that it can go on.
  const Parameters current = state.best.empty() ? Parameters{} : state.learning.get(state.learning.learned());
  state.learning.set(state.best);
  Parameters result = parameters();
  state.learning.set(current);
  try {
    check_parameters(result, shapes_of(result));
  } catch (const Error& error) {
    throw state.diverged(error.what());
  }
  return result;
}

double Trainer::step(std::size_t iterations) {
  if (state_->done == 0) state_->start = state_->learning.get(state_->learning.learned());
  const double value = state_->learning.iterate(state_->done, iterations);
  state_->done += iterations;
  if (!std::isfinite(value)) throw state_->diverged(fmt::format("the objective is {}", value));
  return value;
}

Parameters Trainer::parameters() {
  Parameters all = state_->learning.get(state_->learning.learned());
  std::erase_if(all, [](const auto& entry) { return group_of(entry.first) == deviation_group; });
  all.merge(state_->learning.references());
  return all;
}

void Trainer::set_parameters(const Parameters& parameters) {
  Parameters learned = parameters;
  std::erase_if(learned, [](const auto& entry) { return group_of(entry.first) == reference_group; });
  check_parameters(learned, state_->learning.learned());
  state_->learning.set(learned);
}

Parameters Trainer::checkpoint() const {
  const Learning& learning = state_->learning;
  Parameters all = learning.get(learning.learned());
  all.merge(learning.get(learning.optimiser_state()));
  all[iterations_done_name] = Tensor({}, {static_cast<double>(state_->done)});
  if (!state_->best.empty()) all[best_loss_name] = Tensor({}, {state_->best_loss});
  for (const auto& [name, value] : state_->best) all[std::string(best_prefix) + name] = value;
  return all;
}

void Trainer::restore(const Parameters& checkpoint) {
  Learning& learning = state_->learning;
  if (!checkpoint.contains(iterations_done_name))
    throw Error(
        "the iteration is missing, so these are not a checkpoint: to start from trained parameters, use "
        "set_parameters");
  const bool has_best = checkpoint.contains(best_loss_name);
  ParameterShapes on_device = learning.learned();
  on_device.merge(learning.optimiser_state());
  ParameterShapes expected = on_device;
  expected[iterations_done_name] = {};
  if (has_best) {
    expected[best_loss_name] = {};
    for (const auto& [name, shape] : learning.learned()) expected[std::string(best_prefix) + name] = shape;
  }
  check_all_parameters(checkpoint, expected);
  const double done = checkpoint.at(iterations_done_name).item();
  if (done < 0 || done > static_cast<double>(state_->iterations))
    throw Error(
        fmt::format("the checkpoint is from iteration {}, but the run has {}", done, state_->iterations));
  state_->done = static_cast<std::size_t>(done);
  state_->best_loss =
      has_best ? checkpoint.at(best_loss_name).item() : std::numeric_limits<double>::infinity();
  state_->best.clear();
  for (const auto& [name, value] : checkpoint) {
    if (on_device.contains(name)) learning.set({{name, value}});
    if (name.starts_with(best_prefix)) state_->best[name.substr(best_prefix.size())] = value;
  }
}

double Trainer::objective() { return state_->learning.objective(state_->done); }

Parameters Trainer::gradient() { return state_->learning.gradient(state_->done); }

autodiff::Plan& Trainer::plan() { return state_->learning.plan(); }

}  // namespace tanml::meta
