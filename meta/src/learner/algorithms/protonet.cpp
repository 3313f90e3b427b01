// Prototypical networks, of Snell, Swersky and Zemel, arXiv 1703.05175.
#include "tanml/autodiff/ops.hpp"
#include "tanml/meta/algorithm.hpp"

namespace tanml::meta {
namespace {

class Protonet final : public Algorithm {
 public:
  explicit Protonet(const ProtonetOptions& options) : options_(options) {}

  Parameters initial_parameters(const Setup& /*setup*/, Random& /*random*/) const override {
    // Distances over hundreds of features would start the softmax saturated.
    constexpr double log_scale = -2;
    if (!options_.learns_scale) return {};
    return {{"scale", Tensor::full({}, log_scale)}};
  }

  Adapted adapt(const Episode& episode) const override { return {.theta = episode.theta0()}; }

  Var predict(const Episode& episode, const Layers& theta, const Var& x) const override {
    const PointVars& support = episode.support();
    if (support.y.shape()[1] < 2)
      throw Error("ProtoNet needs classes, as one-hot targets with 2 outputs or more");
    const Var members = transpose(support.y) * support.mask();  // (classes, support)
    const Var counts = sum(members, 1, autodiff::Keep::yes);
    const Var prototypes = matmul(members / select(counts, counts, 1), episode.features(theta, support.x));

    const Var scale = options_.learns_scale ? exp(episode.parameters().at("scale")) : 1;
    const Var logits = -scale * squared_distances(episode.features(theta, x), prototypes);
    // A class with no support lies this far below the others. −∞ would make the loss of its queries infinite.
    constexpr double margin = 20;
    return select(transpose(counts), logits, min(logits, 1, autodiff::Keep::yes) - margin);
  }

 private:
  ProtonetOptions options_;
};

}  // namespace

AlgorithmPtr make_protonet(const ProtonetOptions& options) { return std::make_shared<Protonet>(options); }

}  // namespace tanml::meta
