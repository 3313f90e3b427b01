// The rules that turn a task's support points into its predictor's parameters.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "tanml/autodiff/derivatives.hpp"
#include "tanml/kernels/similarity.hpp"
#include "tanml/meta/predictor.hpp"

namespace tanml::meta {

/// Everything that is learned, by name. The part of a name before its first dot is its group:
/// "theta0.1" is the second layer's starting point, in the group "theta0".
using Parameters = std::map<std::string, Tensor>;

/// The same on a tape.
using ParameterVars = std::map<std::string, Var>;

/// Writes a safetensors file of at most 4,094 tensors, such as a Trainer's parameters or its checkpoint.
/// Whatever goes wrong, `path` has either its old contents or all of the new.
void save_parameters(const std::filesystem::path& path, const Parameters& parameters);
/// Reads such a file, or another program's of float32 and float64 tensors. Throws if one of ours is damaged.
Parameters load_parameters(const std::filesystem::path& path);

/// The kinds of learning rate. Settings has a value for each but the first.
enum class Rate {
  base,  ///< Adam's own, which suits logarithms and logits.
  theta0,
  adaptation,
  kernel,
};

/// What Model::updated does with a parameter.
enum class OnUpdate {
  hold,
  refit,          ///< It is trained further, unless the update can add landmarks or prototypes instead.
  per_landmark,   ///< It has a row for each landmark, and gains rows of zeros.
  per_prototype,  ///< It has columns for each prototype, and gains more.
};

/// A parameter, as the part that owns it declares it. `follow_specs` hands these choices to a Trainer.
struct ParameterSpec {
  Tensor start;
  std::variant<Rate, double> rate = Rate::base;
  /// Whether variational Bayes may shrink it to 0.
  bool shrinks = false;
  OnUpdate on_update = OnUpdate::hold;
};

using ParameterSpecs = std::map<std::string, ParameterSpec>;

/// One task's points on a tape. Some rows are padding.
struct PointVars {
  Var x;        ///< (n, inputs)
  Var y;        ///< (n, outputs)
  Var weights;  ///< (n): each point's share of the task's loss, which is 0 for padding.

  /// (n): 1 for a point and 0 for padding.
  Var mask() const;
};

/// A loss of θ whose function holds no Var, so that a rule of autodiff::custom_vjp may keep it.
struct PureLoss {
  std::function<Var(const Layers& theta, const std::vector<Var>& arguments)> function;
  /// All else that it depends on: the points, and θ0 with its frozen layers.
  std::vector<Var> arguments;
};

/// What an algorithm sees of a task. Its layers are those that are not frozen.
class Episode {
 public:
  virtual ~Episode() = default;

  /// The meta-parameters, shared by all tasks.
  virtual const ParameterVars& parameters() const = 0;
  /// θ0, shared by all tasks.
  virtual const Layers& theta0() const = 0;

  /// L(support, θ)
  virtual Var support_loss(const Layers& theta) const = 0;
  /// ∇L(support, θ), for each task.
  virtual Layers support_gradient(const Layers& theta) const = 0;

  /// What Algorithm::describe gave for this task. Empty during `describe` itself.
  virtual const std::vector<Var>& descriptors() const = 0;
  /// The same for the training tasks: for each of the vectors, a matrix with a row for each of them.
  virtual const std::vector<Var>& references() const = 0;
  /// Whether the task is one of the training tasks.
  virtual bool training() const = 0;
  /// The task's own row of a value that has one for each training task. Throws for any other task.
  virtual Var own_row(const Var& rows) const = 0;
  /// The number of the task's own row of the references. A task of a batch has −1 unless it is a landmark.
  virtual std::optional<Var> place() const = 0;

  // The library's episodes have the rest too. In a class of your own they throw unless they are overridden.

  /// The points to adapt to. With a head, y is what it makes of the targets.
  virtual const PointVars& support() const;
  /// f(x, θ) for any rows of inputs: (n, outputs).
  virtual Var predict(const Layers& theta, const Var& x) const;
  /// The predictor's features of those rows: (n, features). Throws if it has none.
  virtual Var features(const Layers& theta, const Var& x) const;
  virtual bool has_features() const;
  /// `support_loss`, in a form that outlives the episode.
  virtual PureLoss pure_support_loss() const;

