#pragma once

#include "driver/stream.hpp"
#include "mapping/gemm.hpp"

namespace tanml::gpu::detail {

/// A cuBLAS handle with a stream and a workspace of its own. For use within Context::use.
class Blas {
 public:
  Blas(Context& context, const Cublas& cublas, bool allow_tf32);

  const Stream& stream() const { return stream_; }

  /// Enqueues the product of the matrices that start at these addresses.
  void multiply(const Gemm& gemm, Precision precision, void* a, void* b, void* c) const;

 private:
  const Cublas* cublas_;
  Stream stream_;
  Owned<std::byte*> workspace_;
  Owned<cublasHandle_t> handle_;
};

}  // namespace tanml::gpu::detail
