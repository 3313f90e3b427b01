// Modules and kernel launches.
#include "cuda_emulator/grid.hpp"
#include "cuda_emulator/state.hpp"

using namespace tanml::emulator;

struct CUfunc_st {
  HostKernel kernel;
  unsigned most_shared_bytes = 48 << 10;
};

struct CUmod_st {
  std::map<std::string, CUfunc_st> functions;
};

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return in_context(__func__, [&] {
    CUmod_st loaded;
    const std::string source = static_cast<const char*>(image);
    for (const auto& [name, kernel] : controls().computes ? compile_for_host(source) : find_kernels(source))
      loaded.functions[name] = {kernel};
    *module = create(std::move(loaded));
  });
}

CUresult cuModuleUnload(CUmodule module) {
  return in_context(__func__, [&] {
    finish_all_streams();
    destroy(module);
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return in_context(__func__, [&] {
    ++controls().plans;
    *function = &module->functions.at(name);
  });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return in_context(__func__, [&] {
    require(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, "the attribute is emulated");
    require(value <= 227 << 10, "a block asks for no more shared memory than the GPU has");
    function->most_shared_bytes = value;
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned blocks_y, unsigned blocks_z,
                        unsigned threads, unsigned threads_y, unsigned threads_z, unsigned shared_bytes,
                        CUstream stream, void** parameters, void** extra) {
  return in_context(__func__, [&] {
    const HostKernel* kernel = &function->kernel;
    require(blocks_y * blocks_z * threads_y * threads_z == 1 && extra == nullptr,
            "a launch has one dimension");
    require(blocks > 0 && blocks < 1U << 31U, "a grid has between 1 and 2^31 - 1 blocks");
    require(threads > 0 && threads <= kernel->most_threads && threads <= 1024,
            "a block is within its bounds");
    require(shared_bytes <= function->most_shared_bytes,
            "a kernel has asked for the shared memory it is given");
    Launch launch{blocks, threads, shared_bytes};
    for (void* parameter : std::span(parameters, kernel->restricted.size())) {
      launch.arguments.push_back(*static_cast<void**>(parameter));
    }
    ++controls().kernel_launches;
    if (controls().computes) enqueue(stream, [kernel, launch] { run_grid(*kernel, launch); });
  });
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
