#include "optimizer/priors/tuned_covariance.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/points.hpp"
#include "optimizer/priors/trend.hpp"
#include "tanml/kernels/svm.hpp"

namespace tanml::kernels::detail {
namespace {

Vector within_box(Values point) {
  return to_vector(point).apply([](double value) { return std::clamp(value, -1.0, 1.0); });
}

}  // namespace

TunedCovariance::TunedCovariance(const History& experiment, const Matrix& probes) {
  const Matrix& x = experiment.successes;
  const Vector& targets = experiment.y;
  if (x.rows() < least_auxiliary_points || !experiment.varies()) return;

  const Tensor points = to_tensor(x);
  const SvmChoice choice = choose_svm(points, targets, {});
  tuning_.explained = explained_share(choice.error, x.rows());
  if (tuning_.explained < least_explained) return;

  const Machine machine = train_svm(points, targets, choice.options);
  prediction_.emplace(machine.kernel, x, machine.alpha, 1);
  bias_ = machine.bias;
  kernel_.emplace(machine.kernel, machine.x, machine.alpha);
  double variances = 0;
  for (std::size_t i = 0; i < probes.rows(); ++i) variances += (*kernel_)(probes.row(i), probes.row(i));
  scale_ = static_cast<double>(probes.rows()) / variances;
  // Data far from the box says nothing within it.
  tuning_.flat = !(scale_ > 0 && scale_ < 1e100);
}

double TunedCovariance::operator()(Values a, Values b) const {
  return scale_ * (*kernel_)(within_box(a), within_box(b));
}

double TunedCovariance::trend(Values point) const {
  return (*prediction_)(tuple_of(prediction_->kernel(), {point})) + bias_;
}

}  // namespace tanml::kernels::detail
