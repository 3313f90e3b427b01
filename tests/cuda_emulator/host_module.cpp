#include "cuda_emulator/host_module.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <sstream>

#include "cuda_emulator/state.hpp"

namespace tanml::emulator {
namespace {

/// More than any GPU has.
constexpr std::size_t shared_bytes = 256 << 10;

std::string entry_points(const std::map<std::string, HostKernel>& kernels) {
  std::string text = fmt::format("T shared[{} / sizeof(T)];\n", shared_bytes);
  for (const auto& [name, kernel] : kernels) {
    text += fmt::format("extern \"C\" void start_{0}(void* const* p) {{ {0}(Argument{{p[0]}}", name);
    for (std::size_t i = 1; i < kernel.restricted.size(); ++i) text += fmt::format(", Argument{{p[{}]}}", i);
    text += "); }\n";
  }
  return text;
}

void* build_and_load(const std::string& source) {
  std::string path = std::filesystem::temp_directory_path() / "tanml-kernels-XXXXXX";
  require(close(mkstemp(path.data())) == 0, "a temporary file can be made");
  // The interpreter is compiled once and does most of the work, so it alone repays optimising.
  const bool is_interpreter = source.find("phase_from_tables") != std::string::npos;
  const std::string command = fmt::format("{}{} -shared -nostdlib -x c++ - -o '{}'", TANML_COMPILE_KERNELS,
                                          is_interpreter ? " -O1" : "", path);
  std::FILE* compiler = popen(command.c_str(), "w");
  const bool sent = compiler != nullptr && std::fputs(source.c_str(), compiler) >= 0;
  const bool built = compiler != nullptr && pclose(compiler) == 0;
  void* library = sent && built ? dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL) : nullptr;
  std::filesystem::remove(path);
  require(library != nullptr, "the kernels compile for the host");
  return library;
}

}  // namespace

/// Reads each `__launch_bounds__(THREADS, BLOCKS) NAME(PARAMETERS)`.
std::map<std::string, HostKernel> find_kernels(const std::string& source) {
  const std::string mark = "__launch_bounds__(";
  std::map<std::string, HostKernel> kernels;
  for (std::size_t at = source.find(mark); at != std::string::npos; at = source.find(mark, at)) {
    at += mark.size();
    std::istringstream head(source.substr(at, source.find('{', at) - at));
    HostKernel kernel;
    std::string name;
    std::getline(head >> kernel.most_threads, name, ')');
    std::getline(head >> std::ws, name, '(');
    for (std::string parameter; std::getline(head, parameter, ',');) {
      kernel.restricted.push_back(parameter.find("__restrict__") != std::string::npos);
    }
    kernels[name] = kernel;
  }
  return kernels;
}

const std::map<std::string, HostKernel>& compile_for_host(const std::string& source) {
  static std::map<std::string, std::map<std::string, HostKernel>> compiled;
  if (const auto found = compiled.find(source); found != compiled.end()) return found->second;
  std::map<std::string, HostKernel> kernels = find_kernels(source);
  void* library = build_and_load(source + entry_points(kernels));
  for (auto& [name, kernel] : kernels) {
    kernel.start = reinterpret_cast<void (*)(void* const*)>(dlsym(library, ("start_" + name).c_str()));
    kernel.running = static_cast<Thread**>(dlsym(library, "running_thread"));
    kernel.shared = {static_cast<std::byte*>(dlsym(library, "shared")), shared_bytes};
  }
  return compiled[source] = std::move(kernels);
}

}  // namespace tanml::emulator
