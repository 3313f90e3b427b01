#include "io/sealed_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/text.hpp"

std::string tanml::meta::checksum_of_values(std::span<const autodiff::Tensor> tensors) {
  detail::Checksum checksum;
  for (const autodiff::Tensor& tensor : tensors) checksum.add(detail::tensor_bytes(tensor));
  return checksum.text();
}

namespace tanml::meta::detail {

std::string checksum_of(const Safetensors& contents) {
  Checksum checksum;
  for (const auto& [key, value] : contents.metadata) {
    if (key == "checksum") continue;
    checksum.add(key);
    checksum.add(value);
  }
  for (const auto& [name, tensor] : contents.tensors) {
    checksum.add(name);
    checksum.add(fmt::format("{}", fmt::join(tensor.shape(), ",")));
    checksum.add(tensor_bytes(tensor));
  }
  return checksum.text();
}

void Checksum::add(std::string_view piece) {
  add_part(piece);
  add_part({"\0", 1});
}

void Checksum::add_part(std::string_view bytes) {
  constexpr std::uint64_t prime = 0x100000001B3;
  for (const unsigned char byte : bytes) hash_ = (hash_ ^ byte) * prime;
}

std::string Checksum::text() const { return fmt::format("{:016x}", hash_); }

std::string seal(Safetensors contents, const FileFormat& format) {
  contents.metadata["format"] = format.name;
  contents.metadata["format_version"] = fmt::to_string(format.version);
  contents.metadata["checksum"] = checksum_of(contents);
  return encode_safetensors(contents);
}

void check_seal(const Safetensors& contents, const FileFormat& format) {
  if (!contents.metadata.contains("format") || contents.metadata.at("format") != format.name) {
    throw Error(fmt::format("this is a safetensors file, but not a tanml {}", format.noun));
  }
  const std::string_view version = metadata_entry(contents, "format_version");
  int known = format.version;
  while (known > 0 && version != fmt::to_string(known)) --known;
  if (known == 0) {
    throw Error(
        fmt::format("the {} has format version {}, and this tanml reads up to version {}: upgrade tanml",
                    format.noun, in_quotes(version), format.version));
  }
  if (metadata_entry(contents, "checksum") != checksum_of(contents)) {
    throw Error("the checksum does not match: the file has been damaged or altered");
  }
}

Safetensors unseal(std::istream& file, const FileFormat& format) {
  Safetensors contents = decode_safetensors(file);
  check_seal(contents, format);
  return contents;
}

const std::string& metadata_entry(const Safetensors& contents, const std::string& key) {
  const auto found = contents.metadata.find(key);
  if (found == contents.metadata.end()) throw Error(fmt::format("the metadata has no {}", in_quotes(key)));
  return found->second;
}

}  // namespace tanml::meta::detail
