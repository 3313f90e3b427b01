// Predictions that are shared out among threads.
#include "panel.hpp"

namespace tanml::meta::panel {
namespace {

TEST_CASE("among thousands of tasks, each is predicted as among a few, and alike on any number of threads") {
  const auto rising = [](Row& row, Random& random) { row.y = 20 + row.level * row.step + random.normal(); };
  const Model model = train(generate(30, 6, 1, rising));
  const Rows rows = generate(2100, 6, 2, rising);
  const auto predict = [&](const Rows& own, std::size_t threads) {
    const RunOptions run{.device = autodiff::cpu_device({.threads = threads})};
    return model.predict(table(own, model.columns(), 5), run, {.quantiles = {0.3}}).front();
  };
  const TargetPrediction alone = predict(rows, 1);
  const TargetPrediction shared = predict(rows, 3);
  CHECK(shared.values.mean == alone.values.mean);
  CHECK(shared.values.upper == alone.values.upper);
  CHECK(shared.quantiles == alone.quantiles);

  const TargetPrediction last = predict({rows.end() - 6, rows.end()}, 1);
  CHECK(shared.values.mean[2099] == doctest::Approx(last.values.mean.item()).epsilon(1e-9));
  CHECK(shared.quantiles.at(0.3)[2099] == doctest::Approx(last.quantiles.at(0.3).item()).epsilon(1e-9));
}

}  // namespace
}  // namespace tanml::meta::panel
