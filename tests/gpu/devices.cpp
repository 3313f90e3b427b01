#include "devices.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <iostream>
#include <set>

#include "driver/compiler.hpp"
#include "support/tasks.hpp"

namespace tanml::test {
namespace {

emulator::Controls& load_controls() {
  // Loaded rather than linked, so that its symbols cannot displace those of the real libraries.
  void* library = dlopen(TANML_CUDA_EMULATOR, RTLD_NOW | RTLD_LOCAL);
  REQUIRE_MESSAGE(library != nullptr, "cannot load " TANML_CUDA_EMULATOR);
  return *reinterpret_cast<decltype(&tanml_emulator_controls)>(dlsym(library, "tanml_emulator_controls"))();
}

}  // namespace

autodiff::Device OpenDevice::operator()(const Tuning& tuning, gpu::CudaOptions options) const {
  const bool emulated = libraries.nvrtc == TANML_CUDA_EMULATOR;
  if (!options.cache_folder && (emulated || std::getenv("TANML_CACHE_DIR") == nullptr))
    options.cache_folder = "";
  return gpu::detail::open_device(options, libraries, tuning);
}

std::vector<autodiff::Device> OpenDevice::both(const Tuning& tuning) const {
  Tuning any_length = tuning;
  any_length.most_specialised = SIZE_MAX;
  return {(*this)(tuning), (*this)(any_length, {.specialise_after = 0})};
}

Tuning everything_large() {
  return {.multiprocessors = 4,
          .shared_bytes = 64,
          .block_work = 1,
          .task_work = 1,
          .longest_reduction = 4,
          .cublas_terms = 0,
          .folded_terms = 0,
          .batched_terms = 0,
          .narrow_index = 0};
}

Tuning small_teams() { return {.largest_team = 8}; }

meta::Table sine_table(std::size_t tasks, std::size_t least, std::size_t most) {
  std::vector<meta::NamedPoints> named;
  for (const meta::Task& task : sine_tasks(tasks, least, most))
    named.push_back({std::to_string(named.size()), task.support});
  return {{.task = "task", .targets = {"y"}, .features = {"x"}}, named};
}

Emulation::Emulation() : machine(load_controls()) { machine = {}; }

Emulation::~Emulation() { CHECK(machine.live_handles == 0); }

gpu::detail::LibraryNames Emulation::libraries() {
  return {TANML_CUDA_EMULATOR, TANML_CUDA_EMULATOR, TANML_CUDA_EMULATOR};
}

autodiff::Device Emulation::open(const Tuning& tuning, const gpu::CudaOptions& options) {
  return OpenDevice{libraries()}(tuning, options);
}

void on_emulator(const std::function<void(const OpenDevice&)>& check, Cubins cubins) {
  const Emulation emulation;
  check({Emulation::libraries()});
#ifdef __SANITIZE_ADDRESS__
  cubins = Cubins::no;  // None of that work is ours, and the ordinary build has done it.
#endif
  if (cubins == Cubins::no) return;
  const gpu::detail::Compiler nvrtc(gpu::detail::LibraryNames().nvrtc, 90);
  const std::set sources(emulation.machine.sources.begin(), emulation.machine.sources.end());
  CHECK(!sources.empty());
  for (const std::string& source : sources) CHECK(nvrtc.compile(source).starts_with("\177ELF"));
}

void on_gpu(const std::function<void(const OpenDevice&)>& check) {
  try {
    gpu::cuda_devices();
  } catch (const Error& reason) {
    std::cout << "SKIPPED: " << reason.what() << '\n';
    return;
  }
  check({});
}

}  // namespace tanml::test
