// The public functions, with the choices that only tests make.
#pragma once

#include "driver/api.hpp"
#include "mapping/tuning.hpp"
#include "tanml/gpu/cuda.hpp"

namespace tanml::gpu::detail {

autodiff::Device open_device(const CudaOptions& options, const LibraryNames& libraries, const Tuning& tuning);

std::vector<std::string> list_devices(const LibraryNames& libraries);

}  // namespace tanml::gpu::detail
