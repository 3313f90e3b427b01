#include "executable.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "array.hpp"

namespace tanml::gpu::detail {
namespace {

/// The products of a phase are dealt out to this many streams, to run side by side.
constexpr std::size_t product_streams = 3;

/// A long run launches this many replays as one graph, which saves the gaps between graphs.
constexpr std::size_t replays_per_graph = 10;

class CudaExecutable final : public Executable {
 public:
  CudaExecutable(std::shared_ptr<Gpu> gpu, Code code) : gpu_(std::move(gpu)), code_(std::move(code)) {
    // Memory comes first, so that a plan that is too large is refused before the wait for the compiler.
    gpu_->context().use([&] { allocate_memory(); });
    const std::string image = gpu_->compiler().compile(code_.source);
    gpu_->context().use([&] { load_kernels(image); });
  }

  void run(std::size_t replays) override {
    gpu_->context().use([&] {
      // The first replay is not captured. It lets the driver and cuBLAS do whatever they leave until first
      // use, and a plan that runs once needs no graph.
      if (!warm_ && replays > 0) {
        enqueue_replays(1);
        gpu_->stream().finish();
        warm_ = true;
        --replays;
      }
      for (const std::size_t length : {replays_per_graph, std::size_t{1}}) {
        for (; replays >= length; replays -= length) {
          gpu_->context().driver().launch_graph(graph_of(length), gpu_->stream().get());
        }
      }
      gpu_->stream().finish();
    });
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
    summary.working_bytes =
        (spill_start(code_.program) + code_.spill_size) * scalar_bytes(code_.program.precision);
    return summary;
  }

 private:
  void allocate_memory() {
    const Program& program = code_.program;
    memory_ = gpu_->context().allocate(summary().working_bytes, "the plan");
    const Tensor constants = Tensor({program.constants.size()}, program.constants).to(program.precision);
    with_scalar(program.precision, [&]<class T>(T) {
      gpu_->stream().upload(std::as_bytes(constants.values<T>()),
                            memory_.get() + constants_start(program) * sizeof(T));
    });
  }

  void load_kernels(const std::string& image) {
    const Driver& driver = gpu_->context().driver();
    module_ = gpu_->context().make(driver.load_module, driver.unload_module, image.data());
    for (const Phase& phase : code_.phases) {
      if (!phase.kernel) continue;
      CUfunction& function = functions_[phase.kernel->name];
      driver.get_function(&function, module_.get(), phase.kernel->name.c_str());
      // A kernel gets more than 48 KiB only if it asks.
      driver.set_function_attribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                    static_cast<int>(phase.kernel->shared_bytes));
    }
  }

  std::byte* address_of(const Operand& operand) const {
    const Program& program = code_.program;
    const Buffer& buffer = program.buffers[operand.buffer];
    const std::size_t scalar = scalar_bytes(program.precision);
    if (buffer.home != Home::store)
      return memory_.get() + (start_of(program, buffer) + operand.offset) * scalar;
    return static_cast<const DeviceArray&>(*program.arrays[buffer.address]).address() +
           operand.offset * scalar;
  }

  void enqueue_kernel(const Kernel& kernel) const {
    std::vector<std::byte*> arguments{memory_.get(), memory_.get()};
    for (const BufferId array : kernel.arrays) arguments.push_back(address_of({.buffer = array}));
    std::vector<void*> pointers(arguments.size());
    std::transform(arguments.begin(), arguments.end(), pointers.begin(),
                   [](std::byte*& argument) { return &argument; });
    gpu_->context().driver().launch_kernel(functions_.at(kernel.name), static_cast<unsigned>(kernel.blocks),
                                           1, 1, static_cast<unsigned>(kernel.threads), 1, 1,
                                           static_cast<unsigned>(kernel.shared_bytes), gpu_->stream().get(),
                                           pointers.data(), nullptr);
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
    if (phase.kernel) enqueue_kernel(*phase.kernel);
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
  Owned<std::byte*> memory_;
  Owned<CUmodule> module_;
  std::map<std::string, CUfunction> functions_;
  std::map<std::size_t, Owned<CUgraphExec>> graphs_;
  bool warm_ = false;
};

}  // namespace

std::unique_ptr<Executable> load_code(std::shared_ptr<Gpu> gpu, Code code) {
  return std::make_unique<CudaExecutable>(std::move(gpu), std::move(code));
}

}  // namespace tanml::gpu::detail
