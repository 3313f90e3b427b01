#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>

#include "cpu/kernels/step.hpp"

namespace tanml::autodiff::detail::cpu {

/// Zeroed bytes that start on a line and are followed by a spare one.
class Memory {
 public:
  /// Throws, naming the size, if the system refuses.
  explicit Memory(std::size_t bytes);

  std::byte* data() const { return data_; }

 private:
  struct Free {
    void operator()(void* block) const { std::free(block); }
  };

  std::unique_ptr<void, Free> block_;
  std::byte* data_ = nullptr;
};

/// A store array. If it is per-task, it is laid out in tiles.
class HostArray final : public Array {
 public:
  explicit HostArray(const ArrayType& type);

  void write(const Tensor& values) override;
  Tensor read() const override;

  std::byte* data() const { return memory_.data(); }

 private:
  Memory memory_;
};

}  // namespace tanml::autodiff::detail::cpu
