#include <fmt/format.h>

#include "tanml/autodiff/ops.hpp"
#include "tanml/meta/algorithm.hpp"

namespace tanml::meta {
namespace {

Error not_overridden(std::string_view function) {
  return Error{fmt::format("this episode's class does not override Episode::{}", function)};
}

}  // namespace

Var PointVars::mask() const { return weights > 0; }

autodiff::ValueAndGrad Episode::value_and_grad(const autodiff::MultiFunction& loss,
                                               const Layers& theta) const {
  Layers own = theta;
  for (Var& layer : own) {
    if (layer.tasks().shared()) layer = per_task(layer, support().x.tasks());
  }
  return autodiff::value_and_grad(loss, own);
}

// These are not pure, so that a class written against the 0.1 headers, which lack them, still compiles.

const PointVars& Episode::support() const { throw not_overridden("support"); }

Var Episode::predict(const Layers& /*theta*/, const Var& /*x*/) const { throw not_overridden("predict"); }

Var Episode::features(const Layers& /*theta*/, const Var& /*x*/) const { throw not_overridden("features"); }

bool Episode::has_features() const { throw not_overridden("has_features"); }

PureLoss Episode::pure_support_loss() const { throw not_overridden("pure_support_loss"); }

}  // namespace tanml::meta
