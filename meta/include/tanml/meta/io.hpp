// Handling text and files as the library does.
#pragma once

#include <charconv>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tanml/autodiff/tensor.hpp"

namespace tanml::meta {

/// The finite decimal number that is the whole of `text`, if it is one and a T can hold it.
template <class T>
std::optional<T> parse_decimal(std::string_view text) {
  T number{};
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || stop != text.data() + text.size() || !std::isfinite(number))
    return std::nullopt;
  return number;
}

/// Whether it is well formed.
bool is_utf8(std::string_view text);
/// A form to compare by, in which Western, Greek and Cyrillic capitals are lowered and accents are composed.
std::string caseless(std::string_view text);
/// The parts between commas, without the blanks around them.
std::vector<std::string> split_at_commas(std::string_view text);
/// For a message: in double quotes, on one line, and cut short if it is long.
std::string in_quotes(std::string_view text);
/// For example "1 task" or "2 tasks".
std::string counted(std::size_t count, std::string_view noun);

/// Text as one field: quoted if need be, and behind an apostrophe if a spreadsheet would run it as a formula.
std::string csv_field(std::string_view text);

/// Whatever goes wrong, and even if the machine stops, `path` has either its old contents or all of the new.
void replace_file(const std::filesystem::path& path, std::string_view contents);

/// A source that passes one of these is an error.
struct ArchiveLimits {
  /// Folders and links count too.
  std::size_t entries = 100'000;
  std::size_t file_bytes = std::size_t{16} << 20;
  std::size_t total_bytes = std::size_t{1} << 30;
};

/// Both get a file's path within the source.
struct FileVisitor {
  /// `start` is the file's first few bytes. The rest of an unwanted file is not read, and may be of any size.
  std::function<bool(const std::filesystem::path& name, std::string_view start)> wants;
  std::function<void(const std::filesystem::path& name, std::string_view contents)> visit;
};

/// Visits the plain files of a tar or zip archive, or of the folder that it was unpacked to, in no particular
/// order. Nothing is written to disk. It follows a folder's links, but not an archive's. Returns the names of
/// the files and links that it passed over.
std::vector<std::string> for_each_file(const std::filesystem::path& source, const FileVisitor& visitor,
                                       const ArchiveLimits& limits = {});

/// 16 hexadecimal digits that depend on the tensors' values, and are the same in every release.
std::string checksum_of_values(std::span<const autodiff::Tensor> tensors);

}  // namespace tanml::meta