  /// An inner loss of your own, and its gradient for each task. The engine's function of this name would
  /// refuse θ0, which all tasks share.
  autodiff::ValueAndGrad value_and_grad(const autodiff::MultiFunction& loss, const Layers& theta) const;
};

/// What a training task is judged on.
struct Query {
  PointVars points;
  /// L(query, θ), through Algorithm::predict and the learner's head.
  std::function<Var(const Layers& theta)> loss;
};

struct Adapted {
  Layers theta;
  /// The task's share of the penalty μΩ. It counts whether the task is fixed or comes in a batch.
  Var penalty = 0;
};

/// What an algorithm may want to know before training.
struct Setup {
  std::vector<Tensor> theta0;  ///< The starting values of the layers that are not frozen.
  std::size_t tasks = 0;       ///< The number of training tasks.
  /// The length of each vector that Algorithm::describe returns.
  std::vector<std::size_t> descriptor_sizes{};
  /// Tells the user of a choice made for them.
  std::function<void(const std::string&)> note = [](const std::string&) {};
};

/// Derive from this to supply an algorithm of your own. Write it for one task.
class Algorithm {
 public:
  virtual ~Algorithm() = default;

  /// The starting values of what it learns beside θ0.
  virtual Parameters initial_parameters(const Setup& /*setup*/, Random& /*random*/) const { return {}; }
  /// The same with how each is learned. Unless it is overridden, all take Rate::adaptation and are refitted.
  virtual ParameterSpecs parameter_specs(const Setup& setup, Random& random) const;

  /// Vectors that stand for a task, which a model keeps for each training task. They may depend on θ0, but
  /// not on the algorithm's own parameters.
  virtual std::vector<Var> describe(const Episode& /*episode*/) const { return {}; }

  virtual Adapted adapt(const Episode& episode) const = 0;

  /// The part of μΩ that belongs to no task.
  virtual Var penalty(const ParameterVars& /*parameters*/) const { return 0; }

  /// The adapted task's outputs at x, (n, outputs). A row's must not depend on the other rows of x.
  virtual Var predict(const Episode& episode, const Layers& theta, const Var& x) const {
    return episode.predict(theta, x);
  }

  /// The outer objective: the one number that training minimises for a task, beside the penalties.
  /// Validation tasks are scored by the query's loss whatever this is.
  virtual Var objective(const Episode& /*episode*/, const Layers& theta, const Query& query) const {
    return query.loss(theta);
  }

