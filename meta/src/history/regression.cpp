#include "history/regression.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "data/statistics.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tanml/autodiff/optimisers.hpp"

namespace tanml::meta::detail {
namespace {

using autodiff::Random, autodiff::Var;
using Vars = std::vector<Var>;

/// Of a standardised descriptor. Beyond it, θ stays as it is.
constexpr double most_deviations = 4;

/// Beside the terms' weights, θ has the mean's distance from the median, and two logarithms of widths.
constexpr std::size_t extra_outputs = 3;
/// A width in units, where its logarithm is 0.
constexpr double usual_width = 1.6;

/// The CPU has one size of batch, so that a row's prediction does not depend on which others are asked for.
constexpr std::size_t examples_at_once = 256;
/// An accelerator's batch grows as needed, since each has to be waited for.
constexpr std::size_t most_accelerated_examples = 65'536;

Tensor vector_of(const Numbers& values) { return {{values.size()}, values}; }

/// The parts of a member's weights.
enum Weight : std::size_t { metric, linear, psi, theta0, landmarks, sharpness };

std::array<autodiff::Shape, 6> weight_shapes(const Regression& r) {
  const std::size_t outputs = r.term_factors.size() + extra_outputs;
  return {{{r.centres.size(), r.dimensions},
           {r.dimensions, outputs},
           {r.landmarks, outputs},
           {1, outputs},
           {r.landmarks, r.dimensions},
           {1, r.landmarks}}};
}

/// Where a part begins.
std::size_t weight_offset(const Regression& regression, std::size_t part) {
  std::size_t offset = 0;
  for (std::size_t i = 0; i < part; ++i)
    offset += weight_shapes(regression)[i][0] * weight_shapes(regression)[i][1];
  return offset;
}

/// (n, 4): a Spread's fields, with logarithms of the last two, as departures from the base in units.
Var forward(const Regression& regression, const Var& weights, const Var& descriptors, const Var& terms) {
  const auto w = [&](Weight part) {
    return reshape(slice(weights, 0, weight_offset(regression, part), weight_offset(regression, part + 1)),
                   weight_shapes(regression)[part]);
  };
  const Var z = matmul(descriptors, w(metric));
  Var theta = w(theta0) + matmul(z, w(linear));
  if (regression.landmarks > 0) {
    const Var places = w(landmarks);
    const Var closeness =
        2 * matmul(z, transpose(places)) - sum(square(places), 1) - sum(square(z), 1, autodiff::Keep::yes);
    theta = theta + matmul(exp(minimum(closeness, 0) * exp(w(sharpness))), w(psi));
  }
  const std::size_t count = terms.shape()[1];
  const Var median = sum(slice(theta, 1, 0, count) * terms, 1, autodiff::Keep::yes);
  const Var log_widths = clip(slice(theta, 1, count + 1, count + 3), -6, 4);
  const Var skew =
      slice(theta, 1, count, count + 1) * stop_gradient(exp(mean(log_widths, 1, autodiff::Keep::yes)));
  return autodiff::concatenate({median + skew, median, log_widths}, 1);
}

/// The columns of `facts` are the target, the curvature of the view, and the weights of the two losses.
Var loss_of(const Var& outputs, const Var& facts, bool sparse) {
  const auto column = [](const Var& x, std::size_t i) { return flatten(slice(x, 1, i, i + 1)); };
  const Var target = column(facts, 0);
  const Var median = column(outputs, 1);
  const auto pinball = [&](const Var& guess, double share) {
    return share * (target - guess) + relu(guess - target);
  };
  const Var centre = stop_gradient(median);
  const Var quantiles =
      2 * pinball(median, 0.5) + 2 * (pinball(centre - usual_width * exp(column(outputs, 2)), 0.05) +
                                      pinball(centre + usual_width * exp(column(outputs, 3)), 0.95));
  // The mean's error is on the target's own scale, and its loss turns straight far out, as Huber's does.
  const Var bend = column(facts, 1);
  const Var error = (expm1(minimum(bend * column(outputs, 0), 8)) - expm1(minimum(bend * target, 8))) / bend;
  // Where most values are 0, the mean is made of the errors that are far out.
  const double far = sparse ? 30 : 3;
  const Var squares = far * far * (sqrt(1 + square(error / far)) - 1);
  return mean(column(facts, 2) * quantiles + column(facts, 3) * squares);
}

/// In the example's units.
double base_error(const Lesson& lesson, const Numbers& base) {
  return (lesson.target - lesson.example.anchor - dot(base, lesson.example.terms)) / lesson.example.unit;
}

/// A pass of reweighted ridge regression, before its penalty is known.
class Reweighted {
 public:
  /// `typical` is the size of an error in the pass before.
  Reweighted(std::span<const Lesson> lessons, std::size_t left_out, const Numbers& base, double typical)
      : fit_(base.size()) {
    const std::size_t stride = 1 + lessons.size() / 12'000;
    for (std::size_t i = 0; i < lessons.size(); i += stride) {
      const auto& [example, target, weight, fold] = lessons[i];
      if (fold == left_out) continue;
      const double error = std::abs(base_error(lessons[i], base));
      const double own = weight / std::hypot(1.0, error / (2 * typical));
      fit_.add(example.terms, target - example.anchor, own / (example.unit * example.unit));
      size_.add(error, weight);
      total_ += own;
    }
  }

