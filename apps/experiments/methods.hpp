// The methods that learn from the training tasks.
#pragma once

#include "experiments/experiment.hpp"
#include "tanml/meta/table.hpp"
#include "tanml/meta/trainer.hpp"

namespace tanml::apps::experiments {

/// A learner with the way to train it. If the draw has validation tasks and `stops_early`, they choose the
/// iteration that is kept.
struct Training {
  meta::Learner learner;
  meta::TrainOptions options{};
  bool stops_early = false;
  /// Whether a report shows its similarity.
  bool compares_tasks = false;
  /// What new tasks are adapted by, if not the learner's own.
  meta::AlgorithmPtr algorithm_at_test{};
};

/// Trains for the trial's iterations, with its seed and on its device.
Fitted fit(Training training, const Trial& trial);
Method as_method(std::string name, Training training);

/// One of the paper's appendices D to F.
struct PaperRecipe {
  meta::PredictorPtr predictor;
  meta::Loss loss = meta::squared_error;
  double inner_rate = 0;
  double maml_rate = 0;
  double meta_sgd_rate = 0;
  double alpha_rate = 0;
  double mu = 0;
  double sigma2 = 0;
  bool stops_early = false;

  Training maml() const;
  Training meta_sgd() const;
  /// The paper gives it no values: it takes Meta-SGD's rates and TANML's μ.
  Training generalized_meta_sgd() const;
  Training gaussian() const;
  Training cosine() const;

  /// The five of them. `published` has the figures of MAML, Meta-SGD, the Gaussian and the cosine kernel.
  std::vector<Row> rows(const std::vector<std::vector<double>>& published) const;
  /// The same predictor, fitted to all points of all training tasks.
  Method without_adaptation() const;
};

/// The values that experiments 1 and 2 share.
PaperRecipe appendix_d(meta::PredictorPtr predictor);

/// Those of experiment 3, which are the library's `paper` recipe.
PaperRecipe appendix_e(meta::PredictorPtr predictor);

/// What `tanml train` does with the training and validation tasks, given these columns and no settings.
Method default_recipe(const meta::Columns& columns);

}  // namespace tanml::apps::experiments
