#include "models/spec.hpp"

#include "learner/heads/head.hpp"

namespace tanml::meta::detail {
namespace {

PredictorPtr make_predictor(const ModelSpec& spec, const DataShape& shape) {
  const std::size_t outputs = std::max<std::size_t>(shape.classes, 1);
  if (spec.predictor == PredictorKind::convolutional) {
    return make_convolutional_network({.height = spec.image_size,
                                       .width = spec.image_size,
                                       .channels = shape.inputs,
                                       .filters = spec.hidden,
                                       .outputs = outputs,
                                       .frozen_layers = spec.frozen});
  }
  MlpOptions options{.widths = {shape.inputs},
                     .activation = spec.activation,
                     .shortcut = spec.shortcut,
                     .hidden_scale = spec.hidden_scale,
                     .output_scale = spec.output_scale,
                     .frozen_layers = spec.frozen};
  for (const std::size_t width : spec.hidden) options.widths.push_back(width);
  options.widths.push_back(outputs);
  return make_mlp(options);
}

BayesianHead head_options(const ModelSpec& spec, const DataShape& shape) {
  BayesianHead head{.classes = shape.classes > 0,
                    .prototypes = spec.prototypes,
                    .process = false,
                    .warp = spec.warp,
                    .time_input = shape.time_input};
  head.likelihood = make_likelihood(spec.likelihood, head);
  for (const std::string& name : spec.covariance) head.terms.push_back(make_term(name, head));
  return head;
}

}  // namespace

std::optional<std::size_t> ModelSpec::landmarks() const {
  if (!constants.contains("landmarks")) return std::nullopt;
  return constant<std::size_t>(constants, "landmarks");
}

Learner make_learner(const ModelSpec& spec, const DataShape& shape) {
  Learner learner{.predictor = make_predictor(spec, shape),
                  .algorithm = spec.has_algorithm() ? algorithm_row(spec.algorithm).make(spec.constants)
                                                    : make_maml({.steps = 0}),
                  .loss = shape.classes == 0 ? squared_error : cross_entropy};
  if (spec.final_step) learner.algorithm = with_final_step(learner.algorithm);
  if (spec.head == HeadKind::bayesian) learner.head = head_options(spec, shape);
  if (spec.head == HeadKind::ridge) learner.head = RidgeHead{};
  return learner;
}

TrainOptions make_train_options(const ModelSpec& spec, const DataShape& shape, const RunOptions& run) {
  TrainOptions options{.iterations = spec.iterations,
                       .adam = {.learning_rate = spec.base_rate, .beta2 = spec.beta2},
                       .seed = spec.seed,
                       .device = run.device,
                       .precision = spec.precision,
                       .note = run.note};
  follow_specs(make_learner(spec, shape),
               {{Rate::theta0, spec.theta0_rate},
                {Rate::adaptation, spec.adaptation_rate},
                {Rate::kernel, spec.kernel_rate}},
               options);
  if (!spec.shrinkage) options.uncertain.clear();
  if (spec.fresh_splits) options.splits = shape.time_input ? Splits::ordered : Splits::random;
  if (spec.cosine_schedule) options.adam.schedule = Schedule::cosine;
  if (spec.clipping) options.adam.clip_norm = 1;
  return options;
}

}  // namespace tanml::meta::detail
