#include "driver/library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <cstdlib>
#include <utility>
#include <vector>

namespace tanml::gpu::detail {
namespace {

void* load(const std::string& path) { return dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL); }

/// A toolkit is often installed where the dynamic linker does not look.
std::vector<std::string> toolkit_folders() {
  std::vector<std::string> roots;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    const char* root = std::getenv(variable);
    if (root != nullptr && *root != '\0') roots.emplace_back(root);
  }
  roots.emplace_back("/usr/local/cuda");
  std::vector<std::string> folders;
  for (const std::string& root : roots) folders.insert(folders.end(), {root + "/lib64/", root + "/lib/"});
  return folders;
}

}  // namespace

Library::Library(std::string name, const std::string& title) : name_(std::move(name)), handle_(load(name_)) {
  if (handle_ != nullptr) return;
  const std::string reason = dlerror();
  for (const std::string& folder : toolkit_folders()) {
    handle_ = load(folder + name_);
    if (handle_ != nullptr) return;
  }
  throw Error(fmt::format("{} was not found ({})", title, reason));
}

void Library::load_neighbour(const std::string& name) const {
  const link_map* map = nullptr;
  if (dlinfo(handle_, RTLD_DI_LINKMAP, &map) != 0) return;
  const std::string path = map->l_name;
  load(path.substr(0, path.rfind('/') + 1) + name);
}

void* Library::address_of(const char* symbol) const {
  void* address = dlsym(handle_, symbol);
  if (address == nullptr)
    throw Error(fmt::format("{} is too old for this build: it lacks {}", name_, symbol));
  return address;
}

}  // namespace tanml::gpu::detail
