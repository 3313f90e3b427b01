// Any bytes are a model that is written back as it was read, or are refused with an Error.
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <sstream>
#include <utility>

#include "models/format/model_file.hpp"

namespace {

using namespace tanml::meta::detail;

/// With a fresh checksum, since hardly any change would get past the old one.
std::optional<Safetensors> read_resealed(const std::string& bytes) {
  try {
    std::istringstream input(bytes);
    Safetensors read = decode_safetensors(input);
    FileFormat format = model_format;
    if (read.metadata["format_version"] == "1") format.version = 1;
    std::istringstream sealed(seal(std::move(read), format));
    const Safetensors contents = migrated(unseal(sealed, model_format));
    return contents.metadata.contains(image_channels_key) ? to_safetensors(to_image_model(contents))
                                                          : to_safetensors(to_model(contents));
  } catch (const tanml::Error&) {
    return std::nullopt;
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chooses the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::optional<Safetensors> first = read_resealed({data, data + size});
  if (!first) return 0;
  const std::string bytes = encode_safetensors(*first);
  const std::optional<Safetensors> second = read_resealed(bytes);
  if (!second || encode_safetensors(*second) != bytes) std::abort();
  return 0;
}
