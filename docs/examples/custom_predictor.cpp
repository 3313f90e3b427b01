// A recurrent network with attention over its states as the predictor, meta-trained by Meta-SGD.
#include <tanml/autodiff/loops.hpp>
#include <tanml/autodiff/ops.hpp>
#include <tanml/meta/adapter.hpp>
#include <tanml/meta/cross_validation.hpp>
#include <tanml/meta/trainer.hpp>

#include <iostream>

using namespace tanml::autodiff;
using namespace tanml::meta;

constexpr std::size_t length = 4;  // A row of x is a sequence of so many numbers.
constexpr std::size_t width = 6;

/// Its layers are the recurrence, the attention's query and the output.
class SequenceNetwork final : public Predictor {
 public:
  std::size_t inputs() const override { return length; }
  std::size_t outputs() const override { return 1; }

  std::vector<Tensor> initial_layers(Random& random) const override {
    return {random.normal_tensor({(1 + width) * width}, 0.3), random.normal_tensor({width}, 0.3),
            random.normal_tensor({width}, 0.3)};
  }

  std::optional<Var> features(const Layers& theta, const Var& x) const override {
    const std::size_t rows = x.shape()[0];
    const Var weights = reshape(theta[0], {1 + width, width});
    const auto step = [&](const std::vector<Var>& state, const std::vector<Var>& input) -> Scanned {
      const Var next = tanh(matmul(concatenate({reshape(input[0], {rows, 1}), state[0]}, 1), weights));
      return {.carry = {next}, .outputs = {next}};
    };
    const Var start = x.tape().constant(Tensor::full({rows, width}, 0));
    const Var states = scan(step, {start}, {transpose(x)}).outputs[0];  // (length, rows, width)
    // A row attends to its own positions alone, never to other rows.
    return sum(softmax(sum(states * theta[1], 2, Keep::yes), 0) * states, 0);
  }

  Var predict(const Layers& theta, const Var& x) const override {
    return matmul(*features(theta, x), reshape(theta[2], {width, 1}));
  }
};

/// Each task weighs the first and the last number of a sequence in its own way.
Task weighted_ends(Random& random) {
  const double first = random.uniform(-1, 1);
  const double last = random.uniform(-1, 1);
  const auto draw = [&](std::size_t rows) {
    Points points{random.uniform_tensor({rows, length}, -1, 1), Tensor::full({rows}, 0)};
    for (std::size_t row = 0; row < rows; ++row)
      points.y.set({row}, first * points.x(row, 0) + last * points.x(row, length - 1));
    return points;
  };
  return {draw(12), draw(6)};
}

int main() {
  const Learner learner{std::make_shared<SequenceNetwork>(), make_multi_step_meta_sgd(2)};
  Trainer few(learner, draw_tasks(weighted_ends, 2, /*seed=*/0), {}, {.precision = Precision::float64});
  std::cout << check_gradient(few);

  Trainer trainer(learner, {}, {},
                  {.iterations = 400, .adam = {0.02}, .batches = fresh_tasks(weighted_ends, {.batch = 16})});
  const Parameters trained = trainer.train();
  const std::vector<Task> test = draw_tasks(weighted_ends, 200, /*seed=*/1);
  const auto error = [&](const Learner& by) { return estimate_mean(Adapter(by, trained).losses(test)).mean; };
  std::cout << "error " << error(learner) << ", and without adapting "
            << error({learner.predictor, make_multi_step_meta_sgd(0)}) << '\n';
}
