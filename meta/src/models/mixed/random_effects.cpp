#include "models/mixed/random_effects.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "data/split.hpp"
#include "history/regression.hpp"
#include "table/phase.hpp"

namespace tanml::meta::detail {
namespace {

using Eigen::Index, Eigen::MatrixXd, Eigen::VectorXd;

double logistic(double log_odds) { return 1 / (1 + std::exp(-log_odds)); }

MatrixXd inverse_of(const MatrixXd& symmetric) {
  return symmetric.llt().solve(MatrixXd::Identity(symmetric.rows(), symmetric.cols()));
}

/// Some rows of one task, for one equation.
struct Design {
  MatrixXd x;
  MatrixXd z;
  VectorXd y;

  Design(const RandomEffects& model, const TaskData& data, std::size_t task, const Rows& rows,
         std::size_t equation)
      : x(MatrixXd::Ones(std::ssize(rows), std::ssize(data.inputs) + 1)),
        z(MatrixXd::Ones(std::ssize(rows), std::ssize(model.slopes) + 1)),
        y(std::ssize(rows)) {
    const auto own_class = static_cast<double>(data.classes == 2 ? 1 : equation);
    for (Index i = 0; i < x.rows(); ++i) {
      for (Index j = 0; j + 1 < x.cols(); ++j)
        x(i, j + 1) = (data.inputs[j].at(task, rows[i]) - model.centres[j]) / model.scales[j];
      for (Index j = 0; j + 1 < z.cols(); ++j) z(i, j + 1) = x(i, static_cast<Index>(model.slopes[j]) + 1);
      const double target = data.target[rows[i]];
      y[i] = data.classes > 0 ? target == own_class : (target - model.centres.back()) / model.scales.back();
    }
  }

  /// The weights and the response of the linear model that stands in for a logistic one near η.
  std::pair<VectorXd, VectorXd> linearised(const VectorXd& eta, bool classes) const {
    constexpr double least_weight = 1e-3;
    if (!classes) return {VectorXd::Ones(y.size()), y};
    const Eigen::ArrayXd chance = eta.unaryExpr(&logistic);
    const Eigen::ArrayXd weights = (chance * (1 - chance)).max(least_weight);
    return {weights, eta.array() + (y.array() - chance) / weights};
  }
};

/// Alternates generalised least squares for β with expectation-maximisation for the variances.
class EffectsFitter {
 public:
  EffectsFitter(std::vector<Design> tasks, bool classes)
      : tasks_(std::move(tasks)),
        classes_(classes),
        beta_(VectorXd::Zero(tasks_[0].x.cols())),
        covariance_(MatrixXd::Identity(tasks_[0].z.cols(), tasks_[0].z.cols()) * 0.05),
        noise_(classes ? 1 : 0.3),
        sums_(tasks_.size(), {.effects = VectorXd::Zero(tasks_[0].z.cols())}) {
    covariance_(0, 0) = 1;
    for (const Design& task : tasks_) rows_ += static_cast<double>(task.y.size());
  }

  RandomEffects::Equation fit(const PhaseCallback& phase) {
    constexpr int steps_a_round = 6;
    for (int round = 0; round < (classes_ ? 10 : 6); ++round) {
      report_phase(phase, {"fitting baselines"});
      if (round == 0 || classes_) sum_products();
      solve_for_beta();
      for (int step = 0; step < steps_a_round; ++step) update_variances();
    }
    return {
        {beta_.begin(), beta_.end()}, {covariance_.data(), covariance_.data() + covariance_.size()}, noise_};
  }

 private:
  struct TaskSums {
    MatrixXd zz{};
    MatrixXd zx{};
    VectorXd zy{};
    VectorXd effects;
  };

  void sum_products() {
    xx_.setZero(beta_.size(), beta_.size());
    xy_.setZero(beta_.size());
    yy_ = 0;
    for (std::size_t i = 0; i < tasks_.size(); ++i) {
      const Design& task = tasks_[i];
      const auto [weights, y] = task.linearised(task.x * beta_ + task.z * sums_[i].effects, classes_);
      const MatrixXd xw = task.x.transpose() * weights.asDiagonal();
      const MatrixXd zw = task.z.transpose() * weights.asDiagonal();
      xx_ += xw * task.x;
      xy_ += xw * y;
      yy_ += y.squaredNorm();
      sums_[i] = {zw * task.z, zw * task.x, zw * y, sums_[i].effects};
    }
  }

