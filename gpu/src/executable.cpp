#include "executable.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "array.hpp"
#include "codegen/specialised.hpp"
#include "kernels.hpp"
#include "mapping/layout.hpp"

namespace tanml::gpu::detail {
namespace {

/// The products of a phase are dealt out to this many streams, to run side by side.
constexpr std::size_t product_streams = 3;

/// A long run launches this many replays as one graph, which saves the gaps between graphs.
constexpr std::size_t replays_per_graph = 10;

class CudaExecutable final : public Executable {
 public:
  CudaExecutable(std::shared_ptr<Gpu> gpu, Code code, const Tuning& tuning)
      : gpu_(std::move(gpu)),
        code_(std::move(code)),
        tuning_(tuning),
        may_specialise_(can_specialise(code_, tuning)) {
    // Memory comes first, so that a plan that is too large is refused before any wait for the compiler.
    gpu_->context().use([&] { allocate_memory(); });
    const bool may_interpret = can_interpret(code_);
    if (!may_interpret && !may_specialise_) {
      throw Error(
          fmt::format("a plan with a value of over 2^30 numbers may have at most {} instructions on a GPU, "
                      "but this has {}",
                      tuning.most_specialised, summarise(code_.program, 0).instructions));
    }
    if (may_specialise_ && (!may_interpret || gpu_->options().specialise_after == 0)) {
      specialise();
    } else {
      kernels_ = interpreted_kernels(*gpu_, code_, addresses(), tuning_);
    }
  }

  ~CudaExecutable() override {
    // Its memory and kernels must outlast its work.
    if (running_) gpu_->context().use_quietly([&] { gpu_->stream().finish(); });
  }

  void run(std::size_t replays) override {
    if (replays == 0) return;
    replays_ += replays;
    if (may_specialise_ && replays_ > gpu_->options().specialise_after) specialise();
    gpu_->context().use([&] {
      running_ = true;
      // The first replay is not captured. It lets the driver and cuBLAS do whatever they leave until first
      // use, and a plan that runs once needs no graph.
      if (!warm_) {
        enqueue_replays(1);
        warm_ = true;
        --replays;
      }
      for (const std::size_t length : {replays_per_graph, std::size_t{1}}) {
        for (; replays >= length; replays -= length) {
          gpu_->context().driver().launch_graph(graph_of(length), gpu_->stream().get());
        }
      }
    });
  }

  void wait() override {
    if (running_) gpu_->context().use([&] { gpu_->stream().finish(); });
    running_ = false;
  }

  std::string profile(std::size_t replays) override {
    std::vector<double> times(code_.phases.size());
    gpu_->context().use([&] {
      for (std::size_t replay = 0; replay < replays; ++replay) {
        for (std::size_t i = 0; i < times.size(); ++i) {
          // The least time leaves out the first replay's loading and any wait for the host.
          const double time = gpu_->stream().time([&] { enqueue_phase(code_.phases[i]); });
          times[i] = replay == 0 ? time : std::min(times[i], time);
        }
      }
    });
    return detail::listing(code_, times);
  }

  std::string listing() const override { return detail::listing(code_); }

  PlanSummary summary() const override {
    PlanSummary summary = summarise(code_.program, 0);
    summary.working_bytes = working_bytes();
    return summary;
  }

 private:
  std::size_t working_bytes() const { return code_.working_size * scalar_bytes(code_.program.precision); }

  void allocate_memory() {
    const Program& program = code_.program;
    memory_ = gpu_->context().allocate(working_bytes(), "the plan");
    const Tensor constants = Tensor({program.constants.size()}, program.constants).to(program.precision);
    with_scalar(program.precision, [&]<class T>(T) {
      gpu_->stream().upload(std::as_bytes(constants.values<T>()),
                            memory_.get() + constants_start(program) * sizeof(T));
    });
  }

  void specialise() {
    Kernels own = specialised_kernels(*gpu_, code_, addresses(), tuning_);
    wait();
    graphs_.clear();
    kernels_ = std::move(own);
    may_specialise_ = warm_ = false;
  }

  std::byte* address_of_array(const Buffer& buffer) const {
    return static_cast<const DeviceArray&>(*code_.program.arrays[buffer.address]).address();
  }

  Addresses addresses() const {
    return {memory_.get(), [this](const Buffer& buffer) { return address_of_array(buffer); }};
  }

  std::byte* address_of(const Operand& operand) const {
    const Program& program = code_.program;
    const Buffer& buffer = program.buffers[operand.buffer];
    const std::size_t scalar = scalar_bytes(program.precision);
    if (buffer.home == Home::store) return address_of_array(buffer) + operand.offset * scalar;
    return memory_.get() + (start_of(program, buffer) + operand.offset) * scalar;
  }

  void enqueue_kernel(const Launch& launch, Kernels::Call call) const {
    std::vector<void*> pointers(call.arguments.size());
    std::ranges::transform(call.arguments, pointers.begin(), [](std::byte*& argument) { return &argument; });
    gpu_->context().driver().launch_kernel(
        call.function, static_cast<unsigned>(launch.blocks), 1, 1, static_cast<unsigned>(launch.threads), 1,
        1, static_cast<unsigned>(launch.shared_bytes), gpu_->stream().get(), pointers.data(), nullptr);
  }

  void enqueue_phase(const Phase& phase) const {
    const std::size_t streams = std::min(phase.products.size(), product_streams);
    for (std::size_t i = 0; i < streams; ++i) gpu_->blas(i).stream().follow(gpu_->stream());
    for (std::size_t i = 0; i < phase.products.size(); ++i) {
      const Gemm& gemm = phase.products[i];
      gpu_->blas(i % streams)
          .multiply(gemm, code_.program.precision, address_of(gemm.a.start), address_of(gemm.b.start),
                    address_of(gemm.c.start));
    }
    if (phase.launch) enqueue_kernel(*phase.launch, kernels_.calls[&phase - code_.phases.data()]);
    for (std::size_t i = 0; i < streams; ++i) gpu_->stream().follow(gpu_->blas(i).stream());
  }

  void enqueue_replays(std::size_t replays) const {
    for (std::size_t replay = 0; replay < replays; ++replay) {
      for (const Phase& phase : code_.phases) enqueue_phase(phase);
    }
  }

  /// The graph of this many replays, captured on first use.
  CUgraphExec graph_of(std::size_t replays) {
    auto found = graphs_.find(replays);
    if (found == graphs_.end()) {
      found = graphs_.emplace(replays, gpu_->stream().capture([&] { enqueue_replays(replays); })).first;
    }
    return found->second.get();
  }

  std::shared_ptr<Gpu> gpu_;
  Code code_;
  Tuning tuning_;
  bool may_specialise_;
  Owned<std::byte*> memory_;
  Kernels kernels_;
  std::map<std::size_t, Owned<CUgraphExec>> graphs_;
  std::size_t replays_ = 0;
  bool warm_ = false;
  bool running_ = false;  // Whether it may have work on the stream.
};

}  // namespace

std::unique_ptr<Executable> load_program(std::shared_ptr<Gpu> gpu, Program program, const Tuning& tuning) {
  return std::make_unique<CudaExecutable>(std::move(gpu), plan_phases(std::move(program), tuning), tuning);
}

}  // namespace tanml::gpu::detail