  /// How alike it finds the task and some others, which are given as Episode::references gives the training
  /// tasks. For each descriptor there is a vector, with a number for each of them.
  virtual std::vector<Var> similarity(const Episode& /*episode*/, const std::vector<Var>& /*others*/) const {
    return {};
  }
};

using AlgorithmPtr = std::shared_ptr<const Algorithm>;

/// For an algorithm's options: throws unless α is finite and not negative, and there are at most 1,000 steps.
void check_inner_loop(double alpha, std::size_t steps);

struct StepOptions {
  double alpha = 0.01;
  std::size_t steps = 1;
  /// Shortens a task's step to 2L / ‖g‖² where α is longer, so that an unusual task cannot make the steps
  /// explode. The loss L must not be negative.
  bool capped = false;
};

/// θ after some steps θ − αg down a loss. They can be differentiated.
Layers gradient_steps(const Episode& episode, const autodiff::MultiFunction& loss, Layers theta,
                      const StepOptions& options);

struct MamlOptions {
  double alpha = 0.01;
  std::size_t steps = 1;
  /// Leaves the Hessian out of the meta-gradient.
  bool hessian_free = false;
};

/// θ = θ0 − α g
AlgorithmPtr make_maml(const MamlOptions& options = {});

/// θ = θ0 − α ⊙ g. Learns the group "alpha", which starts uniform in [0.001, 0.01].
AlgorithmPtr make_meta_sgd();
/// So many of those steps, which share one α.
AlgorithmPtr make_multi_step_meta_sgd(std::size_t steps);

/// θ is θ0 after some gradient steps, and the meta-gradient is (θ0 − θ) / α. The query's loss trains only
/// frozen layers and a head, with what that reads of θ0. With one step it is no more than a fit to all tasks
/// together.
AlgorithmPtr make_reptile(const StepOptions& options = {.steps = 8});

/// MAML on the layers that follow the predictor's features, or on the last if it has none. The others are
/// meta-learned through its steps.
AlgorithmPtr make_anil(const StepOptions& options = {});

struct ImamlOptions {
  /// The size of the first step. The others find their own.
  double alpha = 0.01;
  /// The meta-gradient is exact only as far as these reach the minimum.
  std::size_t steps = 16;
  double lambda = 2;
  /// Of conjugate gradients, from 1 to 1,000.
  std::size_t cg_steps = 5;
};

/// Implicit MAML: θ minimises L(support, θ) + λ/2 ‖θ − θ0‖² by gradient steps, which are not differentiated.
/// The derivative is that of the minimum, λ(H + λI)⁻¹, by conjugate gradients.
AlgorithmPtr make_imaml(const ImamlOptions& options = {});

struct ProtonetOptions {
  /// Learns a factor on the distances, whose logarithm is the parameter "scale". Without it, that is 1.
  bool learns_scale = true;
};

/// Prototypical networks, for classes: a logit is minus the squared distance from a row's features to the
/// mean of those of the class's support points. A class that has none is never predicted. No output layer is
/// used.
AlgorithmPtr make_protonet(const ProtonetOptions& options = {});

struct GeneralizedMetaSgdOptions {
  /// The weight of ‖W‖².
  double mu = 0.1;
  /// One W for each layer, or one for the whole of θ.
  bool per_layer = true;
  /// W grows with the square of a layer's size. Past this size a layer takes Meta-SGD's diagonal form.
  std::size_t widest_dense_layer = 2048;
};

/// θ = Wᵀ[θ0; g]. Learns the group "W", which starts as Meta-SGD does: [I; −diag α].
AlgorithmPtr make_generalized_meta_sgd(const GeneralizedMetaSgdOptions& options = {});

enum class Regularizer {
  rkhs,  ///< tr(ΨᵀKΨ)
  l1,    ///< Σ|Ψ|
  l2,    ///< ΣΨ²
};

/// Returns a task's descriptors: one vector for each regression, which is one for each layer or a single one.
using Descriptor = std::function<std::vector<Var>(const Episode& episode)>;

struct TanmlOptions {
  kernels::KernelPtr kernel = kernels::cosine_kernel();
  double mu = 0.1;
  Regularizer regularizer = Regularizer::rkhs;
  /// One regression for each layer, or one for the whole of θ.
  bool per_layer = true;
  /// Replaces the descriptor [θ0; g].
  Descriptor descriptor{};
};

/// θ = Σⱼ ψⱼ k(z, zⱼ) over the training tasks. Learns the group "psi", and "kernel" if the kernel has
/// parameters.
AlgorithmPtr make_tanml(TanmlOptions options = {});

struct NormalisedTanmlOptions {
  /// It sees descriptors that are centred, and scaled by a learned multiple of their spread.
  kernels::KernelPtr kernel = kernels::gaussian_kernel(1);
  /// One regression for each layer, or one for the whole of θ.
  bool per_layer = true;
  /// If there are more training tasks, so many of them, evenly spaced, have a ψ.
  std::size_t most_references = 32;
};

/// θ = θ0 + Σⱼ wⱼ ψⱼ, where w is the softmax of k(g, gⱼ) over the training tasks other than the task itself,
/// at a learned sharpness. Learns the groups "psi" and "kernel".
AlgorithmPtr make_normalised_tanml(NormalisedTanmlOptions options = {});

/// Follows an algorithm with one gradient step. Learns the group "step": the logarithm of its size for each
/// layer.
AlgorithmPtr with_final_step(AlgorithmPtr algorithm);

// head.hpp defines these.
class Head;
class Likelihood;
class CovarianceTerm;
using HeadPtr = std::shared_ptr<const Head>;
using LikelihoodPtr = std::shared_ptr<const Likelihood>;
using CovarianceTermPtr = std::shared_ptr<const CovarianceTerm>;

/// The Bayesian head corrects the adapted predictor by what is left of the support's errors, and says how
/// sure it is. docs/recipe.md describes it. It learns the groups "head", "prototypes", "effects" and
/// "relevance".
struct BayesianHead {
  /// Whether the targets are one-hot rows and the predictions logits. Numbers should be standardised.
  bool classes = false;
  /// The kinds of task that it tells apart, by how well each fits the support points. At most 256.
  std::size_t prototypes = 8;
  /// Whether a Gaussian process carries the support's residuals over to the query.
  bool process = true;
  /// Whether numbers go through a learned map that removes skew and shortens long tails.
  bool warp = true;
  /// The input along which a task drifts. Without one, it may drift along any.
  std::optional<std::size_t> time_input{};
  /// In place of the one that `classes` and `warp` choose.
  LikelihoodPtr likelihood{};
  /// These join the Gaussian process's own terms. Without `process` they are its only ones.
  std::vector<CovarianceTermPtr> terms{};
};

/// For classes: ridge regression from the predictor's features, scaled to length 1, to the support's labels.
/// It takes the place of the output layer, and learns the group "head": the ridge and the logits' scale.
struct RidgeHead {};

/// Of a longer support, a learner with a head sees only the last so many rows.
inline constexpr std::size_t most_head_rows = 512;

enum class Reduction { mean, sum };

/// All that defines a meta-learning problem, data apart.
struct Learner {
  PredictorPtr predictor;
  AlgorithmPtr algorithm;
  Loss loss = squared_error;
  /// How the losses of a task's points combine.
  Reduction reduction = Reduction::mean;
  /// With a head, the loss above serves only to adapt: the query's loss is its negative log-likelihood.
  std::variant<std::monostate, BayesianHead, RidgeHead, HeadPtr> head{};
};

}  // namespace tanml::meta
