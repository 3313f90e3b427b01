// The back end on the emulator, for the label gpu-host, and on a real GPU, for the label gpu.
#pragma once

#include <doctest/doctest.h>

#include <functional>
#include <ostream>

#include "backend.hpp"
#include "cuda_emulator/controls.hpp"
#include "tanml/meta/table.hpp"

namespace tanml::test {

using gpu::detail::Tuning;

/// Opens devices that map code as a tuning says. They keep no kernels on disk, unless the options name a
/// folder, or $TANML_CACHE_DIR does for a real GPU.
struct OpenDevice {
  autodiff::Device operator()(const Tuning& tuning, gpu::CudaOptions options = {}) const;
  /// One that interprets plans, and one that specialises them at once.
  std::vector<autodiff::Device> both(const Tuning& tuning) const;

  gpu::detail::LibraryNames libraries{};
};

/// Sends even tiny shapes down the paths meant for large ones: cuBLAS, many blocks to an instruction, trees
/// of sums, spilled temporaries and 64-bit indices.
Tuning everything_large();

/// Has several tasks share a warp.
Tuning small_teams();

/// y = A sin x, with between `least` and `most` rows in each task.
meta::Table sine_table(std::size_t tasks, std::size_t least, std::size_t most);

/// A fresh emulated machine. At its end, it checks that all that was made on it has been released.
class Emulation {
 public:
  Emulation();
  Emulation(const Emulation&) = delete;
  Emulation& operator=(const Emulation&) = delete;
  ~Emulation();

  static gpu::detail::LibraryNames libraries();
  static autodiff::Device open(const Tuning& tuning = {}, const gpu::CudaOptions& options = {});

  emulator::Controls& machine;
};

/// Whether the real NVRTC is also given every kernel, to compile to an sm_90 cubin.
enum class Cubins { no, yes };

void on_emulator(const std::function<void(const OpenDevice&)>& check, Cubins cubins);

/// Skips aloud if there is no GPU.
void on_gpu(const std::function<void(const OpenDevice&)>& check);

}  // namespace tanml::test

/// Defines a test under each label. `check` takes an OpenDevice.
/// CTest finds no label for a test with a comma in its name.
#define TEST_ON_BOTH(name, cubins, check)                           \
  TEST_CASE(name " (emulated)" * doctest::test_suite("gpu-host")) { \
    ::tanml::test::on_emulator(check, ::tanml::test::cubins);       \
  }                                                                 \
  TEST_CASE(name " (on a GPU)" * doctest::test_suite("gpu")) { ::tanml::test::on_gpu(check); }
