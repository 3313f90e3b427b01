// The orientation that a camera records, in PNG and JPEG files alike.
#pragma once

#include <string_view>

#include "io/images/image.hpp"

namespace tanml::meta::detail {

/// What starts Exif data in a JPEG file, and in some PNG files.
inline constexpr std::string_view exif_header{"Exif\0\0", 6};

/// The image as its Exif data says that it is to be seen. Data that is empty or damaged leaves it as it is.
Image turned_upright(Image stored, std::string_view exif);

}  // namespace tanml::meta::detail