  void solve_for_beta() {
    // Inputs may be collinear, and a class may be separable.
    const double ridge = classes_ ? 1 : 1e-8 * rows_;
    const MatrixXd prior = noise_ * inverse_of(covariance_);
    MatrixXd left = xx_ + ridge * MatrixXd::Identity(xx_.rows(), xx_.cols());
    VectorXd right = xy_;
    for (const TaskSums& task : sums_) {
      const MatrixXd explained = task.zx.transpose() * inverse_of(task.zz + prior);
      left -= explained * task.zx;
      right -= explained * task.zy;
    }
    beta_ = inverse_of(left) * right;
  }

  void update_variances() {
    constexpr double least_variance = 1e-7;
    const MatrixXd prior = noise_ * inverse_of(covariance_);
    MatrixXd moments = MatrixXd::Zero(prior.rows(), prior.cols());
    double squares = yy_ - 2 * beta_.dot(xy_) + beta_.dot(xx_ * beta_);
    for (TaskSums& task : sums_) {
      const MatrixXd doubt = inverse_of(task.zz + prior);
      const VectorXd residual = task.zy - task.zx * beta_;
      task.effects = doubt * residual;
      const MatrixXd moment = task.effects * task.effects.transpose() + noise_ * doubt;
      moments += moment;
      squares += task.zz.cwiseProduct(moment).sum() - 2 * task.effects.dot(residual);
    }
    // Few tasks say little of many correlations, so those are shrunk towards 0.
    const auto count = static_cast<double>(sums_.size());
    covariance_ = moments / (count + static_cast<double>(moments.rows() - 1) / 4);
    covariance_.diagonal() = moments.diagonal().array() / count + least_variance;
    if (!classes_) noise_ = std::max(squares / rows_, least_variance);
  }

