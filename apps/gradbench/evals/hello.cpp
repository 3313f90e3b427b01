// The square of a number, and its derivative.
#include "gradbench/evals.hpp"

namespace tanml::apps::gradbench {

Eval hello_eval() {
  return {{"square", [](const Field& input) { return value_of(autodiff::square, input.tensor({})); }},
          {"double", [](const Field& input) { return gradient_of(autodiff::square, input.tensor({})); }}};
}

}  // namespace tanml::apps::gradbench
