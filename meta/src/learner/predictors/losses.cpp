#include <fmt/format.h>

#include "tanml/autodiff/ops.hpp"
#include "tanml/meta/predictor.hpp"

namespace tanml::meta {
namespace {

void check_shapes(std::string_view loss, const Var& predictions, const Var& targets) {
  if (predictions.shape().size() != 2 || predictions.shape() != targets.shape()) {
    throw Error(
        fmt::format("{}: the predictions have shape {} and the targets {}, but both must be (n, outputs)",
                    loss, autodiff::to_string(predictions.shape()), autodiff::to_string(targets.shape())));
  }
}

}  // namespace

Var squared_error(const Var& predictions, const Var& targets) {
  check_shapes("squared_error", predictions, targets);
  return sum(square(predictions - targets), 1);
}

Var cross_entropy(const Var& logits, const Var& targets) {
  check_shapes("cross_entropy", logits, targets);
  return -sum(targets * log_softmax(logits, 1), 1);
}

}  // namespace tanml::meta
