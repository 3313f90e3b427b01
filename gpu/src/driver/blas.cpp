#include "driver/blas.hpp"

namespace tanml::gpu::detail {

Blas::Blas(Context& context, const Cublas& cublas, bool allow_tf32) : cublas_(&cublas), stream_(context) {
  // Without a workspace, cuBLAS would put allocations into a captured graph. These are the sizes that NVIDIA
  // recommends, and the driver's allocations have the 256-byte alignment that it demands.
  const std::size_t bytes = (context.hardware().architecture >= 90 ? 32U : 4U) << 20U;
  workspace_ = context.allocate(bytes, "a cuBLAS workspace");
  handle_ = context.make(cublas.create, cublas.destroy);
  // Setting the stream resets the workspace, so it comes first.
  cublas.set_stream(handle_.get(), stream_.get());
  cublas.set_workspace(handle_.get(), workspace_.get(), bytes);
  cublas.set_math_mode(handle_.get(), allow_tf32 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH);
}

void Blas::multiply(const Gemm& gemm, Precision precision, void* a, void* b, void* c) const {
  const cublasOperation_t op_a = gemm.a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
  const cublasOperation_t op_b = gemm.b.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
  const auto call = [&]<class T>(T zero, const auto& single, const auto& batched) {
    // A graph keeps the values that host scalars have at capture. These two never change.
    const T one = 1;
    if (gemm.batch == 1) {
      return single(handle_.get(), op_a, op_b, gemm.m, gemm.n, gemm.k, &one, static_cast<T*>(a),
                    gemm.a.leading, static_cast<T*>(b), gemm.b.leading, &zero, static_cast<T*>(c),
                    gemm.c.leading);
    }
    batched(handle_.get(), op_a, op_b, gemm.m, gemm.n, gemm.k, &one, static_cast<T*>(a), gemm.a.leading,
            gemm.a.step, static_cast<T*>(b), gemm.b.leading, gemm.b.step, &zero, static_cast<T*>(c),
            gemm.c.leading, gemm.c.step, gemm.batch);
  };
  if (precision == Precision::float32) return call(0.0F, cublas_->sgemm, cublas_->sgemm_batch);
  call(0.0, cublas_->dgemm, cublas_->dgemm_batch);
}

}  // namespace tanml::gpu::detail