  double typical() const { return std::max(size_.value(), 1e-6); }
  Numbers solve(std::size_t terms, double penalty) const {
    return fit_.solve(Numbers(terms, penalty * total_ * typical() * typical() + 1e-12));
  }

 private:
  LeastSquares fit_;
  Mean size_;
  double total_ = 0;
};

/// Least absolute deviations, nearly, so that the kernel has only the rest to learn. The penalty is that
/// under which the members best predict their own folds.
std::vector<Numbers> fit_bases(std::span<const Lesson> lessons, std::size_t members,
                               const PhaseCallback& phase) {
  const std::size_t terms = lessons[0].example.terms.size();
  std::vector<Reweighted> starts;
  for (std::size_t member = 0; member < members; ++member)
    starts.emplace_back(lessons, member, Numbers(terms), 1);
  std::vector<Numbers> bases;
  double least = 0;
  for (const double penalty : {1.0, 0.1, 0.01, 0.001}) {
    std::vector<Numbers> tried;
    for (Reweighted fit : starts) {
      report_phase(phase, {history_phase});
      for (int pass = 0; pass < 2; ++pass)
        fit = {lessons, tried.size(), fit.solve(terms, penalty), fit.typical()};
      tried.push_back(fit.solve(terms, penalty));
    }
    double error = 0;
    for (const Lesson& lesson : lessons)
      error += lesson.weight * std::abs(base_error(lesson, tried[lesson.fold]));
    if (!bases.empty() && error >= least) break;
    least = error;
    bases = std::move(tried);
  }
  return bases;
}

void fit_standardisation(std::span<const Lesson> lessons, Regression& regression) {
  const Example& first = lessons[0].example;
  std::vector<Mean> means(first.descriptor.size());
  std::vector<Mean> squares(means.size());
  std::vector<Mean> sizes(first.terms.size());
  Mean error;
  for (const Lesson& lesson : lessons) {
    const Example& example = lesson.example;
    for (std::size_t i = 0; i < means.size(); ++i) {
      const double offset = example.descriptor[i] - first.descriptor[i];
      means[i].add(offset);
      squares[i].add(offset * offset);
    }
    for (std::size_t i = 0; i < sizes.size(); ++i) sizes[i].add(std::pow(example.terms[i] / example.unit, 2));
    error.add(std::abs(base_error(lesson, regression.bases[lesson.fold])), lesson.weight);
  }
  for (std::size_t i = 0; i < means.size(); ++i) {
    const double variance = squares[i].value() - std::pow(means[i].value(), 2);
    regression.centres.push_back(first.descriptor[i] + means[i].value());
    regression.factors.push_back(variance > 1e-12 ? 1 / std::sqrt(variance) : 0);
  }
  // A normal error's standard deviation is 1.25 times its mean size.
  regression.unit = std::max(1.25 * error.value(), 1e-6);
  // With terms smaller than the error, θ adds to the base slowly, and is stopped before it fits chance.
  constexpr double term_size = 0.6;
  for (const Mean& size : sizes)
    regression.term_factors.push_back(term_size / std::max(std::sqrt(size.value()), 0.3 * regression.unit));
}

/// Room for the descriptors and the terms of so many examples, as a member takes them.
std::vector<Tensor> blank_inputs(const Regression& regression, std::size_t count) {
  return {Tensor::full({count, regression.centres.size()}, 0, autodiff::Precision::float32),
          Tensor::full({count, regression.term_factors.size()}, 0, autodiff::Precision::float32)};
}

void standardise(const Regression& regression, const Example& example, std::vector<Tensor>& inputs,
                 std::size_t row) {
  const auto& [anchor, unit, terms, descriptor] = example;
  if (descriptor.size() != regression.centres.size() || terms.size() != regression.term_factors.size())
    throw Error("the regression on histories does not fit the columns");
  const auto within = [](double value, double limit) {
    return static_cast<float>(std::min(std::max(value, -limit), limit));
  };
  float* to = &inputs[0].values<float>()[row * descriptor.size()];
  for (std::size_t i = 0; i < descriptor.size(); ++i)
    to[i] = within((descriptor[i] - regression.centres[i]) * regression.factors[i], most_deviations);
  to = &inputs[1].values<float>()[row * terms.size()];
  for (std::size_t i = 0; i < terms.size(); ++i)
    to[i] = within(terms[i] / unit * regression.term_factors[i], 1e4);
}

/// θ starts at 0, and the landmarks at the descriptors of some lessons.
Tensor start_member(const Regression& regression, const Tensor& descriptors, Random& random) {
  // Of each column of M z.
  constexpr double first_deviation = 0.5;
  // The kernel between two typical descriptors starts under 0.01. A wider one adds nothing to the linear
  // part.
  constexpr double first_sharpness = 10;
  const std::size_t inputs = regression.centres.size();
  const std::size_t dimensions = regression.dimensions;
  Numbers weights(weight_offset(regression, sharpness));
  for (std::size_t i = 0; i < inputs * dimensions; ++i)
    weights[i] = random.normal() * first_deviation / std::sqrt(static_cast<double>(inputs));
  for (std::size_t landmark = 0; landmark < regression.landmarks; ++landmark) {
    const std::size_t row = random.below(descriptors.shape()[0]);
    const std::size_t first = weight_offset(regression, landmarks) + landmark * dimensions;
    for (std::size_t i = 0; i < inputs * dimensions; ++i)
      weights[first + i % dimensions] += descriptors[row * inputs + i / dimensions] * weights[i];
  }
  weights.resize(weights.size() + regression.landmarks,
                 std::log(first_sharpness / static_cast<double>(dimensions)));
  return vector_of(weights);
}

/// What `loss_of` takes.
Tensor facts_of(std::span<const Lesson> lessons, const Numbers& base, double unit, bool logarithmic) {
  // A squared error on the target's scale would heed only the largest tasks, and one in units only the
  // quietest. This lies between.
  Numbers sizes;
  for (const Lesson& lesson : lessons)
    sizes.push_back(lesson.example.unit * (logarithmic ? std::exp(lesson.example.anchor) : 1));
  const double typical = quantile_of(sizes, 0.5);
  Mean total;
  for (double& size : sizes) total.add(size = std::pow(std::clamp(size / typical, 0.2, 5.0), 1.5));
  Numbers values;
  for (const Lesson& lesson : lessons) {
    values.insert(values.end(), {std::clamp(base_error(lesson, base) / unit, -1e3, 1e3),
                                 std::max(logarithmic ? unit * lesson.example.unit : 0, 1e-6), lesson.weight,
                                 lesson.weight * sizes[values.size() / 4] / total.value()});
  }
  return {{lessons.size(), 4}, std::move(values)};
}

/// Trains all members in one plan, by Adam with weight decay, and keeps a running average of each.
class MemberTrainer {
 public:
  MemberTrainer(std::span<const Lesson> lessons, const Regression& regression,
                const RegressionOptions& options)
      : regression_(regression), options_(options), store_(options.device) {
    std::vector<Tensor> inputs = blank_inputs(regression, lessons.size());
    for (std::size_t i = 0; i < lessons.size(); ++i) standardise(regression, lessons[i].example, inputs, i);
    descriptors_ = input("descriptors", inputs[0]);
    terms_ = input("terms", inputs[1]);
    iteration_ = input("iteration", Tensor({}, {0}));
    steps_.push_back({"iteration", iteration_ + 1});
    for (std::size_t member = 0; member < options.members; ++member) {
      Random random(options.seed, member);
      const auto first = std::ranges::lower_bound(lessons, member, {}, &Lesson::fold);
      const auto end = std::ranges::upper_bound(lessons, member, {}, &Lesson::fold);
      add_member(member, start_member(regression, inputs[0], random),
                 facts_of(lessons, regression.bases[member], regression.unit, options.logarithmic),
                 first - lessons.begin(), end - first);
    }
  }

