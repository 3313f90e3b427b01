// The table's rows for the algorithms whose pages use the public headers alone.
#include "learner/algorithms/table.hpp"

namespace tanml::meta::detail {
namespace {

void add_inner_loop(const ByRecipe& rate, const ByRecipe& steps, Settings& settings) {
  settings.inner_rate = rate.of(settings);
  settings.inner_steps = static_cast<std::size_t>(steps.of(settings));
}

Constants inner_loop_constants(const Settings& settings) {
  return copy_settings(settings, {"inner-rate", "inner-steps", "proximal", "cg-steps"});
}

/// A table's rows and inputs are anyone's guess, so no fixed step is safe.
StepOptions capped_steps(const Constants& constants) {
  return {.alpha = constant<double>(constants, "inner-rate"),
          .steps = constant<std::size_t>(constants, "inner-steps"),
          .capped = true};
}

}  // namespace

extern const AlgorithmRow reptile_row{
    .add_defaults =
        [](const Settings& /*chosen*/, Settings& settings) {
          add_inner_loop({.standard = 0.01, .paper = 0.03, .images = 0.3},
                         {.standard = 4, .paper = 8, .images = 3}, settings);
        },
    .constants = inner_loop_constants,
    .make = [](const Constants& constants) { return make_reptile(capped_steps(constants)); }};

extern const AlgorithmRow anil_row{
    .add_defaults =
        [](const Settings& chosen, Settings& settings) {
          if (settings.ways && chosen.ridge == true)
            throw Error("anil adapts only the output layer, which the ridge head replaces");
          add_inner_loop({.standard = 0.01, .paper = 0.03, .images = 0.3},
                         {.standard = 2, .paper = 4, .images = 1}, settings);
          if (settings.recipe == Recipe::paper) settings.learning_rate = 1e-3;
        },
    .constants = inner_loop_constants,
    .make = [](const Constants& constants) { return make_anil(capped_steps(constants)); }};

extern const AlgorithmRow imaml_row{
    .add_defaults =
        [](const Settings& /*chosen*/, Settings& settings) {
          add_inner_loop({.standard = 0.01, .paper = 0.03, .images = 0.3},
                         {.standard = 8, .paper = 16, .images = 8}, settings);
          settings.proximal = ByRecipe{.standard = 20, .paper = 2, .images = 1}.of(settings);
          settings.cg_steps = 3;
          if (settings.recipe != Recipe::paper) return;
          // Where the steps fall short of the minimum, its gradient is off and a long run can drift.
          settings.learning_rate = 1e-3;
          settings.validation = 0.1;
        },
    .constants = inner_loop_constants,
    .make =
        [](const Constants& constants) {
          return make_imaml({.alpha = constant<double>(constants, "inner-rate"),
                             .steps = constant<std::size_t>(constants, "inner-steps"),
                             .lambda = constant<double>(constants, "proximal"),
                             .cg_steps = constant<std::size_t>(constants, "cg-steps")});
        }};

extern const AlgorithmRow protonet_row{
    .add_defaults =
        [](const Settings& chosen, Settings& settings) {
          if (chosen.frozen && chosen.frozen != settings.frozen)
            throw Error("frozen does not apply to protonet, which adapts no layer");
          if (settings.recipe == Recipe::standard) settings.adaptation_rate = 0.02;
        },
    .constants =
        [](const Settings& settings) {
          return Constants{{"learns-scale", to_text(settings.recipe == Recipe::standard)}};
        },
    .make =
        [](const Constants& constants) { return make_protonet({constant<bool>(constants, "learns-scale")}); },
    .replaces_output_layer = true};

}  // namespace tanml::meta::detail
