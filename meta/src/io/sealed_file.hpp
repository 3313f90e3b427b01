// Safetensors files that say what they are and carry a checksum: models and checkpoints.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>

#include "io/safetensors.hpp"

namespace tanml::meta::detail {

/// 64-bit FNV-1a, over pieces that are each followed by a zero byte.
class Checksum {
 public:
  void add(std::string_view piece);
  /// For a piece that comes in parts, of which `add` takes the last.
  void add_part(std::string_view bytes);
  std::uint64_t value() const { return hash_; }
  /// 16 hexadecimal digits.
  std::string text() const;

 private:
  std::uint64_t hash_ = 0xCBF29CE484222325;
};

/// It covers the contents rather than the file, which another writer may lay out differently.
std::string checksum_of(const Safetensors& contents);

struct FileFormat {
  /// As the metadata has it.
  const char* name;
  /// As messages have it.
  const char* noun;
  int version;
};

/// The bytes of a file, with the format, its version and a checksum added to the metadata.
std::string seal(Safetensors contents, const FileFormat& format);

/// Throws if the file is of another format or a later version, or has changed since it was sealed.
void check_seal(const Safetensors& contents, const FileFormat& format);
/// Reads a file, and checks that.
Safetensors unseal(std::istream& file, const FileFormat& format);

/// Throws if there is no such key.
const std::string& metadata_entry(const Safetensors& contents, const std::string& key);

}  // namespace tanml::meta::detail