  /// The averages at the best of a few checks.
  std::vector<Numbers> run() {
    autodiff::Plan plan = store_.compile(steps_);
    autodiff::Plan check = store_.compile({{"held_out", held_out_}});
    std::vector<Numbers> best = averages();
    double least = std::numeric_limits<double>::infinity();
    for (std::size_t done = 0, misses = 0; misses < 2 && done < options_.most_steps;) {
      const std::size_t stretch = std::min(std::max<std::size_t>(done / 2, 16), options_.most_steps - done);
      // Some tens of milliseconds.
      constexpr std::size_t steps_between_reports = 32;
      for (std::size_t step = 0; step < stretch; step += steps_between_reports) {
        report_phase(options_.phase, {history_phase, done + step, options_.most_steps});
        plan.run(std::min(steps_between_reports, stretch - step));
      }
      done += stretch;
      check.run();
      const double loss = store_.get("held_out").item();
      misses = loss < least ? 0 : misses + 1;
      if (misses > 0) continue;
      least = loss;
      best = averages();
    }
    return best;
  }

 private:
  static std::string name(std::string_view part, std::size_t member) {
    return fmt::format("{}.{}", part, member);
  }

  Var input(const std::string& name, const Tensor& value) {
    store_.set(name, value);
    return tape_.input(name, value.shape());
  }

