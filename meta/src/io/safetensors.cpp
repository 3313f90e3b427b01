#include "io/safetensors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <istream>
#include <nlohmann/json.hpp>
#include <tuple>
#include <utility>

#include "io/text.hpp"

namespace tanml::meta::detail {
namespace {

using autodiff::Precision;
using autodiff::Shape;
using autodiff::Tensor;
using Json = nlohmann::json;

static_assert(std::endian::native == std::endian::little, "safetensors are little-endian");

constexpr std::size_t max_header_objects = 4096;
constexpr const char* metadata_key = "__metadata__";

/// What the header says of a tensor.
struct Entry {
  std::string name;
  Precision precision;
  Shape shape;
  std::size_t begin;
  std::size_t end;
};

/// Grows as the bytes arrive, so that a header cannot claim more memory than its file has.
template <class T>
std::vector<T> read_values(std::istream& input, std::size_t count) {
  constexpr std::size_t step = 1 << 20;
  std::vector<T> values;
  while (values.size() < count) {
    const std::size_t done = values.size();
    values.resize(std::min(count, done + step));
    const auto bytes = static_cast<std::streamsize>((values.size() - done) * sizeof(T));
    if (!input.read(reinterpret_cast<char*>(values.data() + done), bytes))
      throw Error("the file is cut short");
  }
  return values;
}

/// Returns a discarded value for text that is not JSON.
Json parse_json(std::string_view text) {
  constexpr int max_depth = 3;
  std::size_t objects = 0;
  const auto limit = [&](int depth, Json::parse_event_t event, Json& /*value*/) {
    if (event == Json::parse_event_t::object_start) ++objects;
    if (depth > max_depth) throw Error(fmt::format("the header nests more than {} levels deep", max_depth));
    if (objects > max_header_objects)
      throw Error(fmt::format("the header has more than {} objects", max_header_objects));
    return true;
  };
  return Json::parse(text, limit, /*allow_exceptions=*/false);
}

Json read_header(std::istream& input) {
  const std::uint64_t length = read_values<std::uint64_t>(input, 1).front();
  if (input.peek() != '{') throw Error("this is not a safetensors file");
  if (length > max_header_bytes) {
    throw Error(fmt::format("the header claims {} bytes, but the limit is {}", length, max_header_bytes));
  }
  const std::vector<char> text = read_values<char>(input, length);
  Json header = parse_json({text.data(), text.size()});
  if (!header.is_object()) throw Error("the header is not valid JSON");
  return header;
}

std::map<std::string, std::string> read_metadata(const Json& metadata) {
  if (!metadata.is_object() ||
      !std::all_of(metadata.begin(), metadata.end(), std::mem_fn(&Json::is_string))) {
    throw Error("the header's metadata is not a set of strings");
  }
  return metadata.get<std::map<std::string, std::string>>();
}

Entry read_entry(const std::string& name, const Json& entry) {
  const auto fault = [&](std::string_view cause) {
    return Error(fmt::format("tensor {} {}", in_quotes(name), cause));
  };
  const auto field = [&](const char* key) { return entry.contains(key) ? entry[key] : Json(); };
  const auto counts = [&](const char* key) {
    const Json list = field(key);
    if (!list.is_array() || !std::all_of(list.begin(), list.end(), std::mem_fn(&Json::is_number_unsigned))) {
      throw fault(fmt::format("has no valid {}", key));
    }
    return list.get<std::vector<std::size_t>>();
  };

  const bool single = field("dtype") == "F32";
  if (!single && field("dtype") != "F64") throw fault("is neither F32 nor F64");
  const Shape shape = counts("shape");
  const std::vector<std::size_t> offsets = counts("data_offsets");
  const std::size_t bytes = autodiff::element_count(shape) * (single ? sizeof(float) : sizeof(double));
  if (offsets.size() != 2 || offsets[0] > offsets[1] || offsets[1] - offsets[0] != bytes) {
    throw fault("has offsets that do not fit its shape");
  }
  return {name, single ? Precision::float32 : Precision::float64, shape, offsets[0], offsets[1]};
}

Tensor read_tensor(std::istream& input, const Entry& entry) {
  const std::size_t count = autodiff::element_count(entry.shape);
  if (entry.precision == Precision::float32) return {entry.shape, read_values<float>(input, count)};
  return {entry.shape, read_values<double>(input, count)};
}

}  // namespace

std::string_view tensor_bytes(const Tensor& tensor) {
  if (tensor.precision() == Precision::float32) return bytes_of(tensor.values<float>());
  return bytes_of(tensor.values<double>());
}

void add_tensors(const Tensors& tensors, const std::string& prefix, Safetensors& contents) {
  for (const auto& [name, tensor] : tensors) contents.tensors[prefix + name] = tensor;
}

Tensors tensors_under(const std::string& prefix, const Safetensors& contents) {
  Tensors tensors;
  for (const auto& [name, tensor] : contents.tensors) {
    if (name.starts_with(prefix)) tensors[name.substr(prefix.size())] = tensor;
  }
  return tensors;
}

std::string encode_safetensors(const Safetensors& contents) {
  Json header = {{metadata_key, contents.metadata}};
  std::string data;
  for (const auto& [name, tensor] : contents.tensors) {
    const std::size_t begin = data.size();
    data += tensor_bytes(tensor);
    header[name] = {{"dtype", tensor.precision() == Precision::float32 ? "F32" : "F64"},
                    {"shape", tensor.shape()},
                    {"data_offsets", {begin, data.size()}}};
  }
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');  // Readers that map the file want its numbers aligned.
  const std::uint64_t length = text.size();
  if (header.size() >= max_header_objects) {
    throw Error(fmt::format("{} tensors are more than a file can hold", contents.tensors.size()));
  }
  if (length > max_header_bytes) {
    throw Error(fmt::format("the header needs {} bytes, but the limit is {}", length, max_header_bytes));
  }
  return std::string(bytes_of(std::span(&length, 1))) + text + data;
}

Safetensors decode_safetensors(std::istream& input) {
  const Json header = read_header(input);
  Safetensors contents;
  std::vector<Entry> entries;
  for (const auto& item : header.items()) {
    if (item.key() == metadata_key) {
      contents.metadata = read_metadata(item.value());
    } else {
      entries.push_back(read_entry(item.key(), item.value()));
    }
  }
  std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) {
    return std::tie(a.begin, a.end) < std::tie(b.begin, b.end);
  });

  std::size_t position = 0;
  for (const Entry& entry : entries) {
    if (entry.begin != position) {
      throw Error(
          fmt::format("tensor {} does not start where the one before it ends", in_quotes(entry.name)));
    }
    contents.tensors[entry.name] = read_tensor(input, entry);
    position = entry.end;
  }
  if (input.peek() != std::istream::traits_type::eof()) throw Error("the file goes on after its last tensor");
  return contents;
}

template <class T>
std::string encode_list(const std::vector<T>& list) {
  return Json(list).dump();
}

template <class T>
std::vector<T> decode_list(const std::string& text) {
  const Json list = parse_json(text);
  const auto fits = [](const Json& item) {
    return std::is_same_v<T, double> ? item.is_number() : item.is_string();
  };
  if (!list.is_array() || !std::all_of(list.begin(), list.end(), fits)) {
    throw Error(fmt::format("{} is not a list of {}", in_quotes(text),
                            std::is_same_v<T, double> ? "numbers" : "names"));
  }
  return list.get<std::vector<T>>();
}

template std::string encode_list(const std::vector<std::string>& list);
template std::string encode_list(const std::vector<double>& list);
template std::vector<std::string> decode_list(const std::string& text);
template std::vector<double> decode_list(const std::string& text);

}  // namespace tanml::meta::detail
