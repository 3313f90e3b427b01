// How scan, while_loop and their derivatives record a Loop.
#pragma once

#include <optional>
#include <vector>

#include "tape/graph.hpp"

namespace tanml::autodiff::detail {

/// A node for a loop to fill anew at each step.
Var loop_variable(const Tape& tape, Shape shape, TaskAxis tasks);

struct LoopParts {
  struct Carry {
    Var variable;
    Var start;
    Var next{};
  };
  struct Input {
    Var variable;
    Var rows;
  };

  Var position;  ///< The variable that has the number of the row.
  std::size_t rows = 0;
  Var steps;  ///< A shared number up to `rows`. The steps are those of the first so many rows.
  bool backwards = false;
  std::vector<Carry> carries{};
  std::vector<Input> inputs{};
  std::vector<Var> outputs{};
  std::optional<std::size_t> proceed{};  ///< As in Loop, but an index into `carries`.
  bool quiet = false;
};

/// The loop's results are recorded as they are asked for.
class RecordedLoop {
 public:
  explicit RecordedLoop(const LoopParts& parts);

  /// They count as in LoopParts.
  Var carry(std::size_t index) const;
  Var output(std::size_t index) const;

 private:
  Var node_;
};

/// Counts as Loop::results does.
Var loop_result(const Var& loop, std::size_t index);

}  // namespace tanml::autodiff::detail
