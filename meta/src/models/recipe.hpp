// What each recipe chooses. Beside the algorithms' own defaults, nothing else asks which recipe a model has.
#pragma once

#include "data/task_data.hpp"
#include "models/spec.hpp"

namespace tanml::meta::detail {

/// The recipe's own value for each setting that applies, given the user's choice of recipe, algorithm,
/// kernel, hidden layers and parts. The settings that do not apply are unset.
Settings recipe_settings(const Settings& chosen);

/// Whether the part is there to be left out, for a table or for images.
bool recipe_has(const Settings& settings, Part part);

/// Whether the predictor ends with a linear layer from its inputs to its outputs.
bool has_shortcut(const Settings& settings);

/// Throws for a setting whose value is beyond its limits.
void check_limits(const Settings& settings);

// The rest take completed settings.

ModelSpec resolve_for_images(const Settings& settings);
ModelSpec resolve_for_table(const Settings& settings, const TaskData& data);

/// Whether inputs are repaired, and predictions stop at 0 if no training target was below it.
bool guards_values(const Settings& settings);

/// How many of so many training tasks an iteration takes. Nothing if they all stay on the device and are
/// each other's references, as the exact method has it.
std::optional<std::size_t> batch_size(const Settings& settings, std::size_t tasks);
/// Whether a batch of all the tasks has the same objective as no batches, so that ranks can share it.
bool full_batch_is_exact(const Settings& settings);

}  // namespace tanml::meta::detail
