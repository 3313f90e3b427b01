#pragma once

#include <functional>
#include <vector>

#include "learner/points.hpp"

namespace tanml::meta::detail {

/// How some tasks stand to the references: Episode::own_row, which only training tasks have, and
/// Episode::place.
struct Placement {
  std::function<Var(const Var& rows)> own_row{};
  std::optional<Var> place{};
};

/// Records a learner at work on the tasks of one task axis: it describes them when it is made, and adapts to
/// them once the references are known.
class RecordedEpisode final : public Episode {
 public:
  /// The learner and the parameters must outlive the episode.
  RecordedEpisode(const Learner& learner, const ParameterVars& parameters, PointVars support,
                  Placement placement = {});

  Adapted adapt(std::vector<Var> references);
  /// Algorithm::similarity.
  std::vector<Var> similarity(std::vector<Var> references, const std::vector<Var>& others);

  /// What the learner, with its head if it has one, makes of x.
  Forecast forecast(const Layers& theta, const Var& x) const;
  Layers with_frozen_layers(const Layers& theta) const;

  const ParameterVars& parameters() const override { return *parameters_; }
  const Layers& theta0() const override { return theta0_; }
  Var support_loss(const Layers& theta) const override;
  Layers support_gradient(const Layers& theta) const override;
  const std::vector<Var>& descriptors() const override { return descriptors_; }
  const std::vector<Var>& references() const override { return references_; }
  bool training() const override { return static_cast<bool>(placement_.own_row); }
  Var own_row(const Var& rows) const override;
  std::optional<Var> place() const override { return placement_.place; }
  const PointVars& support() const override { return adaptation_points_; }
  Var predict(const Layers& theta, const Var& x) const override;
  Var features(const Layers& theta, const Var& x) const override;
  bool has_features() const override;
  PureLoss pure_support_loss() const override;

 private:
  Var adapted_outputs(const Layers& theta, const Var& x) const;
  Var for_each_task(const Var& x) const;

  const Learner* learner_;
  const ParameterVars* parameters_;
  HeadPtr head_;
  PointVars support_;
  PointVars adaptation_points_;  // The support, with the head's adaptation targets.
  Placement placement_;
  Layers all_layers_;
  Layers theta0_;
  std::vector<Var> descriptors_;
  std::vector<Var> references_;
};

}  // namespace tanml::meta::detail
