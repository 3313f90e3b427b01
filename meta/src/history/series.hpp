// Tasks as the regression on histories sees them.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "data/scaling.hpp"
#include "data/statistics.hpp"

namespace tanml::meta::detail {

/// One task's rows: the known ones in the order in which they became so, and then any others.
struct Series {
  Numbers y{};
  /// 1 is that of the mean training row.
  Numbers weights{};
  /// Each row's standardised inputs, side by side.
  Numbers x{};
  /// In typical gaps between rows. Empty without an order.
  Numbers steps{};
  /// The input that is made from the order column, in the table's units.
  Numbers time{};

  std::size_t size() const { return y.size(); }
  bool ordered() const { return !steps.empty(); }
  std::span<const double> inputs(std::size_t row) const {
    return std::span(x).subspan(row * (x.size() / size()), x.size() / size());
  }
};

/// A series' first rows, and later ones that are to be predicted from them.
struct Cut {
  std::size_t known = 0;
  Rows asked{};
  /// Whether it does without the shared curve past its known rows, as a forecast past training's times must.
  bool blind = false;
};

/// What is read of a table.
struct Frame {
  /// The typical gap between rows, in the order column's units. 0 without an order.
  double step = 0;
  /// A season's length in steps, or 1.
  std::size_t period = 1;
  /// The length of a long task, in steps.
  double span = 0;
  double mean_weight = 1;
  /// Places among the standardised inputs. Those that vary within a task come first.
  std::vector<std::size_t> inputs{};
  std::size_t varying = 0;

  static constexpr std::size_t most_period = 1000;
  /// Of those that vary, and of the others. A cut costs the cube of the first.
  static constexpr std::size_t most_inputs = 48;

  /// The tasks' support rows are in order. Without a `period`, it looks for a season.
  static Frame fit(const TaskData& data, const Scaling& scaling, std::span<const Split> tasks,
                   std::optional<double> period);
};

class SeriesReader {
 public:
  SeriesReader(const Frame& frame, const TaskData& data, const Scaling& scaling);

  /// The support and then the query. It lasts until the next call.
  const Series& operator()(const SplitView& split);

 private:
  const Frame& frame_;
  const TaskData& data_;
  std::vector<Scaling::Reader> inputs_;
  Series series_;
};

}  // namespace tanml::meta::detail
