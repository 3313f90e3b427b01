#include "gpu.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace tanml::gpu::detail {
namespace {

std::filesystem::path default_cache_folder() {
  if (const char* own = std::getenv("TANML_CACHE_DIR")) return own;
  for (const auto& [variable, rest] : {std::pair("XDG_CACHE_HOME", "tanml"), {"HOME", ".cache/tanml"}}) {
    const char* root = std::getenv(variable);
    if (root != nullptr && *root != '\0') return std::filesystem::path(root) / rest;
  }
  return {};
}

}  // namespace

Gpu::Gpu(const CudaOptions& options, const LibraryNames& libraries)
    : options_(options),
      host_(autodiff::cpu_device({.threads = options.threads})),
      context_(libraries.driver, options.index),
      compiler_(libraries.nvrtc, context_.hardware().architecture),
      cache_(options.cache_folder.value_or(default_cache_folder())),
      cublas_(libraries.cublas) {
  context_.use([&] { stream_.emplace(context_); });
}

const Blas& Gpu::blas(std::size_t index) {
  while (blas_.size() <= index) blas_.emplace_back(context_, cublas_, options_.allow_tf32);
  return blas_[index];
}

std::vector<std::string> Gpu::compile(const std::vector<std::string>& sources) const {
  std::vector<std::string> images(sources.size());
  std::vector<std::size_t> missing;
  for (std::size_t index = 0; index < sources.size(); ++index) {
    images[index] = cache_.find(compiler_.identity() + sources[index]).value_or("");
    if (images[index].empty()) missing.push_back(index);
  }
  if (missing.empty()) return images;
  std::ranges::stable_sort(missing, std::greater(), [&](std::size_t index) { return sources[index].size(); });

  std::mutex reporting;
  std::size_t reports = 0;
  const auto report = [&] {
    const std::lock_guard lock(reporting);
    if (options_.on_compile) options_.on_compile(reports++, missing.size());
  };
  report();
  host_.run_jobs(missing.size(), [&](std::size_t job) {
    const std::size_t index = missing[job];
    images[index] = compiler_.compile(sources[index]);
    cache_.keep(compiler_.identity() + sources[index], images[index]);
    report();
  });
  return images;
}

std::vector<Owned<CUmodule>> Gpu::load(const std::vector<std::string>& sources) {
  const std::vector<std::string> images = compile(sources);
  std::vector<Owned<CUmodule>> modules;
  context_.use([&] {
    for (const std::string& image : images)
      modules.push_back(
          context_.make(context_.driver().load_module, context_.driver().unload_module, image.data()));
  });
  return modules;
}

CUmodule Gpu::load_once(const std::string& source) {
  const std::lock_guard lock(loading_);
  Owned<CUmodule>& module = loaded_[source];
  if (!module) module = std::move(load({source}).front());
  return module.get();
}

CUfunction Gpu::function(CUmodule module, const std::string& name, std::size_t shared_bytes) {
  CUfunction found = nullptr;
  context_.use([&] {
    context_.driver().get_function(&found, module, name.c_str());
    // A kernel gets more than 48 KiB only if it asks.
    context_.driver().set_function_attribute(found, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                             static_cast<int>(shared_bytes));
  });
  return found;
}

}  // namespace tanml::gpu::detail
