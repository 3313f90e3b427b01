#include "io/safetensors.hpp"

#include <sstream>

#include "support/messages.hpp"
#include "support/property.hpp"

namespace tanml::meta::detail {
namespace {

using autodiff::Tensor;
using namespace std::string_literals;

std::string with_length(const std::string& header) {
  std::string bytes;
  for (int shift = 0; shift < 64; shift += 8) bytes += static_cast<char>(header.size() >> shift);
  return bytes + header;
}

Safetensors decode(const std::string& bytes) {
  std::istringstream input(bytes);
  return decode_safetensors(input);
}

/// Spelt out from the format's specification: 1.5 as a double, then 1 and -2 as floats.
std::string sample_file() {
  return with_length(R"({"__metadata__":{"k":"v"},"a":{"data_offsets":[0,8],"dtype":"F64","shape":[]},)"
                     R"("b":{"data_offsets":[8,16],"dtype":"F32","shape":[2,1]}}  )") +
         "\0\0\0\0\0\0\xF8\x3F\0\0\x80\x3F\0\0\0\xC0"s;
}

std::string file_with_entry(const std::string& entry) {
  return with_length(R"({"a":)" + entry + "}") + "12345678";
}

TEST_CASE("safetensors are read and written as the specification lays them out") {
  const Safetensors contents{
      .metadata = {{"k", "v"}},
      .tensors = {{"a", Tensor({}, {1.5})}, {"b", Tensor({2, 1}, std::vector<float>{1, -2})}}};
  CHECK(decode(sample_file()) == contents);
  CHECK(encode_safetensors(contents) == sample_file());
}

TEST_CASE("a safetensors file of any other length is refused") {
  const std::string file = sample_file();
  for (std::size_t length = 0; length < file.size(); ++length)
    CHECK_THROWS_AS(decode(file.substr(0, length)), Error);
  CHECK_FAILS(decode(file.substr(0, file.size() - 1)), "cut short");
  CHECK_FAILS(decode(file + "x"), "goes on after its last tensor");
}

TEST_CASE("a tensor that contradicts itself is named") {
  CHECK_FAILS(decode(file_with_entry(R"({"dtype":"I64","shape":[1],"data_offsets":[0,8]})")),
              "\"a\" is neither F32");
  CHECK_FAILS(decode(file_with_entry(R"({"dtype":"F64","shape":[-1],"data_offsets":[0,8]})")),
              "has no valid shape");
  CHECK_FAILS(decode(file_with_entry(R"({"dtype":"F64","shape":[2],"data_offsets":[0,8]})")),
              "do not fit its shape");
  CHECK_FAILS(decode(file_with_entry(R"({"dtype":"F32","shape":[1],"data_offsets":[4,8]})")),
              "does not start where");
  CHECK_FAILS(decode(with_length(R"({"__metadata__":{"k":1}})")), "not a set of strings");
  CHECK_FAILS(decode("task,x,y\n1,2,3\n"), "not a safetensors file");
}

TEST_CASE("a header cannot ask for unbounded memory or depth") {
  CHECK_FAILS(decode("\0\0\0\0\0\1\0\0{"s), "the limit is 16777216");
  CHECK_FAILS(decode(file_with_entry(std::string(100'000, '['))), "nests more than 3 levels");
  CHECK_FAILS(
      decode(file_with_entry(R"({"dtype":"F64","shape":[100000000000],"data_offsets":[0,800000000000]})")),
      "cut short");
  std::string objects = "[";
  for (int i = 0; i < 4096; ++i) objects += "{},";
  CHECK_FAILS(decode(file_with_entry(objects)), "more than 4096 objects");
}

TEST_CASE("a safetensors file with any bytes changed is read whole or refused") {
  test::check_property([] {
    std::string file = sample_file();
    for (int i = 0; i < 2; ++i) {
      file[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, file.size()))] =
          *rc::gen::arbitrary<char>();
    }
    try {
      std::size_t bytes = 0;
      for (const auto& [name, tensor] : decode(file).tensors) bytes += tensor_bytes(tensor).size();
      RC_ASSERT(bytes == 16U);
    } catch (const Error&) {
      RC_ASSERT(file != sample_file());
    }
  });
}

}  // namespace
}  // namespace tanml::meta::detail
