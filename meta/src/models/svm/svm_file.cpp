// A support vector machine as a safetensors file. docs/svm.md is the specification.
#include <fmt/format.h>

#include "io/text.hpp"
#include "models/format/model_file.hpp"
#include "models/svm/svm_data.hpp"

namespace tanml::meta {
namespace detail {
namespace {

constexpr FileFormat svm_format{.name = "tanml-svm", .noun = "support vector machine", .version = 1};

template <class T>
T read_svm_number(const Safetensors& contents, const std::string& key) {
  if (const auto number = parse_decimal<T>(metadata_entry(contents, key))) return *number;
  throw Error(fmt::format("the metadata's {} is not a number", in_quotes(key)));
}

SvmData read_svm(const Safetensors& contents) {
  SvmData svm{.encoding = read_encoding(contents),
              .centres = decode_list<double>(metadata_entry(contents, "scaling.centres")),
              .scales = decode_list<double>(metadata_entry(contents, "scaling.scales")),
              .mean = read_svm_number<double>(contents, "training_mean")};
  const std::size_t count = svm.encoding.fills.size() + 1;
  if (svm.centres.size() != count || svm.scales.size() != count || svm.encoding.columns.targets.size() != 1 ||
      (svm.has_classes() && svm.encoding.classes(0).size() != 2)) {
    throw Error("the columns and the scaling do not fit each other");
  }

  kernels::SvmOptions& options = svm.choice.options;
  options.kernel.family = kernels::m_kernel_family(metadata_entry(contents, "settings.kernel"));
  if (options.kernel.uses_nu()) options.kernel.nu = read_svm_number<double>(contents, "settings.nu");
  if (options.kernel.uses_degree())
    options.kernel.degree = read_svm_number<std::size_t>(contents, "settings.degree");
  if (metadata_entry(contents, "settings.risk") == "hinge") options.risk = kernels::Risk::hinge;
  options.q = read_svm_number<std::size_t>(contents, "settings.q");
  options.c = read_svm_number<double>(contents, "settings.c");

  for (const char* name : {"x", "alpha", "bias"}) {
    if (!contents.tensors.contains(name)) throw Error(fmt::format("there is no tensor {}", in_quotes(name)));
  }
  const Tensor alpha = contents.tensors.at("alpha").to(autodiff::Precision::float64);
  svm.machine = {options.kernel,
                 options.q,
                 contents.tensors.at("x"),
                 {alpha.values<double>().begin(), alpha.values<double>().end()},
                 contents.tensors.at("bias").item()};
  if (svm.machine.x.shape() != autodiff::Shape{alpha.size(), count - 1})
    throw Error("the tensors and the columns do not fit each other");
  return svm;
}

}  // namespace
}  // namespace detail

SvmModel SvmModel::load(const std::filesystem::path& path) {
  std::ifstream file = detail::open_file(path);
  return SvmModel(
      detail::naming_place(path, [&] { return detail::read_svm(unseal(file, detail::svm_format)); }));
}

void SvmModel::save(const std::filesystem::path& path) const {
  const kernels::SvmOptions& options = choice().options;
  detail::Safetensors contents{
      .metadata = {{"settings.kernel", std::string(to_string(options.kernel.family))},
                   {"settings.risk", options.risk == kernels::Risk::hinge ? "hinge" : "ridge"},
                   {"settings.q", fmt::to_string(options.q)},
                   {"settings.c", fmt::to_string(options.c)},
                   {"scaling.centres", detail::encode_list(data_->centres)},
                   {"scaling.scales", detail::encode_list(data_->scales)},
                   {"training_mean", fmt::to_string(data_->mean)}},
      .tensors = {{"x", machine().x},
                  {"alpha", Tensor({machine().alpha.size()}, machine().alpha)},
                  {"bias", Tensor::full({}, machine().bias)}}};
  if (options.kernel.uses_nu()) contents.metadata["settings.nu"] = fmt::to_string(options.kernel.nu);
  if (options.kernel.uses_degree())
    contents.metadata["settings.degree"] = fmt::to_string(options.kernel.degree);
  write_encoding(data_->encoding, contents);
  replace_file(path, seal(std::move(contents), detail::svm_format));
}

}  // namespace tanml::meta
