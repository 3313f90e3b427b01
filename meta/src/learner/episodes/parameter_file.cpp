#include <fmt/format.h>

#include "io/file.hpp"
#include "io/sealed_file.hpp"
#include "io/text.hpp"
#include "tanml/meta/algorithm.hpp"

namespace tanml::meta {
namespace {

constexpr detail::FileFormat parameter_format{
    .name = "tanml-parameters", .noun = "file of parameters", .version = 1};

}  // namespace

void save_parameters(const std::filesystem::path& path, const Parameters& parameters) {
  for (const auto& [name, value] : parameters) {
    if (name == "__metadata__" || !is_utf8(name))
      throw Error(fmt::format("cannot save {}: safetensors does not allow the name {}", path.string(),
                              in_quotes(name)));
  }
  replace_file(path, seal({.metadata = {}, .tensors = parameters}, parameter_format));
}

Parameters load_parameters(const std::filesystem::path& path) {
  std::ifstream file = detail::open_file(path);
  return detail::naming_place(path.string(), [&] {
    detail::Safetensors contents = detail::decode_safetensors(file);
    // A model is not taken for parameters: its tensors make sense only with its metadata.
    if (contents.metadata["format"].starts_with("tanml")) check_seal(contents, parameter_format);
    return std::move(contents.tensors);
  });
}

}  // namespace tanml::meta
