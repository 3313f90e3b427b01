#include "datasets/image_folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "datasets/archive.hpp"
#include "datasets/image.hpp"
#include "io/file.hpp"
#include "io/memory.hpp"
#include "io/text.hpp"

namespace tanml::apps {
namespace {

namespace fs = std::filesystem;
using namespace meta::detail;

/// The bytes of each image, by folder and name.
using Folders = std::map<fs::path, std::map<fs::path, std::string>>;

/// Such as the "._" twins that macOS adds to an archive.
bool is_hidden(const fs::path& name) {
  return std::any_of(name.begin(), name.end(), [](const fs::path& part) {
    return part == "__MACOSX" || (part.string().starts_with('.') && part != "." && part != "..");
  });
}

bool is_named_as_image(const fs::path& name) {
  const std::string extension = lower_case(name.extension().string());
  return extension == ".png" || extension == ".jpg" || extension == ".jpeg";
}

fs::path common_folder(const Folders& folders) {
  // They are sorted, so the first and the last have the least in common.
  const fs::path& first = folders.begin()->first;
  const fs::path& last = folders.rbegin()->first;
  fs::path common;
  for (auto a = first.begin(), b = last.begin(); a != first.end() && b != last.end() && *a == *b; ++a, ++b)
    common /= *a;
  return common;
}

Image decode_named(std::string_view bytes, const fs::path& path) {
  try {
    return decode_image(bytes);
  } catch (const Error& error) {
    throw Error(fmt::format("{:?}: {}", path.string(), error.what()));
  }
}

std::size_t count_channels(const Folders& folders, const fs::path& source) {
  for (const auto& [folder, files] : folders) {
    for (const auto& [name, bytes] : files) {
      if (!decode_named(bytes, source / name).is_grey()) return 3;
    }
  }
  return 1;
}

void check_room(std::size_t images, ImageFormat format) {
  check_memory(static_cast<double>(images * format.side * format.side * format.channels * sizeof(float)),
               fmt::format("holding {}", counted(images, "image")), "use fewer, or a smaller --image-size");
}

/// Decodes images to one format, and keeps the names of those that come out blank.
class Decoder {
 public:
  explicit Decoder(ImageFormat format) : format_(format) {}

  void append(std::string_view bytes, const fs::path& path, std::vector<float>& values) {
    const std::size_t start = values.size();
    decode_named(bytes, path).append_resized(format_.side, format_.channels, values);
    const auto [least, most] = std::ranges::minmax(std::span(values).subspan(start));
    if (most - least < 1e-5) blank_.push_back(path.string());
  }

  void warn_of_blanks(const meta::NoteCallback& note) const {
    if (blank_.empty()) return;
    note(fmt::format("Warning: nothing shows in {}, with transparency laid on white: {}.",
                     counted(blank_.size(), "image"), listed(blank_)));
  }

 private:
  ImageFormat format_;
  std::vector<std::string> blank_;
};

}  // namespace

std::vector<meta::ImageClass> read_image_classes(const fs::path& source, ImageFormat format,
                                                 const meta::NoteCallback& note) {
  Folders folders;
  std::size_t images = 0;
  const auto is_image = [](const fs::path& name, std::string_view start) {
    return !is_hidden(name) && (looks_like_image(start) || is_named_as_image(name));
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
  std::sort(strays.begin(), strays.end());
  if (!strays.empty())
    note(fmt::format("Passed over {} beside the classes' images: {}.", counted(strays.size(), "file"),
                     listed(strays)));

  if (format.channels == 0) format.channels = count_channels(folders, source);
  check_room(images, format);
  Decoder decoder(format);
  std::vector<meta::ImageClass> classes;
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

meta::Tensor read_images(std::span<const std::string> files, ImageFormat format,
                         const meta::NoteCallback& note) {
  check_room(files.size(), format);
  Decoder decoder(format);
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

}  // namespace tanml::apps