  std::vector<Numbers> averages() {
    std::vector<Numbers> all(options_.members);
    for (std::size_t member = 0; member < all.size(); ++member) {
      const Tensor average = store_.get(name("average", member));
      for (std::size_t i = 0; i < average.size(); ++i) all[member].push_back(average[i]);
    }
    return all;
  }

  /// Its own fold is `count` rows from `first`.
  void add_member(std::size_t member, const Tensor& start, const Tensor& own_facts, std::size_t first,
                  std::size_t count) {
    constexpr std::size_t batch = 128;
    constexpr std::size_t most_checked = 2048;
    constexpr double rate = 0.01;
    const autodiff::Adam adam{.rate = rate, .beta2 = 0.99};
    const Var facts = input(name("facts", member), own_facts);
    const auto loss_at = [&](const Var& weights, const Var& rows) {
      return loss_of(forward(regression_, weights, gather(descriptors_, rows), gather(terms_, rows)),
                     gather(facts, rows), options_.sparse);
    };
    const auto others = static_cast<double>(facts.shape()[0] - count);
    const Var drawn =
        floor(others * random_uniform({batch}, options_.seed, iteration_, static_cast<double>(member)));
    const Var rows = drawn + static_cast<double>(count) * (drawn >= static_cast<double>(first));

    Vars state;
    const auto state_name = [&](std::size_t i) { return name(name("state", i), member); };
    for (const Tensor& value : adam.start({start})) state.push_back(input(state_name(state.size()), value));
    Vars next = adam.step(
        state, value_and_grad([&](const Vars& w) { return loss_at(w[0], rows); }, Vars{state[0]}).gradients);
    // A task's lessons are much alike, so it is the number of tasks that says how far θ may leave the base.
    const double strength = std::clamp(80 / static_cast<double>(options_.tasks), 0.3, 2.5);
    Numbers decay(weight_offset(regression_, theta0), 1 - rate * strength);
    decay.resize(start.size(), 1);
    next[0] *= tape_.constant(vector_of(decay));
    for (std::size_t i = 0; i < next.size(); ++i) steps_.push_back({state_name(i), next[i]});
    const Var average = input(name("average", member), start);
    steps_.push_back({name("average", member), average + (next[0] - average) * (4 / (4 + iteration_))});

    Numbers checked;
    for (std::size_t row = 0; row < count; row += 1 + count / most_checked)
      checked.push_back(static_cast<double>(first + row));
    held_out_ += loss_at(average, tape_.constant(vector_of(checked))) * static_cast<double>(count);
  }

