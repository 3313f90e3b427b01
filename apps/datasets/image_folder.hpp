#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "tanml/meta/images.hpp"

namespace tanml::apps {

struct ImageFormat {
  std::size_t side = 0;
  /// 1 for grey, 3 for colour, or 0 for colour if any image has it.
  std::size_t channels = 0;
};

/// The images of a folder or an archive. Each folder that holds any is a class, named by its path below what
/// all have in common. Classes and images come in order of name. It notes the other files that it passes
/// over and the images that are blank, and throws, naming the file, for an image that is damaged.
std::vector<meta::ImageClass> read_image_classes(const std::filesystem::path& source, ImageFormat format,
                                                 const meta::NoteCallback& note);

/// (files, side, side, channels), where the format has a number of channels.
meta::Tensor read_images(std::span<const std::string> files, ImageFormat format,
                         const meta::NoteCallback& note);

}  // namespace tanml::apps
