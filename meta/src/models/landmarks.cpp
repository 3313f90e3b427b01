#include "models/landmarks.hpp"

#include <algorithm>
#include <limits>

#include "data/steps.hpp"
#include "learner/episodes/parameters.hpp"
#include "learner/parts.hpp"

namespace tanml::meta::detail {
namespace {

using Blocks = std::vector<Tensor>;

Tensor copy_of_row(const Tensor& rows, std::size_t row) {
  const std::size_t size = rows.shape().at(1);
  const std::span<const double> values = rows.values<double>().subspan(row * size, size);
  return {{size}, std::vector(values.begin(), values.end())};
}

double squared_gap(const Blocks& a, const Blocks& b) {
  double total = 0;
  for (std::size_t block = 0; block < a.size(); ++block)
    total += squared_distance(a[block].values<double>(), b[block].values<double>());
  return total;
}

/// Each candidate's squared distance to the nearest landmark so far.
class Cover {
 public:
  explicit Cover(const Descriptors& candidates)
      : candidates_(candidates), gaps_(candidates.size(), std::numeric_limits<double>::infinity()) {}

  void add(const Blocks& landmark) {
    for (std::size_t i = 0; i < gaps_.size(); ++i)
      gaps_[i] = std::min(gaps_[i], squared_gap(candidates_[i], landmark));
  }

  void take(std::size_t candidate) {
    add(candidates_[candidate]);
    gaps_[candidate] = -1;
  }

  std::size_t farthest() const {
    return static_cast<std::size_t>(std::max_element(gaps_.begin(), gaps_.end()) - gaps_.begin());
  }
  double widest_gap() const { return gaps_[farthest()]; }

 private:
  const Descriptors& candidates_;
  std::vector<double> gaps_;
};

}  // namespace

Descriptors describe_tasks(Adapter& adapter, std::span<const Task> tasks, const PhaseCallback& phase) {
  Descriptors descriptors(tasks.size());
  const auto describe = [&](std::span<const Task> some, const PhaseCallback& /*step*/) {
    const auto first = static_cast<std::size_t>(some.data() - tasks.data());
    for (const Tensor& block : adapter.describe_all(some)) {
      const Tensor rows = block.to(autodiff::Precision::float64);
      for (std::size_t task = 0; task < some.size(); ++task)
        descriptors[first + task].push_back(copy_of_row(rows, task));
    }
  };
  for_each_step(tasks, {}, adapter.device(), "choosing landmarks", phase, describe);
  return descriptors;
}

Descriptors landmarks_of(const Parameters& parameters, const ParameterSpecs& specs) {
  const auto psi = std::ranges::find(specs, OnUpdate::per_landmark,
                                     [](const auto& entry) { return entry.second.on_update; });
  Descriptors landmarks;
  for (std::size_t block = 0; parameters.contains(numbered(reference_group, block)); ++block) {
    const Tensor rows = parameters.at(numbered(reference_group, block)).to(autodiff::Precision::float64);
    landmarks.resize((psi == specs.end() ? rows : parameters.at(psi->first)).shape().at(0));
    const std::vector<std::size_t> tasks = evenly_spaced(landmarks.size(), rows.shape()[0]);
    for (std::size_t i = 0; i < tasks.size(); ++i) landmarks[i].push_back(copy_of_row(rows, tasks[i]));
  }
  return landmarks;
}

Parameters as_references(const Descriptors& descriptors) {
  Parameters references;
  for (std::size_t block = 0; !descriptors.empty() && block < descriptors.front().size(); ++block) {
    std::vector<double> rows;
    for (const Blocks& task : descriptors)
      rows.insert(rows.end(), task[block].values<double>().begin(), task[block].values<double>().end());
    references[numbered(reference_group, block)] =
        Tensor({descriptors.size(), descriptors.front()[block].size()}, std::move(rows));
  }
  return references;
}

std::vector<std::size_t> choose_landmarks(const Learner& learner, std::span<const Task> candidates,
                                          std::size_t count, std::uint64_t seed,
                                          const autodiff::Device& device, const PhaseCallback& phase) {
  if (count >= candidates.size()) return evenly_spaced(candidates.size(), candidates.size());
  // θ0 is drawn first, so it is where training will start whatever the number of landmarks.
  Start start = start_learner(learner, 1, seed);
  std::size_t numbers = 0;
  for (const auto& [name, shape] : start.references)
    numbers += start.learned.emplace(name, Tensor::full(shape, 0)).first->second.size();
  constexpr std::size_t most_numbers = 20'000'000;
  candidates = candidates.first(std::clamp(most_numbers / numbers, count, candidates.size()));
  Adapter adapter(learner, start.learned, device, autodiff::Precision::float64);
  const Descriptors descriptors = describe_tasks(adapter, candidates, phase);

  Cover cover(descriptors);
  std::vector<std::size_t> landmarks;
  while (landmarks.size() < count) {
    report_phase(phase, {"choosing landmarks", landmarks.size(), count});
    const std::size_t next = landmarks.size() < count - count / 4 ? landmarks.size() : cover.farthest();
    cover.take(next);
    landmarks.push_back(next);
  }
  return landmarks;
}

std::vector<std::size_t> choose_unlike(const Descriptors& landmarks, const Descriptors& candidates,
                                       std::size_t most) {
  Cover cover(candidates);
  std::vector<double> spacings;
  for (const Blocks& landmark : landmarks) {
    cover.add(landmark);
    double& nearest =
        spacings.emplace_back(landmarks.size() > 1 ? std::numeric_limits<double>::infinity() : 0);
    for (const Blocks& other : landmarks) {
      if (&other != &landmark) nearest = std::min(nearest, squared_gap(landmark, other));
    }
  }
  std::sort(spacings.begin(), spacings.end());
  std::vector<std::size_t> chosen;
  while (chosen.size() < most && cover.widest_gap() > spacings.at(spacings.size() * 9 / 10))
    cover.take(chosen.emplace_back(cover.farthest()));
  return chosen;
}

}  // namespace tanml::meta::detail
