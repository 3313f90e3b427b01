#include <fmt/format.h>

#include <cstdio>
#include <fstream>
#include <optional>

#include "bench/workloads.hpp"
#include "common/device.hpp"
#include "common/stopwatch.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::apps {
namespace {

struct Options {
  std::vector<std::string> workloads;
  bool json = false;
  bool profile = false;
  bool predict = false;
  std::string export_folder;
  bool interpret = false;
  DeviceFlags device;
};

/// The rate of a large matrix product, in FLOP a second.
double measure_peak(const autodiff::Device& device) {
  constexpr std::size_t size = 768;
  autodiff::Store store(device);
  store.set("a", autodiff::Random(0).normal_tensor({size, size}));
  const autodiff::Var a = autodiff::Tape().input("a", {size, size});
  autodiff::Plan plan = store.compile({{"product", matmul(a, a)}});
  return plan.summary().flop /
         seconds_per_repeat([&](std::size_t repeats) { plan.run(repeats); }, timed_block_seconds);
}

/// The most memory that this process has held, or 0 where the system does not say.
double peak_megabytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") continue;
  double kibibytes = 0;
  status >> kibibytes;
  return kibibytes * 1024 / 1e6;
}

void run_workload(const WorkloadName& name, const autodiff::Device& device, double peak,
                  const Options& options) {
  Workload workload = make_workload(name);
  workload.options.device = device;
  std::optional<meta::Trainer> trainer;
  const double compile_seconds = seconds_of(
      [&] { trainer.emplace(workload.learner, workload.tasks, std::span<meta::Task>(), workload.options); });
  if (!options.export_folder.empty()) {
    export_inputs(trainer->parameters(), workload.tasks,
                  fmt::format("{}/{}.{}.f32", options.export_folder, name.shape, name.algorithm));
  }
  const double first = trainer->step();
  const double fifth = trainer->step(4);
  const double seconds =
      seconds_per_repeat([&](std::size_t repeats) { trainer->step(repeats); }, timed_block_seconds);
  const autodiff::PlanSummary plan = trainer->plan().summary();

  if (options.json) {
    fmt::print(
        R"({{"peer": "tanml", "shape": "{}", "algorithm": "{}", "us_per_iteration": {:.2f}, "compile_s": {:.4f}, )"
        R"("objectives": [{}, {}], "flop": {}, "peak_mb": {:.1f}}})"
        "\n",
        name.shape, name.algorithm, seconds * 1e6, compile_seconds, first, fifth, plan.flop,
        peak_megabytes());
  } else {
    fmt::print("{:12}{:16}{:12.2f}{:9.1f}{:8.0f} %{:12.1f}{:8}{:14}{:9.1f}\n", name.shape, name.algorithm,
               seconds * 1e6, plan.flop / seconds / 1e9, 100 * plan.flop / seconds / peak,
               compile_seconds * 1e3, plan.stages, plan.instructions,
               static_cast<double>(plan.working_bytes) / 1e6);
  }
  if (options.profile)
    fmt::print("{}\n", trainer->plan().profile(1 + static_cast<std::size_t>(0.1 / seconds)));
  std::fflush(stdout);
}

void run(Options options) {
  if (options.interpret && options.device.name != "cuda") throw UsageError("--interpret needs --device cuda");
  options.device.specialise_after = options.interpret ? SIZE_MAX : 0;
  if (options.predict) {
    if (!options.workloads.empty())
      throw UsageError("--predict has models of its own, and takes no WORKLOAD");
    return time_predictions(options.device.open(), options.json);
  }
  const std::vector<WorkloadName> names = choose_workloads(options.workloads);
  const autodiff::Device device = options.device.open();
  const double peak = options.json ? 0 : measure_peak(device);
  if (!options.json) {
    fmt::print("{}: a large matrix product runs at {:.0f} GFLOP/s, taken as the peak\n", device.description(),
               peak / 1e9);
    fmt::print("{:12}{:16}{:>12}{:>9}{:>10}{:>12}{:>8}{:>14}{:>9}\n", "shape", "algorithm", "us/iteration",
               "GFLOP/s", "of peak", "compile ms", "stages", "instructions", "plan MB");
  }
  for (const WorkloadName& name : names) run_workload(name, device, peak, options);
}

}  // namespace
}  // namespace tanml::apps

int main(int argc, char** argv) {
  using namespace tanml::apps;
  Options options;
  Program program(
      {.name = "tanml-bench",
       .summary = "Times a whole meta-training iteration in float32: objective, meta-gradient and Adam.",
       .example = "tanml-bench sine icu:maml"});
  program.option(
      "WORKLOAD", options.workloads,
      "SHAPE or SHAPE:ALGORITHM, such as sine:maml or tasks-4096; without any, the 20 main workloads");
  program.flag("--json", options.json, "Print a JSON line for each workload");
  program.flag("--profile", options.profile,
               "Also print the time of each stage and instruction on one thread, or of each phase on a GPU");
  program.flag("--predict", options.predict, "Time a loaded model on one new task, in place of training");
  program.flag("--interpret", options.interpret,
               "On a GPU, time the interpreter, which short runs use, in place of specialised kernels");
  program.option("--export", options.export_folder, "Write each workload's inputs there, for a peer to read")
      .value_name("FOLDER");
  options.device.add_to(program);
  program.on_run([&] { run(options); });
  return program.run(argc, argv);
}
