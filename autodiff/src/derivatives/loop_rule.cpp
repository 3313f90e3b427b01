// The derivative of a loop is a loop that takes the same steps in the other order. Each step gets its carries
// back from the first loop's rows, computes the body again from the very same nodes, and pulls back through
// it. It carries the adjoints of the carries, and running sums of those of the captures.
#include <algorithm>
#include <utility>

#include "derivatives/backward.hpp"
#include "tape/loops.hpp"

namespace tanml::autodiff::detail {
namespace {

class LoopRule {
 public:
  LoopRule(const Var& node, const std::map<std::size_t, Adjoint>& results,
           const std::vector<bool>& active_inputs)
      : node_(node), loop_(loop_of(node_of(node))), results_(results), active_inputs_(active_inputs) {
    const std::vector<bool> active = find_active_in_loop(node, active_inputs);
    for (std::size_t input = 0; input < active_inputs.size(); ++input) {
      if (input != loop_.steps_input() && active[Access::id(inside(input))])
        leaves_.emplace(input, inside(input));
    }
    for (const auto& [index, adjoint] : results) add_seed(index, adjoint.guarded);
  }

  std::multimap<std::size_t, Adjoint> record() {
    while (!pull_back_step()) {
    }
    replay_forward_loop();
    for (const auto& [index, seed] : seeds_) {
      if (index >= loop_.carries) parts_.inputs.push_back({seed.adjoint.value, results_.at(index).value});
    }
    for (const auto& [input, leaf] : leaves_) {
      if (input < loop_.carries) {
        carry_adjoint(input, leaf);
      } else if (input < loop_.steps_input()) {
        output_adjoint(input, leaf);
      } else {
        sum_adjoint(input, leaf);
      }
    }
    const RecordedLoop reverse(parts_);
    std::multimap<std::size_t, Adjoint> terms;
    for (const auto& [input, term] : terms_) {
      // A while loop that takes no step is a branch not taken, for what only its body reads.
      const bool skippable = input >= loop_.first_capture() && !known_number(parts_.steps);
      if (active_inputs_[input])
        terms.emplace(
            input, Adjoint{term(reverse), skippable || adjoints_.at(input).guarded() || is_guarded(input)});
    }
    return terms;
  }

 private:
  Var var(NodeId id) const { return Access::var(Access::graph(node_), id); }
  Var variable_like(const Var& x) const { return loop_variable(node_.tape(), x.shape(), x.tasks()); }

  /// What the body sees of an input.
  Var inside(std::size_t input) const {
    return input < loop_.variables.size() ? var(loop_.variables[input]) : input_of(node_, input);
  }

  std::vector<Var> leaves() const {
    std::vector<Var> values;
    for (const auto& [input, leaf] : leaves_) values.push_back(leaf);
    return values;
  }

  void add_seed(std::size_t index, bool guarded) {
    const Var value = var(loop_.results[index]);
    seeds_[index] = {.value = value, .adjoint = {variable_like(value), guarded}};
  }

  bool is_guarded(std::size_t input) const {
    return input < loop_.carries && seeds_.contains(input) && seeds_.at(input).adjoint.guarded;
  }

  /// Pulls back through one step. False if that gave a carry an adjoint, or a guard, that it was not seeded
  /// with.
  bool pull_back_step() {
    std::vector<Seed> seeds;
    for (const auto& [index, seed] : seeds_) seeds.push_back(seed);
    std::vector<Accumulator> pulled = backward(seeds, leaves());
    bool settled = true;
    auto accumulator = pulled.begin();
    for (const auto& [input, leaf] : leaves_) {
      const Accumulator& own = adjoints_[input] = std::move(*accumulator++);
      if (input >= loop_.carries || own.empty()) continue;
      if (seeds_.contains(input) && (is_guarded(input) || !own.guarded())) continue;
      add_seed(input, own.guarded());
      settled = false;
    }
    return settled;
  }

  void replay_forward_loop() {
    // A loop that stopped early has counted its steps.
    const Var steps =
        loop_.proceed ? stop_gradient(loop_result(node_, 0)) : input_of(node_, loop_.steps_input());
    parts_ = {.position = inside(0),
              .rows = loop_.rows,
              .steps = steps,
              .backwards = !loop_.backwards,
              .quiet = true};
    for (std::size_t input = 1; input < loop_.variables.size(); ++input) {
      parts_.inputs.push_back({inside(input), input < loop_.carries
                                                  ? loop_result(node_, loop_.carries + input)
                                                  : input_of(node_, input)});
    }
  }

  void add_carry(std::size_t input, LoopParts::Carry carry) {
    terms_.emplace(input,
                   [index = parts_.carries.size()](const RecordedLoop& loop) { return loop.carry(index); });
    parts_.carries.push_back(std::move(carry));
  }

  void carry_adjoint(std::size_t input, const Var& leaf) {
    if (!seeds_.contains(input)) return;
    const auto last = results_.find(input);
    const auto earlier = adjoints_.at(input).finish(leaf);
    add_carry(input, {.variable = seeds_.at(input).adjoint.value,
                      .start = last == results_.end() ? filled(leaf, 0) : last->second.value,
                      .next = earlier ? earlier->value : filled(leaf, 0)});
  }

  void output_adjoint(std::size_t input, const Var& leaf) {
    const auto row = adjoints_.at(input).finish(leaf);
    if (!row) return;
    terms_.emplace(input,
                   [index = parts_.outputs.size()](const RecordedLoop& loop) { return loop.output(index); });
    parts_.outputs.push_back(row->value);
  }

  void sum_adjoint(std::size_t input, const Var& capture) {
    if (known_number(parts_.steps)) scatter_once(input, capture);
    const auto term = adjoints_.at(input).finish(capture);
    if (!term) return;
    const Var total = variable_like(capture);
    add_carry(input, {.variable = total, .start = filled(capture, 0), .next = total + term->value});
  }

  /// Where a step gathers a few rows of a capture, adding to its whole adjoint would cost far more than the
  /// step.
  void scatter_once(std::size_t input, const Var& capture) {
    Accumulator& accumulator = adjoints_.at(input);
    for (const auto& [values, positions] : accumulator.take_rows()) {
      if (4 * values.size() > capture.size()) {
        accumulator.add_rows({.value = values}, positions);
        continue;
      }
      terms_.emplace(
          input, [index = parts_.outputs.size(), shape = capture.shape()](const RecordedLoop& loop) {
            const Var all = flatten(loop.output(index + 1));
            return scatter(reshape(loop.output(index), prefixed({all.size()}, shape, 1)), all, shape[0]);
          });
      parts_.outputs.insert(parts_.outputs.end(), {values, positions});
    }
  }

  Var node_;
  const Loop& loop_;
  const std::map<std::size_t, Adjoint>& results_;
  std::vector<bool> active_inputs_;
  std::map<std::size_t, Var> leaves_;            // The body's active values, by the loop's input.
  std::map<std::size_t, Seed> seeds_;            // By the loop's result. Their adjoints are new variables.
  std::map<std::size_t, Accumulator> adjoints_;  // Of the leaves, in one step.
  LoopParts parts_;
  /// How the reverse loop's results make each input's adjoint.
  std::multimap<std::size_t, std::function<Var(const RecordedLoop&)>> terms_;
};

}  // namespace

std::multimap<std::size_t, Adjoint> pull_back_loop(const Var& loop,
                                                   const std::map<std::size_t, Adjoint>& results,
                                                   const std::vector<bool>& active_inputs) {
  return LoopRule(loop, results, active_inputs).record();
}

}  // namespace tanml::autodiff::detail
