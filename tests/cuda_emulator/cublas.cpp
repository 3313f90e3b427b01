// cuBLAS, through column-major CBLAS.
#include <cblas.h>
#include <cublas_v2.h>

#include <type_traits>

#include "cuda_emulator/state.hpp"

using namespace tanml::emulator;

struct cublasContext {  // NOLINT(readability-identifier-naming)
  CUstream stream = nullptr;
  bool has_workspace = false;
  cublasMath_t math = CUBLAS_DEFAULT_MATH;
};

namespace {

cublasStatus_t blas_call(const char* function, const std::function<void()>& work) {
  require_context();
  return call(function, CUBLAS_STATUS_INTERNAL_ERROR, work);
}

template <class T>
struct Matrices {
  T* first;
  int leading;
  long long step = 0;
  cublasOperation_t operation = CUBLAS_OP_N;

  CBLAS_TRANSPOSE transpose() const { return operation == CUBLAS_OP_N ? CblasNoTrans : CblasTrans; }

  void check(int rows, int columns, int batch) const {
    if (operation != CUBLAS_OP_N) std::swap(rows, columns);
    require(leading >= rows, "a leading dimension is at least the rows stored");
    device_memory(first,
                  sizeof(T) * (step * (batch - 1) + static_cast<long long>(leading) * (columns - 1) + rows));
  }
};

template <class T>
cublasStatus_t gemm(const char* function, cublasHandle_t handle, int m, int n, int k, T alpha,
                    Matrices<const T> a, Matrices<const T> b, T beta, Matrices<T> c, int batch) {
  return blas_call(function, [&] {
    require(handle->has_workspace || !is_capturing(handle->stream), "a captured product has a workspace");
    require(batch == 1 || c.step >= static_cast<long long>(m) * n, "the results of a batch do not overlap");
    a.check(m, k, batch);
    b.check(k, n, batch);
    c.check(m, n, batch);
    ++(batch == 1 ? controls().products : controls().batched_products);
    if (handle->math == CUBLAS_TF32_TENSOR_OP_MATH) ++controls().tf32_products;
    enqueue(handle->stream, [=] {
      if (!controls().computes) return;
      const auto multiply = std::get<std::is_same_v<T, double>>(std::pair(&cblas_sgemm, &cblas_dgemm));
      for (int i = 0; i < batch; ++i) {
        multiply(CblasColMajor, a.transpose(), b.transpose(), m, n, k, alpha, a.first + i * a.step, a.leading,
                 b.first + i * b.step, b.leading, beta, c.first + i * c.step, c.leading);
      }
    });
  });
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
const char* cublasGetStatusName(cublasStatus_t /*status*/) { return "CUBLAS_STATUS_INTERNAL_ERROR"; }
const char* cublasGetStatusString(cublasStatus_t /*status*/) { return "an internal operation failed"; }

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  return blas_call(__func__, [&] {
    require_no_capture();
    *handle = create<cublasContext>();
  });
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  return blas_call(__func__, [&] { destroy(handle); });
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  return blas_call(__func__, [&] {
    handle->stream = stream;
    handle->has_workspace = false;
  });
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, std::size_t bytes) {
  return blas_call(__func__, [&] {
    require(reinterpret_cast<CUdeviceptr>(workspace) % 256 == 0, "a workspace is aligned to 256 bytes");
    device_memory(workspace, bytes);
    handle->has_workspace = true;
  });
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  return blas_call(__func__, [&] { handle->math = mode; });
}

cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m,
                           int n, int k, const float* alpha, const float* a, int lda, const float* b, int ldb,
                           const float* beta, float* c, int ldc) {
  return gemm(__func__, handle, m, n, k, *alpha, {a, lda, 0, op_a}, {b, ldb, 0, op_b}, *beta, {c, ldc}, 1);
}

cublasStatus_t cublasDgemm(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m,
                           int n, int k, const double* alpha, const double* a, int lda, const double* b,
                           int ldb, const double* beta, double* c, int ldc) {
  return gemm(__func__, handle, m, n, k, *alpha, {a, lda, 0, op_a}, {b, ldb, 0, op_b}, *beta, {c, ldc}, 1);
}

cublasStatus_t cublasSgemmStridedBatched(cublasHandle_t handle, cublasOperation_t op_a,
                                         cublasOperation_t op_b, int m, int n, int k, const float* alpha,
                                         const float* a, int lda, long long step_a, const float* b, int ldb,
                                         long long step_b, const float* beta, float* c, int ldc,
                                         long long step_c, int batch) {
  return gemm(__func__, handle, m, n, k, *alpha, {a, lda, step_a, op_a}, {b, ldb, step_b, op_b}, *beta,
              {c, ldc, step_c}, batch);
}

cublasStatus_t cublasDgemmStridedBatched(cublasHandle_t handle, cublasOperation_t op_a,
                                         cublasOperation_t op_b, int m, int n, int k, const double* alpha,
                                         const double* a, int lda, long long step_a, const double* b, int ldb,
                                         long long step_b, const double* beta, double* c, int ldc,
                                         long long step_c, int batch) {
  return gemm(__func__, handle, m, n, k, *alpha, {a, lda, step_a, op_a}, {b, ldb, step_b, op_b}, *beta,
              {c, ldc, step_c}, batch);
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
