#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "driver/blas.hpp"
#include "driver/cache.hpp"
#include "driver/compiler.hpp"
#include "tanml/gpu/cuda.hpp"

namespace tanml::gpu::detail {

/// An open GPU: what a back end's arrays and plans share, and keep alive.
class Gpu {
 public:
  /// Throws unless the GPU and all three libraries are usable.
  Gpu(const CudaOptions& options, const LibraryNames& libraries);

  const CudaOptions& options() const { return options_; }
  /// For its threads.
  const autodiff::Device& host() const { return host_; }
  Context& context() { return context_; }
  /// For kernels and copies.
  const Stream& stream() const { return *stream_; }

  /// Handles are made on first use, since each costs time and memory. That must not be during a capture.
  const Blas& blas(std::size_t index);

  /// Compiles, side by side, those of the sources that are not in the cache. These two are for use outside
  /// Context::use, so that other threads can go on.
  std::vector<Owned<CUmodule>> load(const std::vector<std::string>& sources);
  /// The same for a source that many plans share. It stays loaded.
  CUmodule load_once(const std::string& source);

  /// A kernel of a module, which may be launched with up to so much shared memory.
  CUfunction function(CUmodule module, const std::string& name, std::size_t shared_bytes);

 private:
  std::vector<std::string> compile(const std::vector<std::string>& sources) const;

  CudaOptions options_;
  autodiff::Device host_;
  Context context_;
  Compiler compiler_;
  DiskCache cache_;
  Cublas cublas_;
  std::optional<Stream> stream_;
  std::deque<Blas> blas_;
  std::mutex loading_;
  std::map<std::string, Owned<CUmodule>> loaded_;
};

}  // namespace tanml::gpu::detail
