#include "driver/stream.hpp"

namespace tanml::gpu::detail {

Stream::Stream(Context& context) : context_(&context), progress_(make_event(CU_EVENT_DISABLE_TIMING)) {
  // The legacy default stream cannot be captured, and using it would break the capture of a stream that
  // blocks on it.
  stream_ =
      context.make(context.driver().create_stream, context.driver().destroy_stream, CU_STREAM_NON_BLOCKING);
}

Owned<CUevent> Stream::make_event(CUevent_flags flags) const {
  return context_->make(context_->driver().create_event, context_->driver().destroy_event, flags);
}

void Stream::finish() const { context_->driver().synchronise(get()); }

void Stream::follow(const Stream& other) const {
  context_->driver().record_event(other.progress_.get(), other.get());
  context_->driver().wait_for_event(get(), other.progress_.get(), 0);
}

void Stream::clear(std::byte* address, std::size_t bytes) const {
  context_->driver().fill(as_number(address), 0, bytes, get());
}

void Stream::upload(std::span<const std::byte> bytes, std::byte* to) const {
  if (bytes.empty()) return;
  context_->driver().upload(as_number(to), bytes.data(), bytes.size(), get());
  // Otherwise the driver has had to make a copy.
  if (context_->hardware().reads_host_pages) finish();
}

void Stream::download(std::byte* from, std::span<std::byte> bytes) const {
  context_->driver().download(bytes.data(), as_number(from), bytes.size(), get());
  finish();
}

Owned<CUgraphExec> Stream::capture(const std::function<void()>& enqueue) const {
  const Driver& driver = context_->driver();
  // Other threads remain free to allocate.
  driver.begin_capture(get(), CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
  std::exception_ptr failure;
  try {
    enqueue();
  } catch (...) {
    failure = std::current_exception();
  }
  // Even a failed capture must end, or the stream would stay unusable.
  CUgraph captured = nullptr;
  const CUresult status = driver.end_capture.attempt(get(), &captured);
  const Owned<CUgraph> graph = context_->own(captured, driver.destroy_graph);
  if (failure) std::rethrow_exception(failure);
  driver.end_capture.check(status);
  return context_->make(driver.instantiate_graph, driver.destroy_instance, graph.get(), 0U);
}

double Stream::time(const std::function<void()>& enqueue) const {
  const Driver& driver = context_->driver();
  const Owned<CUevent> start = make_event(CU_EVENT_DEFAULT);
  const Owned<CUevent> end = make_event(CU_EVENT_DEFAULT);
  driver.record_event(start.get(), get());
  enqueue();
  driver.record_event(end.get(), get());
  finish();
  float milliseconds = 0;
  driver.time_between(&milliseconds, start.get(), end.get());
  return 1000.0 * milliseconds;
}

}  // namespace tanml::gpu::detail
