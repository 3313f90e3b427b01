// What a task's known rows say of a row that is to be predicted.
#pragma once

#include <memory>

#include "history/view.hpp"

namespace tanml::meta::detail {

/// On a view's scale, the row's target is about anchor + θ · terms, where θ is a function of the descriptor.
struct Example {
  double anchor = 0;
  /// The task's own usual change from row to row, widened for the distance ahead.
  double unit = 1;
  /// Ways in which the target may depart from the anchor, such as the task's trend and its season.
  Numbers terms{};
  Numbers descriptor{};
};

/// Takes one series after another, and each in order of its known rows. It keeps its working memory, since a
/// short series would cost more to allocate for than to describe.
class Describer {
 public:
  Describer(const Frame& frame, const View& view);
  Describer(const Describer&) = delete;
  Describer& operator=(const Describer&) = delete;
  ~Describer();

  /// It must last until the next.
  void start(const Series& series);
  /// As in a Cut. No fewer rows are known than at the series' last cut.
  void cut_at(std::size_t known, bool blind);
  /// It lasts until the next call.
  const Example& example(std::size_t row);

 private:
  class Summary;
  std::unique_ptr<Summary> summary_;
};

}  // namespace tanml::meta::detail
