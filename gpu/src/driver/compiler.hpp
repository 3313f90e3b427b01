#pragma once

#include <string>
#include <vector>

#include "driver/api.hpp"

namespace tanml::gpu::detail {

/// Compiles CUDA C++ for one architecture.
class Compiler {
 public:
  /// `architecture` is 90 for sm_90. Throws if NVRTC supports nothing so old.
  Compiler(const std::string& library, int architecture);

  /// Its version and options: all but the source that decides what it makes.
  const std::string& identity() const { return identity_; }

  /// Several threads may call it at once. A cubin; or, for a GPU that NVRTC does not know, PTX for the driver
  /// to finish.
  std::string compile(const std::string& source) const;

 private:
  std::string build(nvrtcProgram program) const;

  Nvrtc nvrtc_;
  bool native_ = false;
  std::vector<std::string> options_;
  std::string identity_;
};

}  // namespace tanml::gpu::detail
