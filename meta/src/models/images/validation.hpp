// The classes that a model of images does not learn from, so that it can be calibrated on them.
#pragma once

#include "models/images/image_model_data.hpp"

namespace tanml::meta::detail {

/// Takes them out of `classes`, by the seed. If it can spare too few, it takes none and says so.
std::vector<ImageClass> take_validation_classes(std::vector<ImageClass>& classes, const Settings& settings,
                                                const NoteCallback& note);

/// On episodes of several sizes, since a model is used with other ways and shots than it was trained with.
Temperature calibrate_on(const std::vector<ImageClass>& classes, const ImageModelData& model,
                         const RunOptions& run);

}  // namespace tanml::meta::detail
