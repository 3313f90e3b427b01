#include "experiments/baselines.hpp"

#include <numeric>

#include "experiments/points.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tanml/autodiff/plan.hpp"
#include "tanml/meta/mixed_model.hpp"

namespace tanml::apps::experiments {
namespace {

using namespace meta;
using autodiff::Keep;

Predict one_by_one(std::function<Prediction(const Task&)> predict) {
  return [predict = std::move(predict)](std::span<const Task> tasks) {
    std::vector<Prediction> predictions;
    for (const Task& task : tasks) predictions.push_back(predict(task));
    return predictions;
  };
}

Method untrained(std::string name, std::function<Tensor(const Task&)> mean) {
  const Predict predict =
      one_by_one([mean = std::move(mean)](const Task& task) { return Prediction{mean(task)}; });
  return {std::move(name), [predict](const Trial& /*trial*/) { return Fitted{predict}; }};
}

/// A method that is a formula in the support's x and y and the query's x.
Method in_closed_form(std::string name, std::function<Var(const Var&, const Var&, const Var&)> formula) {
  return untrained(std::move(name), [formula = std::move(formula)](const Task& task) {
    const autodiff::Tape tape;
    const Var mean =
        formula(tape.constant(task.support.x), tape.constant(task.support.y), tape.constant(task.query.x));
    return evaluate(broadcast(mean, task.query.y.shape()), autodiff::reference_device());
  });
}

/// (A + ridge I)⁻¹ b
Var solve(const Var& a, double ridge, const Var& b) {
  std::vector<std::size_t> rows(a.shape()[0]);
  std::iota(rows.begin(), rows.end(), 0);
  const Var factor = cholesky(a + ridge * a.tape().constant(one_hot(rows, rows.size())));
  return solve_triangular(factor, solve_triangular(factor, b), autodiff::Transposed::yes);
}

}  // namespace

Method own_mean() {
  return in_closed_form("own mean",
                        [](const Var& /*x*/, const Var& y, const Var& /*at*/) { return mean(y); });
}

Method last_value() {
  return in_closed_form("last value", [](const Var& /*x*/, const Var& y, const Var& /*at*/) {
    return at(y, y.shape()[0] - 1);
  });
}

Method fit_per_task(bool intercept) {
  return in_closed_form("a linear fit per task", [intercept](const Var& x, const Var& y, const Var& at) {
    constexpr double ridge = 1e-9;
    const Var x_centre = intercept ? mean(x, 0) : Var(0);
    const Var y_centre = intercept ? mean(y) : Var(0);
    const Var rows = x - x_centre;
    const Var weights = solve(matmul(rows, transpose(rows)), ridge, y - y_centre);
    return y_centre + matmul(at - x_centre, matmul(transpose(rows), weights));
  });
}

Method two_cluster_oracle(double centre, double deviation) {
  return in_closed_form("oracle", [=](const Var& x, const Var& y, const Var& at) {
    const double variance = deviation * deviation;
    const Var centres = x.tape().constant(Tensor({1, 2}, {centre, -centre}));
    const Var residuals = y - sum(x, 1, Keep::yes) * centres;
    const Var weights = solve(variance * matmul(x, transpose(x)), 1, residuals);
    const Var means = sum(at, 1, Keep::yes) * centres + variance * matmul(matmul(at, transpose(x)), weights);
    return sum(means * softmax(-0.5 * sum(residuals * weights, 0), 0), 1, Keep::yes);
  });
}

Method nearest_neighbour() {
  return in_closed_form("nearest neighbour", [](const Var& x, const Var& y, const Var& at) {
    const Var nearness = -squared_distances(at, x);
    return matmul(equal(nearness, max(nearness, 1, Keep::yes)), y);
  });
}

Method chance() {
  return untrained("chance", [](const Task& task) { return Tensor::full(task.query.y.shape(), 0); });
}

Method mixed_model(std::optional<std::size_t> time_input) {
  return {"mixed model", [time_input](const Trial& trial) {
            std::vector<Points> tasks;
            for (const Tasks* part : {&trial.tasks.training, &trial.tasks.validation}) {
              for (const Task& task : *part) tasks.push_back(all_points(task));
            }
            return Fitted{one_by_one([model = MixedModel::fit(tasks, time_input)](const Task& task) {
              return model.predict(task.support, task.query.x);
            })};
          }};
}

}  // namespace tanml::apps::experiments
