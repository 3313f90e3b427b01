#pragma once

#include <memory>

#include "gpu.hpp"
#include "mapping/engine.hpp"

namespace tanml::gpu::detail {

/// An array in the GPU's memory, laid out as its tensor is: one task after another.
class DeviceArray final : public Array {
 public:
  DeviceArray(std::shared_ptr<Gpu> gpu, const ArrayType& type);

  std::byte* address() const { return memory_.get(); }

  void write(const Tensor& values) override;
  Tensor read() const override;

 private:
  std::shared_ptr<Gpu> gpu_;
  Owned<std::byte*> memory_;
};

}  // namespace tanml::gpu::detail
