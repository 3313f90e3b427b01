// From image files to tensors.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "io/file.hpp"
#include "io/images/image.hpp"
#include "io/memory.hpp"
#include "io/text.hpp"
#include "tanml/meta/images.hpp"

namespace tanml::meta {
namespace {

namespace fs = std::filesystem;
using namespace detail;

/// The bytes of each image, by folder and name.
using ImageFolders = std::map<fs::path, std::map<fs::path, std::string>>;

/// Such as the "._" twins that macOS adds to an archive.
bool is_hidden_file(const fs::path& name) {
  return std::ranges::any_of(name, [](const fs::path& part) {
    return part == "__MACOSX" || (part.string().starts_with('.') && part != "." && part != "..");
  });
}

bool is_named_as_image(const fs::path& name) {
  const std::string extension = lower_case(name.extension().string());
  return extension == ".png" || extension == ".jpg" || extension == ".jpeg";
}

fs::path common_folder(const ImageFolders& folders) {
  // They are sorted, so the first and the last have the least in common.
  const fs::path& first = folders.begin()->first;
  const fs::path& last = folders.rbegin()->first;
  const auto end = std::mismatch(first.begin(), first.end(), last.begin(), last.end()).first;
  return std::accumulate(first.begin(), end, fs::path(), std::divides());
}

Image decode_image_file(std::string_view bytes, const fs::path& path) {
  return naming_place(fmt::format("{:?}", path.string()), [&] { return decode_image(bytes); });
}

std::size_t count_channels(const ImageFolders& folders, const fs::path& source) {
  for (const auto& [folder, files] : folders) {
    for (const auto& [name, bytes] : files) {
      if (!decode_image_file(bytes, source / name).is_grey()) return 3;
    }
  }
  return 1;
}

/// Decodes images to one format, and keeps the names of those that come out blank.
class ImageDecoder {
 public:
  ImageDecoder(ImageFormat format, std::size_t images) : format_(format) {
    if (format.side == 0 || (format.channels != 1 && format.channels != 3))
      throw Error(fmt::format("images cannot have side {} and {} channels", format.side, format.channels));
    const auto side = static_cast<double>(format.side);
    check_memory(side * side * static_cast<double>(images * format.channels * sizeof(float)),
                 fmt::format("holding {}", counted(images, "image")), "use fewer, or a smaller --image-size");
  }

  void append(std::string_view bytes, const fs::path& path, std::vector<float>& values) {
    const std::size_t start = values.size();
    decode_image_file(bytes, path).append_resized(format_.side, format_.channels, values);
    const auto [least, most] = std::ranges::minmax(std::span(values).subspan(start));
    if (most - least < 1e-5) blank_.push_back(path.string());
  }

  void warn_of_blanks(const NoteCallback& note) const {
    if (blank_.empty()) return;
    note(fmt::format("Warning: nothing shows in {}, with transparency laid on white: {}.",
                     counted(blank_.size(), "image"), listed(blank_)));
  }

 private:
  ImageFormat format_;
  std::vector<std::string> blank_;
};

}  // namespace

std::vector<ImageClass> read_image_classes(const fs::path& source, ImageFormat format,
                                           const NoteCallback& note) {
  ImageFolders folders;
  std::size_t images = 0;
  const auto is_image = [](const fs::path& name, std::string_view start) {
    return !is_hidden_file(name) && (looks_like_image(start) || is_named_as_image(name));
  };
  const auto keep = [&](const fs::path& full_name, std::string_view bytes) {
    const fs::path name = full_name.relative_path().lexically_normal();
    folders[name.parent_path()][name] = bytes;
    ++images;
  };
  std::vector<std::string> strays = for_each_file(source, {is_image, keep});
  const fs::path common = folders.empty() ? fs::path() : common_folder(folders);
  if (const auto loose = folders.extract(common)) {
    for (const auto& [name, bytes] : loose.mapped()) strays.push_back(name.string());
  }
  if (folders.size() < 2)
    throw Error(fmt::format("{}: needs a folder of PNG or JPEG images for each of two classes or more",
                            source.string()));
  std::ranges::sort(strays);
  if (!strays.empty())
    note(fmt::format("Passed over {} beside the classes' images: {}.", counted(strays.size(), "file"),
                     listed(strays)));

  if (format.channels == 0) format.channels = count_channels(folders, source);
  ImageDecoder decoder(format, images);
  std::vector<ImageClass> classes;
  for (const auto& [folder, files] : folders) {
    std::vector<float> values;
    values.reserve(files.size() * format.side * format.side * format.channels);
    for (const auto& [name, bytes] : files) decoder.append(bytes, source / name, values);
    const std::string name = (common.empty() ? folder : folder.lexically_relative(common)).generic_string();
    if (!is_utf8(name))
      throw Error(fmt::format("{}: the name of the folder {:?} is not UTF-8", source.string(), name));
    classes.push_back({name, {{files.size(), format.side, format.side, format.channels}, std::move(values)}});
  }
  decoder.warn_of_blanks(note);
  return classes;
}

Tensor read_images(std::span<const std::string> files, ImageFormat format, const NoteCallback& note) {
  ImageDecoder decoder(format, files.size());
  std::vector<float> values;
  for (const std::string& path : files) {
    std::ifstream file = open_file(path);
    std::string bytes;
    for (std::istreambuf_iterator<char> next(file), end; next != end; ++next) {
      if (bytes.size() == ArchiveLimits().file_bytes)
        throw Error(fmt::format("{:?} has more than {} bytes", path, bytes.size()));
      bytes += *next;
    }
    decoder.append(bytes, path, values);
  }
  decoder.warn_of_blanks(note);
  return {{files.size(), format.side, format.side, format.channels}, std::move(values)};
}

}  // namespace tanml::meta
