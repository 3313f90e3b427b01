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
constexpr const char* done_name = "trainer/iterations";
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

Diverged diverged(std::size_t iteration, const std::string& sign) {
  return Diverged{
      fmt::format("training diverged within {} iterations: {}. Try a smaller learning rate or inner step",
                  iteration, sign)};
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

class Trainer::State {
 public:
  State(Learner learner, std::span<const Task> training, std::span<const Task> validation,
        const TrainOptions& options)
      : learning(std::move(learner), training, validation, checked(options)),
        iterations_(options.iterations),
        validation_interval_(validation.empty() ? options.iterations : options.validation_interval) {}

  double step(std::size_t iterations) {
    const double objective = learning.iterate(done_, iterations);
    done_ += iterations;
    if (!std::isfinite(objective)) throw diverged(done_, fmt::format("the objective is {}", objective));
    return objective;
  }

  Parameters train(const ProgressCallback& report) {
    const std::size_t between_reports = iterations_between_reports();
    Progress progress{.iterations = iterations_};
    while (done_ < iterations_) {
      const std::size_t next_look =
          std::min(iterations_, (done_ / validation_interval_ + 1) * validation_interval_);
      progress.objective = step(std::min(between_reports, next_look - done_));
      progress.iteration = done_;
      if (done_ == next_look) progress.validation_loss = validate();
      if (report && !report(progress)) break;
    }
    return best_parameters();
  }

  Parameters parameters() {
    Parameters all = learning.get(learning.learned());
    std::erase_if(all, [](const auto& entry) { return group_of(entry.first) == deviation_group; });
    all.merge(learning.references());
    return all;
  }

  Parameters checkpoint() const {
    Parameters all = learning.get(learning.learned());
    all.merge(learning.get(learning.optimiser_state()));
    all[done_name] = Tensor({}, {static_cast<double>(done_)});
    if (!best_.empty()) all[best_loss_name] = Tensor({}, {best_loss_});
    for (const auto& [name, value] : best_) all[std::string(best_prefix) + name] = value;
    return all;
  }

  void restore(const Parameters& saved) {
    const bool has_best = saved.contains(best_loss_name);
    ParameterShapes on_device = learning.learned();
    on_device.merge(learning.optimiser_state());
    ParameterShapes expected = on_device;
    expected[done_name] = {};
    if (has_best) {
      expected[best_loss_name] = {};
      for (const auto& [name, shape] : learning.learned()) expected[std::string(best_prefix) + name] = shape;
    }
    check_all_parameters(saved, expected);
    const double done = saved.at(done_name).item();
    if (done < 0 || done > static_cast<double>(iterations_)) {
      throw Error(fmt::format("the checkpoint is from iteration {}, but the run has {}", done, iterations_));
    }
    done_ = static_cast<std::size_t>(done);
    best_loss_ = has_best ? saved.at(best_loss_name).item() : std::numeric_limits<double>::infinity();
    best_.clear();
    for (const auto& [name, value] : saved) {
      if (on_device.contains(name)) learning.set({{name, value}});
      if (name.starts_with(best_prefix)) best_[name.substr(best_prefix.size())] = value;
    }
  }

  std::size_t done() const { return done_; }

  Learning learning;

 private:
  /// By the work and not by the clock, so that a seed decides what the callback sees.
  std::size_t iterations_between_reports() {
    constexpr double flop_between_reports = 1e9;
    return static_cast<std::size_t>(std::clamp(flop_between_reports / learning.flop(), 1.0, 500.0));
  }

  std::optional<double> validate() {
    const std::optional<double> loss = learning.validation_loss();
    if (loss && *loss < best_loss_) {
      best_loss_ = *loss;
      best_ = learning.get(learning.learned());
    }
    return loss;
  }

  /// Leaves the run as it is, so that it can go on.
  Parameters best_parameters() {
    const Parameters current = best_.empty() ? Parameters{} : learning.get(learning.learned());
    learning.set(best_);
    Parameters best = parameters();
    learning.set(current);
    try {
      check_parameters(best, shapes_of(best));
    } catch (const Error& error) {
      throw diverged(done_, error.what());
    }
    return best;
  }

  std::size_t iterations_;
  std::size_t validation_interval_;
  std::size_t done_ = 0;
  Parameters best_;
  double best_loss_ = std::numeric_limits<double>::infinity();
};

Trainer::Trainer(Learner learner, std::span<const Task> training, std::span<const Task> validation,
                 const TrainOptions& options)
    : state_(std::make_unique<State>(std::move(learner), training, validation, options)) {}
Trainer::Trainer(Trainer&& other) noexcept = default;
Trainer& Trainer::operator=(Trainer&& other) noexcept = default;
Trainer::~Trainer() = default;

Parameters Trainer::train(const ProgressCallback& progress) { return state_->train(progress); }

double Trainer::step(std::size_t iterations) { return state_->step(iterations); }

Parameters Trainer::parameters() { return state_->parameters(); }

void Trainer::set_parameters(const Parameters& parameters) {
  Parameters learned = parameters;
  std::erase_if(learned, [](const auto& entry) { return group_of(entry.first) == reference_group; });
  check_parameters(learned, state_->learning.learned());
  state_->learning.set(learned);
}

Parameters Trainer::checkpoint() const { return state_->checkpoint(); }

void Trainer::restore(const Parameters& checkpoint) { state_->restore(checkpoint); }

double Trainer::objective() { return state_->learning.objective(state_->done()); }

Parameters Trainer::gradient() { return state_->learning.gradient(state_->done()); }

autodiff::Plan& Trainer::plan() { return state_->learning.plan(); }

}  // namespace tanml::meta
