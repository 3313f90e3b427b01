#include <algorithm>
#include <utility>

#include "learner/parts.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::meta {
namespace {

using namespace detail;

class NormalisedTanml final : public AlgorithmWithSpecs {
 public:
  explicit NormalisedTanml(NormalisedTanmlOptions options) : options_(std::move(options)) {}

  ParameterSpecs parameter_specs(const Setup& setup, Random& /*random*/) const override {
    ParameterSpecs specs;
    const std::size_t landmarks = std::min(setup.tasks, options_.most_references);
    for (std::size_t block = 0; block < setup.descriptor_sizes.size(); ++block) {
      add_regression(block, Tensor::full({landmarks, setup.descriptor_sizes[block]}, 0), *options_.kernel,
                     specs);
      specs[numbered("kernel.scale", block)] = {.start = Tensor::full({}, 0), .rate = Rate::kernel};
      specs[numbered("kernel.sharpness", block)] = {.start = Tensor::full({}, 1.5), .rate = Rate::kernel};
    }
    return specs;
  }

  std::vector<Var> describe(const Episode& episode) const override {
    return to_blocks(episode.support_gradient(episode.theta0()), options_.per_layer);
  }

  Adapted adapt(const Episode& episode) const override {
    std::vector<Var> theta = to_blocks(episode.theta0(), options_.per_layer);
    for (std::size_t block = 0; block < theta.size(); ++block) {
      theta[block] =
          theta[block] + matmul(weights(episode, block), episode.parameters().at(numbered("psi", block)));
    }
    return {.theta = to_layers(theta, episode.theta0())};
  }

  /// The kernel's values, before the softmax.
  std::vector<Var> similarity(const Episode& episode, const std::vector<Var>& others) const override {
    std::vector<Var> rows;
    for (std::size_t block = 0; block < others.size(); ++block)
      rows.push_back(kernel_row(episode, block, others[block]));
    return rows;
  }

 private:
  /// The numbers of the training tasks that have a ψ.
  Var landmark_numbers(const Episode& episode) const {
    const Var& references = episode.references().front();
    const std::size_t tasks = references.shape()[0];
    return as_constant(references.tape(), evenly_spaced(std::min(tasks, options_.most_references), tasks));
  }

  Var landmarks(const Episode& episode, std::size_t block) const {
    return gather(episode.references()[block], landmark_numbers(episode));
  }

  Var kernel_row(const Episode& episode, std::size_t block, const Var& others) const {
    const Var& z = episode.descriptors()[block];
    const Var references = landmarks(episode, block);
    const Var centre = mean(references, 0);
    const Var spread =
        sqrt(sum(square(references - centre)) / static_cast<double>(references.shape()[0]) + 1e-8);
    const Var scale = exp(episode.parameters().at(numbered("kernel.scale", block))) / spread;
    return flatten(options_.kernel->matrix(
        {.batch = reshape((z - centre) * scale, {1, z.size()}), .reference = (others - centre) * scale},
        kernel_parameters(episode, block)));
  }

  Var weights(const Episode& episode, std::size_t block) const {
    const Var similarity = kernel_row(episode, block, landmarks(episode, block));
    const Var logits = similarity * exp(episode.parameters().at(numbered("kernel.sharpness", block)));
    const std::optional<Var> place = episode.place();
    if (!place) return softmax(logits, 0);
    const Var own = equal(landmark_numbers(episode), *place);
    return softmax(logits - 1e9 * own, 0) * (1 - own);
  }

  NormalisedTanmlOptions options_;
};

}  // namespace

AlgorithmPtr make_normalised_tanml(NormalisedTanmlOptions options) {
  if (!options.kernel) throw Error("TANML needs a kernel, but got a null pointer");
  if (options.most_references == 0) throw Error("most_references is 0, but must be at least 1");
  return std::make_shared<NormalisedTanml>(std::move(options));
}

}  // namespace tanml::meta
