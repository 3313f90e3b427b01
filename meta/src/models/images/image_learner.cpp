#include "models/images/image_learner.hpp"

#include "models/learner.hpp"

namespace tanml::meta::detail {

Learner make_image_learner(const Settings& settings, std::size_t channels, std::size_t ways) {
  Learner learner{.predictor = make_convolutional_network({.height = *settings.image_size,
                                                           .width = *settings.image_size,
                                                           .channels = channels,
                                                           .filters = *settings.hidden,
                                                           .outputs = ways,
                                                           .frozen_layers = *settings.frozen}),
                  .algorithm = make_algorithm(settings),
                  .loss = cross_entropy};
  if (*settings.ridge) learner.head = RidgeHead{};
  return learner;
}

TrainOptions make_image_train_options(const Settings& settings, const RunOptions& run) {
  TrainOptions options = make_train_options(settings, run);
  options.adam.learning_rate = 0.02;  // Of logarithms: the head's, and the final step's.
  return options;
}

}  // namespace tanml::meta::detail
