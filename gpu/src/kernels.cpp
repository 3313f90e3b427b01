#include "kernels.hpp"

#include <utility>

#include "codegen/specialised.hpp"

namespace tanml::gpu::detail {

Kernels interpreted_kernels(Gpu& gpu, const Code& code, const Addresses& addresses, const Tuning& tuning) {
  CUmodule module = gpu.load_once(interpreter_source(code.program.precision));
  CUfunction interpreter = gpu.function(module, interpreter_name, tuning.shared_bytes);
  Kernels kernels;
  gpu.context().use([&] {
    kernels.tables = gpu.context().allocate(table_bytes(code), "the plan");
    Tables tables = write_tables(code, addresses, kernels.tables.get());
    gpu.stream().upload(tables.bytes, kernels.tables.get());
    for (std::vector<std::byte*>& arguments : tables.arguments)
      kernels.calls.push_back({interpreter, std::move(arguments)});
  });
  return kernels;
}

Kernels specialised_kernels(Gpu& gpu, const Code& code, const Addresses& addresses, const Tuning& tuning) {
  std::vector<Unit> units = specialise(code, tuning);
  std::vector<std::string> sources;
  sources.reserve(units.size());
  for (Unit& unit : units) sources.push_back(std::move(unit.source));
  Kernels kernels{.calls = std::vector<Kernels::Call>(code.phases.size()), .modules = gpu.load(sources)};
  for (std::size_t unit = 0; unit < units.size(); ++unit) {
    for (const std::size_t index : units[unit].phases) {
      const Phase& phase = code.phases[index];
      Kernels::Call& call = kernels.calls[index];
      call = {gpu.function(kernels.modules[unit].get(), kernel_name(phase), phase.launch->shared_bytes),
              {addresses.working_memory, addresses.working_memory}};
      for (const BufferId array : phase.launch->usage.arrays)
        call.arguments.push_back(addresses.of_array(code.program.buffers[array]));
    }
  }
  return kernels;
}

}  // namespace tanml::gpu::detail
