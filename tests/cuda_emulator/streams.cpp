// Streams, events and graphs.
#include <deque>
#include <set>
#include <vector>

#include "cuda_emulator/state.hpp"

using namespace tanml::emulator;

struct CUgraph_st {
  std::vector<std::function<void()>> work;
};

struct CUgraphExec_st {
  std::shared_ptr<const CUgraph_st> graph;
};

struct CUstream_st {
  std::deque<std::function<void()>> pending;
  std::size_t done = 0;
  /// The graph that the stream is part of, and whether it has work there that nothing waits for yet.
  CUgraph capture = nullptr;
  bool unjoined = false;

  void run_until(std::size_t position) {
    while (done < position) {
      const std::function<void()> work = std::move(pending.front());
      pending.pop_front();
      ++done;
      work();
    }
  }
  std::size_t end() const { return done + pending.size(); }
};

struct CUevent_st {
  bool timed = false;
  CUstream stream = nullptr;
  std::size_t position = 0;
  CUgraph capture = nullptr;
};

namespace {

std::set<CUstream> streams;

CUstream_st& checked(CUstream stream) {
  require(streams.contains(stream), "a stream is one that was created, not a default one");
  return *stream;
}

}  // namespace

namespace tanml::emulator {

void enqueue(CUstream stream, std::function<void()> work) {
  if (!is_capturing(stream)) return stream->pending.push_back(std::move(work));
  stream->capture->work.push_back(std::move(work));
  stream->unjoined = true;
}

bool is_capturing(CUstream stream) { return checked(stream).capture != nullptr; }

void require_no_capture() {
  for (CUstream stream : streams)
    require(!is_capturing(stream), "nothing allocates or waits during a capture");
}

void finish_all_streams() {
  for (CUstream stream : streams) stream->run_until(stream->end());
}

}  // namespace tanml::emulator

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  return in_context(__func__, [&] { streams.insert(*stream = create<CUstream_st>()); });
}

CUresult cuStreamDestroy(CUstream stream) {
  return in_context(__func__, [&] {
    finish_all_streams();
    streams.erase(stream);
    destroy(stream);
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  require_no_capture();
  ++controls().synchronisations;
  checked(stream).run_until(stream->end());
  return in_context(__func__, [] {});
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return in_context(__func__,
                    [&] { *event = create(CUevent_st{.timed = (flags & CU_EVENT_DISABLE_TIMING) == 0}); });
}

CUresult cuEventDestroy(CUevent event) {
  return in_context(__func__, [&] { destroy(event); });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return in_context(__func__, [&] {
    *event = {event->timed, stream, checked(stream).end(), stream->capture};
  });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned /*flags*/) {
  return in_context(__func__, [&] {
    if (event->capture == nullptr) {
      require(!is_capturing(stream), "a captured stream waits only for events of its own capture");
      return enqueue(stream, [at = *event] { at.stream->run_until(at.position); });
    }
    checked(stream).capture = event->capture;
    event->stream->unjoined = false;
  });
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return in_context(__func__, [&] {
    require(start->timed && end->timed, "timed events are made for timing");
    require(end->stream->done >= end->position, "a timed event is complete");
    *milliseconds = 0.001F * static_cast<float>(end->position - start->position);
  });
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode /*mode*/) {
  return in_context(__func__, [&] {
    require_no_capture();
    checked(stream).capture = create<CUgraph_st>();
  });
}

CUresult cuStreamEndCapture(CUstream origin, CUgraph* graph) {
  require(is_capturing(origin), "a capture that ends has begun");
  *graph = origin->capture;
  origin->unjoined = false;
  bool joined = true;
  for (CUstream stream : streams) {
    if (std::exchange(stream->unjoined, false)) joined = false;
    stream->capture = nullptr;
  }
  const CUresult status = joined ? in_context(__func__, [] {}) : CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
  if (status != CUDA_SUCCESS) destroy(std::exchange(*graph, nullptr));
  return status;
}

CUresult cuGraphDestroy(CUgraph graph) {
  return in_context(__func__, [&] { destroy(graph); });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* instance, CUgraph graph, unsigned long long /*flags*/) {
  return in_context(__func__,
                    [&] { *instance = create(CUgraphExec_st{std::make_shared<CUgraph_st>(*graph)}); });
}

CUresult cuGraphExecDestroy(CUgraphExec instance) {
  return in_context(__func__, [&] { destroy(instance); });
}

CUresult cuGraphLaunch(CUgraphExec instance, CUstream stream) {
  return in_context(__func__, [&] {
    ++controls().graph_launches;
    enqueue(stream, [graph = instance->graph] {
      for (const auto& work : graph->work) work();
    });
  });
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