  const Regression& regression_;
  const RegressionOptions& options_;
  autodiff::Store store_;
  autodiff::Tape tape_;
  Var descriptors_;
  Var terms_;
  Var iteration_;
  Var held_out_;
  std::vector<autodiff::Assignment> steps_;
};

}  // namespace

Regression Regression::fit(std::span<const Lesson> lessons, const RegressionOptions& options) {
  // Twice as many of either cost more and predict no better.
  constexpr std::size_t metric_columns = 16;
  constexpr std::size_t landmark_count = 64;
  Regression regression{.dimensions = metric_columns,
                        .landmarks = options.kernel ? landmark_count : 0,
                        .bases = fit_bases(lessons, options.members, options.phase)};
  fit_standardisation(lessons, regression);
  regression.weights = MemberTrainer(lessons, regression, options).run();
  return regression;
}

void Regression::check() const {
  const auto all_have = [](const std::vector<Numbers>& rows, std::size_t size) {
    return std::ranges::all_of(rows, [size](const Numbers& row) { return row.size() == size; });
  };
  if (factors.size() != centres.size() || bases.empty() || bases.size() != weights.size() ||
      !all_have(bases, term_factors.size()) || !all_have(weights, weight_offset(*this, sharpness + 1))) {
    throw Error("the sizes of the regression on histories do not agree");
  }
}

Regression Regression::member(std::size_t index) const {
  Regression one = *this;
  one.bases = {bases[index]};
  one.weights = {weights[index]};
  return one;
}

Regressor::Regressor(const Regression& regression, const autodiff::Device& device)
    : regression_(regression),
      base_(regression.term_factors.size()),
      outputs_(
          [&regression](const Vars& in) {
            Var total = 0;
            for (const Numbers& weights : regression.weights)
              total += forward(regression, in[0].tape().constant(vector_of(weights)), in[0], in[1]);
            return total / static_cast<double>(regression.weights.size());
          },
          {.device = device, .precision = autodiff::Precision::float32}),
      largest_batch_(device.is_accelerator() ? most_accelerated_examples : examples_at_once),
      inputs_(blank_inputs(regression, examples_at_once)) {
  for (const Numbers& own : regression.bases) {
    for (std::size_t i = 0; i < base_.size(); ++i)
      base_[i] += own[i] / static_cast<double>(regression.bases.size());
  }
}

void Regressor::add(const Example& example) {
  standardise(regression_, example, inputs_, waiting_.size());
  waiting_.emplace_back(example.anchor + dot(base_, example.terms), regression_.unit * example.unit);
  if (waiting_.size() == largest_batch_) return run_batch();
  if (waiting_.size() < inputs_[0].shape()[0]) return;
  std::vector<Tensor> larger = blank_inputs(regression_, 4 * waiting_.size());
  for (std::size_t i = 0; i < larger.size(); ++i)
    std::ranges::copy(inputs_[i].values<float>(), larger[i].values<float>().begin());
  inputs_ = std::move(larger);
}

void Regressor::run_batch() {
  const std::vector<Tensor> results = outputs_(inputs_);
  const float* outputs = results[0].values<float>().data();
  for (const auto& [centre, unit] : waiting_) {
    spreads_.push_back({.mean = centre + unit * outputs[0],
                        .median = centre + unit * outputs[1],
                        .below = usual_width * unit * std::exp(double{outputs[2]}),
                        .above = usual_width * unit * std::exp(double{outputs[3]})});
    outputs += 4;
  }
  waiting_.clear();
}

std::vector<Spread> Regressor::results() {
  if (!waiting_.empty()) run_batch();
  return std::exchange(spreads_, {});
}

}  // namespace tanml::meta::detail
