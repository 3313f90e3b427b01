#pragma once

#include <functional>
#include <span>

#include "driver/context.hpp"

namespace tanml::gpu::detail {

/// A queue of work on the GPU. All its members are for use within Context::use.
class Stream {
 public:
  explicit Stream(Context& context);

  CUstream get() const { return stream_.get(); }

  /// Blocks until the work so far is done, and throws if it failed.
  void finish() const;
  /// Makes later work wait for the other stream's work so far.
  void follow(const Stream& other) const;

  /// These only join the queue. The bytes may be freed when `upload` returns.
  void clear(std::byte* address, std::size_t bytes) const;
  void upload(std::span<const std::byte> bytes, std::byte* to) const;
  /// Waits for the work so far, and for the copy.
  void download(std::byte* from, std::span<std::byte> bytes) const;

  /// Records, without running it, what `enqueue` puts on this stream and on those that follow it.
  Owned<CUgraphExec> capture(const std::function<void()>& enqueue) const;

  /// Runs what `enqueue` puts on this stream, and returns the microseconds that it took on the GPU.
  double time(const std::function<void()>& enqueue) const;

 private:
  Owned<CUevent> make_event(CUevent_flags flags) const;

  Context* context_;
  Owned<CUstream> stream_;
  Owned<CUevent> progress_;
};

}  // namespace tanml::gpu::detail
