#include "backend.hpp"

#include <algorithm>
#include <utility>

#include "array.hpp"
#include "executable.hpp"
#include "mapping/adapt.hpp"

namespace tanml::gpu {
namespace detail {
namespace {

class CudaBackend final : public Backend {
 public:
  CudaBackend(std::shared_ptr<Gpu> gpu, const Tuning& tuning) : gpu_(std::move(gpu)), tuning_(tuning) {
    const Hardware& hardware = gpu_->context().hardware();
    tuning_.multiprocessors = std::min(tuning.multiprocessors, hardware.multiprocessors);
    tuning_.shared_bytes = std::min(tuning.shared_bytes, hardware.shared_bytes);
  }

  std::string description() const override { return gpu_->context().hardware().description(); }

  std::shared_ptr<Array> allocate(const ArrayType& type) const override {
    return std::make_shared<DeviceArray>(gpu_, type);
  }

  std::unique_ptr<Executable> compile(const Computation& computation, Precision precision) const override {
    const auto load = [&](Program program) { return load_program(gpu_, std::move(program), tuning_); };
    return compile_executable(computation, precision, gpu_target(precision, tuning_), *this, load,
                              [&](Draft& draft) { adapt_to_gpu(draft, tuning_); });
  }

  bool is_accelerator() const override { return true; }

  std::size_t threads() const override { return gpu_->host().threads(); }

  void run_jobs(std::size_t count, const std::function<void(std::size_t)>& job) const override {
    gpu_->host().run_jobs(count, job);
  }

 private:
  std::shared_ptr<Gpu> gpu_;
  Tuning tuning_;
};

Error unusable(const Error& reason) { return Error{std::string("no usable GPU: ") + reason.what()}; }

}  // namespace

autodiff::Device open_device(const CudaOptions& options, const LibraryNames& libraries,
                             const Tuning& tuning) {
  try {
    return autodiff::Device(std::make_shared<CudaBackend>(std::make_shared<Gpu>(options, libraries), tuning));
  } catch (const Error& reason) {
    throw unusable(reason);
  }
}

std::vector<std::string> list_devices(const LibraryNames& libraries) {
  try {
    std::vector<std::string> descriptions;
    for (const Hardware& gpu : find_gpus(Driver(libraries.driver))) descriptions.push_back(gpu.description());
    return descriptions;
  } catch (const Error& reason) {
    throw unusable(reason);
  }
}

}  // namespace detail

autodiff::Device cuda_device(const CudaOptions& options) { return detail::open_device(options, {}, {}); }

std::vector<std::string> cuda_devices() { return detail::list_devices({}); }

}  // namespace tanml::gpu
