// The loss of a stack of LSTM layers with diagonal weights, which predicts each character's bits from the
// last's.
#include "gradbench/evals.hpp"

namespace tanml::apps::gradbench {
namespace lstm {
namespace {

/// The order of the gates in a row of weights or biases.
enum Gate { forget, admit, emit, change, gate_count };

/// The hidden state after each row of `inputs`. `start` is the hidden state and the cell.
Var layer(const Var& weights, const Var& biases, const Vars& start, const Var& inputs) {
  const Shape by_gate{gate_count, inputs.shape()[1]};
  const auto affine = [&](Gate gate, const Var& x) {
    return x * at(reshape(weights, by_gate), gate) + at(reshape(biases, by_gate), gate);
  };
  const auto step = [&](const Vars& state, const Vars& gates) {
    const Var cell = state[1] * gates[0] + sigmoid(affine(admit, state[0])) * tanh(affine(change, state[0]));
    const Var hidden = gates[1] * tanh(cell);
    return autodiff::Scanned{.carry = {hidden, cell}, .outputs = {hidden}};
  };
  // These two gates do not read the state, so they are computed for all steps at once.
  return scan(step, start, Vars{sigmoid(affine(forget, inputs)), sigmoid(affine(emit, inputs))}).outputs[0];
}

/// Each layer has two rows of `main` and two of `state`.
Var loss(const Var& main, const Var& extra, const Var& state, const Var& sequence) {
  const std::size_t length = sequence.shape()[0];
  Var signal = slice(sequence, 0, 0, length - 1) * at(extra, 0);
  for (std::size_t row = 0; row < main.shape()[0]; row += 2) {
    signal = layer(at(main, row), at(main, row + 1), {at(state, row), at(state, row + 1)}, signal);
  }
  const Var scores = signal * at(extra, 1) + at(extra, 2);
  // The suite's normaliser has this 2, which a softmax lacks.
  const Var normaliser = log(sum(exp(scores), 1, autodiff::Keep::yes) + 2);
  return mean(slice(sequence, 0, 1, length) * (normaliser - scores));
}

Tensors read(const Field& input) {
  const Tensor state = input["state"].tensor({any_length, any_length});
  const std::size_t rows = state.shape()[0], bits = state.shape()[1];
  if (rows % 2 != 0) input["state"].refuse("must have two rows for each layer");
  const Tensor sequence = input["sequence"].tensor({any_length, bits});
  if (sequence.shape()[0] < 2) input["sequence"].refuse("must have at least two rows");
  return {input["main_params"].tensor({rows, gate_count * bits}), input["extra_params"].tensor({3, bits}),
          state, sequence};
}

Vars objective(const Vars& arguments) {
  return {loss(arguments[0], arguments[1], arguments[2], arguments[3])};
}

Vars gradient(const Vars& arguments) {
  const auto f = [&](const Vars& parameters) {
    return loss(parameters[0], parameters[1], arguments[2], arguments[3]);
  };
  const Vars parts = autodiff::value_and_grad(f, {arguments[0], arguments[1]}).gradients;
  return {autodiff::concatenate({flatten(parts[0]), flatten(parts[1])}, 0)};
}

}  // namespace
}  // namespace lstm

Eval lstm_eval() {
  return {{"objective",
           [](const Field& input) {
             return Workload{lstm::read(input), lstm::objective};
           }},
          {"jacobian", [](const Field& input) {
             return Workload{lstm::read(input), lstm::gradient};
           }}};
}

}  // namespace tanml::apps::gradbench