  std::vector<Design> tasks_;
  bool classes_;
  VectorXd beta_;
  MatrixXd covariance_;
  double noise_;
  std::vector<TaskSums> sums_;
  double rows_ = 0;
  MatrixXd xx_;
  VectorXd xy_;
  double yy_ = 0;
};

/// Every so-manyth task, with all its rows as the support: a fit costs the square of the inputs for each row.
std::vector<Split> sample_tasks(const TaskData& data, std::span<const Split> tasks) {
  constexpr std::size_t most_tasks = 600;
  const std::size_t inputs = data.inputs.size() + 1;
  const std::size_t most_rows = std::max(20 * inputs, 40'000'000 / (inputs * inputs + 1000));
  std::size_t rows = 0;
  for (const Split& task : tasks) rows += std::min(task.support.size() + task.query.size(), most_head_rows);
  std::vector<Split> sample;
  for (std::size_t i = 0; i < tasks.size(); i += std::max(tasks.size() / most_tasks, rows / most_rows) + 1)
    sample.push_back({tasks[i].task, support_within_limit(data, {tasks[i].task, tasks[i].rows()})});
  return sample;
}

void add_standardisation(const Numbers& values, RandomEffects& model) {
  Mean mean;
  Mean size;
  for (const double value : values) mean.add(value);
  for (const double value : values) size.add(std::abs(value - mean.value()));
  Mean squares;
  for (const double value : values) squares.add(std::pow((value - mean.value()) / size.value(), 2));
  const bool varies = size.value() > 1e-12 * std::abs(mean.value());
  model.centres.push_back(mean.value());
  model.scales.push_back(varies ? size.value() * std::sqrt(squares.value())
                                : std::max(std::abs(mean.value()), 1.0));
}

/// Time, and then the inputs that the target follows most closely within tasks.
std::vector<std::size_t> choose_slopes(const RandomEffects& model, const TaskData& data,
                                       std::span<const Split> tasks) {
  Numbers evidence(data.inputs.size());
  for (const Split& task : tasks) {
    const Design design(model, data, task.task, task.support, 0);
    const MatrixXd centred = design.x.rowwise() - design.x.colwise().mean();
    for (Index j = 1; j < centred.cols(); ++j) {
      if (const double size = centred.col(j).squaredNorm(); size > 1e-12)
        evidence[j - 1] += std::pow(centred.col(j).dot(design.y), 2) / size;
    }
  }
  if (data.time_input && evidence[*data.time_input] > 0) evidence[*data.time_input] = max_magnitude;
  std::vector<std::size_t> inputs(evidence.size());
  std::iota(inputs.begin(), inputs.end(), 0);
  std::erase_if(inputs, [&](std::size_t input) { return !(evidence[input] > 0); });
  std::ranges::stable_sort(inputs, std::greater(), [&](std::size_t input) { return evidence[input]; });
  inputs.resize(std::min(inputs.size(), RandomEffects::most_slopes));
  return inputs;
}

/// The mean and the variance of η at the asked rows, given the known ones.
std::pair<VectorXd, VectorXd> conditioned(const RandomEffects::Equation& equation, const Design& known,
                                          const Design& asked, bool classes) {
  const VectorXd beta = VectorXd::Map(equation.coefficients.data(), known.x.cols());
  const MatrixXd prior =
      equation.noise * inverse_of(MatrixXd::Map(equation.covariance.data(), known.z.cols(), known.z.cols()));
  const VectorXd fixed = known.x * beta;
  VectorXd effects = VectorXd::Zero(prior.rows());
  MatrixXd doubt;
  for (int step = 0; step < (classes ? 12 : 1); ++step) {
    const auto [weights, y] = known.linearised(fixed + known.z * effects, classes);
    const MatrixXd zw = known.z.transpose() * weights.asDiagonal();
    doubt = inverse_of(zw * known.z + prior);
    const VectorXd change = doubt * (zw * (y - fixed)) - effects;
    // Newton's step overshoots where the likelihood is flat.
    effects += classes ? change / std::max(1.0, change.norm()) : change;
  }
  return {asked.x * beta + asked.z * effects,
          equation.noise * (asked.z * doubt).cwiseProduct(asked.z).rowwise().sum()};
}

}  // namespace

std::optional<RandomEffects> RandomEffects::fit(const TaskData& data, std::span<const Split> tasks,
                                                const PhaseCallback& phase) {
  constexpr std::size_t most_inputs = 200;
  constexpr std::size_t most_classes = 12;
  if (data.inputs.size() > most_inputs || data.classes > most_classes) return std::nullopt;
  const std::vector<Split> sample = sample_tasks(data, tasks);
  RandomEffects model;
  for (const TaskData::Input& input : data.inputs) add_standardisation(input.in(sample), model);
  add_standardisation(TaskData::Input{data.target}.in(sample), model);
  if (data.classes == 0) model.slopes = choose_slopes(model, data, sample);
  for (std::size_t i = 0; i < (data.classes > 2 ? data.classes : 1); ++i) {
    std::vector<Design> designs;
    designs.reserve(sample.size());
    for (const Split& task : sample) designs.emplace_back(model, data, task.task, task.support, i);
    const Equation& own =
        model.equations.emplace_back(EffectsFitter(std::move(designs), data.classes > 0).fit(phase));
    if (!std::isfinite(dot(own.coefficients, own.coefficients) + dot(own.covariance, own.covariance) +
                       own.noise))
      return std::nullopt;
  }
  return model;
}

Prediction RandomEffects::predict(const TaskData& data, const Split& split) const {
  const Rows support = support_within_limit(data, split);
  const auto of_equation = [&](std::size_t i) {
    return conditioned(equations[i], Design(*this, data, split.task, support, i),
                       Design(*this, data, split.task, split.query, i), data.classes > 0);
  };
  const auto as_tensor = [](const MatrixXd& matrix) {
    const MatrixXd by_rows = matrix.transpose();
    return Tensor({static_cast<std::size_t>(matrix.rows()), static_cast<std::size_t>(matrix.cols())},
                  Numbers(by_rows.data(), by_rows.data() + by_rows.size()));
  };
  if (data.classes == 0) {
    const auto [eta, variance] = of_equation(0);
    const VectorXd mean = centres.back() + scales.back() * eta.array();
    const VectorXd margin =
        normal_95th * scales.back() * (variance.array().max(0) + equations[0].noise).sqrt();
    return {as_tensor(mean), as_tensor(mean - margin), as_tensor(mean + margin)};
  }
  MatrixXd chances(split.query.size(), data.classes);
  for (std::size_t i = 0; i < equations.size(); ++i) {
    const auto [eta, variance] = of_equation(i);
    // MacKay's approximation to the mean over b.
    const VectorXd damped = eta.array() / (1 + std::numbers::pi / 8 * variance.array()).sqrt();
    chances.col(data.classes == 2 ? 1 : static_cast<Index>(i)) =
        damped.unaryExpr(&logistic).array().max(1e-12);
  }
  if (data.classes == 2) chances.col(0) = 1 - chances.col(1).array();
  return {as_tensor(chances.array().colwise() / chances.array().rowwise().sum())};
}

}  // namespace tanml::meta::detail
