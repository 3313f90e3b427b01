// The host's side: opening a device, memory, replays and failures.
#include <algorithm>
#include <array>
#include <thread>

#include "devices.hpp"
#include "support/messages.hpp"
#include "support/tasks.hpp"
#include "tanml/autodiff/check.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tanml/autodiff/plan.hpp"
#include "tanml/autodiff/random.hpp"
#include "tanml/meta/adapter.hpp"
#include "tanml/meta/model.hpp"
#include "tanml/meta/trainer.hpp"

using namespace tanml;
using namespace tanml::autodiff;
using test::Emulation;
using test::OpenDevice;

namespace {

/// Counts its replays, and takes (F(n), F(n + 1)) a step along the Fibonacci numbers, in each of four arrays.
Plan fibonacci(Store& store) {
  const Tape tape;
  const Var step = tape.constant(Tensor({2, 2}, {0, 1, 1, 1}));
  store.set("count", Tensor({}, {0}));
  std::vector<Assignment> assignments{{"count", tape.input("count", {}) + 1}};
  for (const char* name : {"a", "b", "c", "d"}) {
    store.set(name, Tensor({2, 2}, {1, 0, 0, 1}));
    assignments.push_back({name, matmul(tape.input(name, {2, 2}), step)});
  }
  return store.compile(assignments);
}

void check_replays(const OpenDevice& open) {
  Store store(open(test::everything_large()), Precision::float64);
  Plan plan = fibonacci(store);
  for (const std::size_t replays : {0, 1, 23, 1}) plan.run(replays);
  CHECK_CONTAINS(plan.profile(5), " us  phase 0: kernel in ");
  CHECK(store.get("count").item() == 30);
  for (const char* name : {"a", "b", "c", "d"}) CHECK(store.get(name)[1] == 832040);
  store.set("count", Tensor({}, {100}));
  plan.run(10);
  CHECK(store.get("count").item() == 110);
}

void check_specialising(const OpenDevice& open) {
  std::size_t reports = 0;
  const auto run = [&](std::size_t specialise_after) {
    Store store(open({}, {.specialise_after = specialise_after,
                          .cache_folder = "",
                          .on_compile = [&](std::size_t, std::size_t) { ++reports; }}));
    store.set("x", Random(1).normal_tensor({9, 40}));
    const Var x = Tape().input("x", {9, 40});
    Plan plan = store.compile({{"x", sin(x + matmul(matmul(x, transpose(x)), x) / 40)}});
    const std::size_t before = reports;
    for (const std::size_t replays : {12, 3}) plan.start(replays);
    CHECK(reports == before);
    plan.start(12);
    CHECK((reports > before) == (specialise_after == 15));
    return store.get("x");
  };
  CHECK((run(15) == run(27)));
}

/// The product of the data with itself is kept from one replay to the next.
void check_prologue(const OpenDevice& open) {
  Store store(open({}));
  const Tape tape;
  const Var data = tape.input("data", {40, 40});
  store.set("total", Tensor({}, {0}));
  store.set("data", Tensor::full({40, 40}, 1));
  Plan plan = store.compile({{"total", tape.input("total", {}) + max(matmul(data, data))}});
  CHECK_CONTAINS(plan.listing(), "once, and after a change");
  plan.run(2);
  store.compile({{"data", 2 * data}}).start();
  plan.run(1);
  store.set("data", Tensor::full({40, 40}, 3));
  plan.run(1);
  CHECK(store.get("total").item() == 40 * (1 + 1 + 4 + 9));
}

void check_threads(const OpenDevice& open) {
  const Device device = open(test::everything_large());
  std::vector<Store> stores(2, Store(device, Precision::float64));
  std::vector<Plan> plans;
  plans.reserve(stores.size());
  for (Store& store : stores) plans.push_back(fibonacci(store));
  {
    const std::jthread first([&] { plans[0].run(30); });
    const std::jthread second([&] { plans[1].run(30); });
  }
  for (const Store& store : stores) CHECK(store.get("a")[1] == 832040);
}

void check_out_of_memory(const OpenDevice& open) {
  Store store(open({}));
  store.set("x", Tensor::full({1 << 19, 1}, 1));
  const Var x = Tape().input("x", {1 << 19, 1});
  CHECK_FAILS(store.compile({{"y", x * transpose(x)}}),
              "out of GPU memory: an array of shape (524288, 524288) needs 1048576.0 MiB, but ");
  CHECK_FAILS(store.compile({{"z", max(sin(x * transpose(x)))}}), "out of GPU memory: the plan needs ");
  CHECK(store.get("x")[7] == 1);
}

/// A block's temporaries fit in shared memory only if it asks for more than 48 KiB, and then not all of them.
void check_large_tasks(const OpenDevice& open) {
  const Tensor rows = Random(1).normal_tensor({3, 20000});
  const Tape tape;
  const Var x = tape.input("x", {20000}, tape.task_axis(3));
  const std::vector<Assignment> result{{"y", sin(x) * sum(sin(x)) + cos(x) * max(cos(x))}};
  const auto run = [&](const Device& device) {
    Store store(device);
    store.set_tasks("x", rows);
    Plan plan = store.compile(result);
    plan.run();
    return std::pair(store.get("y"), plan.listing());
  };
  for (const Device& device : open.both({.task_work = SIZE_MAX / 8})) {
    const auto [values, listing] = run(device);
    CHECK_CONTAINS(listing, "bytes of shared memory, spills");
    CHECK(relative_error(values, run(reference_device()).first) <= 1e-4);
  }
}

/// If such a call fails, what it was to release stays behind.
bool is_part_of_release(const std::string& call) {
  const std::array words{"Destroy", "Free", "Unload", "PushCurrent"};
  return std::any_of(words.begin(), words.end(),
                     [&](const char* word) { return call.find(word) != std::string::npos; });
}

}  // namespace

TEST_ON_BOTH("each replay starts from the last one's results", Cubins::no, check_replays)
TEST_ON_BOTH("a plan is specialised after so many replays and no bit changes", Cubins::no, check_specialising)
TEST_ON_BOTH("what a plan keeps of its data is made again when they change", Cubins::no, check_prologue)
TEST_ON_BOTH("two threads can share a device", Cubins::no, check_threads)
TEST_ON_BOTH("running out of memory names the size needed", Cubins::no, check_out_of_memory)
TEST_ON_BOTH("temporaries too large for shared memory spill", Cubins::yes, check_large_tasks)

TEST_SUITE("gpu-host") {
  TEST_CASE_FIXTURE(Emulation, "replays are graph launches that copy nothing to or from the host") {
    Store store(open(test::everything_large()));
    Plan plan = fibonacci(store);
    plan.run(12);
    const emulator::Controls before = machine;
    plan.run(31);
    CHECK(machine.graph_launches - before.graph_launches == 3 + 1);
    CHECK(machine.kernel_launches == before.kernel_launches);
    CHECK(machine.copies == before.copies);
    CHECK(machine.live_handles == before.live_handles);
  }

  TEST_CASE_FIXTURE(Emulation, "TF32 is off unless asked for") {
    for (const bool allowed : {false, true}) {
      Store store(open(test::everything_large(), {.allow_tf32 = allowed}));
      fibonacci(store).run();
      CHECK(machine.tf32_products == (allowed ? 4 : 0));
    }
  }

  TEST_CASE_FIXTURE(Emulation, "a failure of any call is reported by name") {
    machine.architecture = 80;  // For small workspaces.
    // Returns the number of calls before the device itself is closed, after which nothing could report a
    // failure.
    const auto use_device = [&] {
      Store store(open(test::everything_large(), {.specialise_after = 2}));
      {
        Plan plan = fibonacci(store);
        plan.run(2);
        plan.run(1);
        plan.profile(1);
      }
      store.get("count");
      return machine.calls;
    };
    const std::size_t calls = use_device();
    for (machine.failing_call = 1; machine.failing_call <= calls; ++machine.failing_call) {
      machine.calls = 0;
      std::string message = "nothing was thrown";
      try {
        use_device();
      } catch (const Error& error) {
        message = error.what();
      }
      CHECK_CONTAINS(message, (machine.failed_function + " failed: ").c_str());
      CHECK_MESSAGE(std::exchange(machine.live_handles, 0) <= (is_part_of_release(message) ? 1 : 0), message);
    }
  }

  TEST_CASE_FIXTURE(Emulation, "each GPU is described and can be chosen") {
    machine.gpus = 2;
    const std::vector<std::string> expected{"cuda (Emulator 0, sm_90, 80 GiB)",
                                            "cuda (Emulator 1, sm_90, 80 GiB)"};
    CHECK(gpu::detail::list_devices(libraries()) == expected);
    CHECK(open({}, {.index = 1}).description() == expected[1]);
    CHECK_FAILS(open({}, {.index = 2}), "index is 2, but must be below 2");
  }

  TEST_CASE_FIXTURE(Emulation, "a machine that cannot run the back end says why") {
    const auto open_with = [](const gpu::detail::LibraryNames& names) {
      return gpu::detail::open_device({.cache_folder = ""}, names, {});
    };
    const std::string emulator = libraries().driver;
    CHECK_FAILS(open_with({"absent.so", emulator, emulator}),
                "no usable GPU: the NVIDIA driver was not found (absent.so");
    CHECK_FAILS(open_with({emulator, "absent.so", emulator}), "the CUDA toolkit's cuBLAS was not found");
    CHECK_FAILS(open_with({emulator, emulator, "absent.so"}), "the CUDA toolkit's NVRTC was not found");
    CHECK_FAILS(open_with({"libm.so.6", emulator, emulator}),
                "libm.so.6 is too old for this build: it lacks cuInit");
    machine.architecture = 70;
    CHECK_FAILS(open(), "the GPU is sm_70, but CUDA");
    machine.driver_version = 11040;
    CHECK_FAILS(open(), "the NVIDIA driver supports CUDA 11.4, but this build needs CUDA");
    machine.gpus = 0;
    CHECK_FAILS(open(), "no usable GPU: cuInit failed: no CUDA-capable device is detected");
  }

  TEST_CASE_FIXTURE(Emulation, "a GPU newer than NVRTC is given PTX") {
    machine.architecture = 130;
    Store store(open());
    fibonacci(store).run();
    CHECK(machine.architecture_option == "--gpu-architecture=compute_100");
    CHECK(store.get("count").item() == 1);
  }

  TEST_CASE_FIXTURE(Emulation, "a plan too long to compile quickly stays with the interpreter") {
    Store store(open({}, {.specialise_after = 0}));
    store.set("x", Tensor({1}, {0}));
    Var x = Tape().input("x", {1});
    for (int link = 0; link < 2001; ++link) x = x + 1;
    store.compile({{"y", x}}).run();
    CHECK(store.get("y")[0] == 2001);
    REQUIRE(machine.sources.size() == 1);
    CHECK_CONTAINS(machine.sources[0], "phase_from_tables");
  }

  TEST_CASE_FIXTURE(Emulation,
                    "a job too large for the GPU is held against the GPU's memory and told what to do") {
    machine.computes = false;
    machine.memory_bytes = 1 << 20;
    CHECK_FAILS(meta::Model::train(test::sine_table(300, 4, 60), {}, {.device = open()}),
                " of 1.0 MiB are free: use --batch");
  }

  TEST_CASE_FIXTURE(Emulation, "new tasks that do not fit in one batch go in several") {
    const meta::Learner learner{.predictor = meta::make_mlp({.widths = {1, 2000, 1}}),
                                .algorithm = meta::make_maml({.alpha = 1e-4})};
    const std::vector<meta::Task> tasks = test::sine_tasks(17, 8, 8);
    const meta::Parameters parameters = meta::Trainer(learner, tasks, {}, {}).parameters();
    const Device device = open();
    machine.memory_bytes = 3 << 20;
    const std::vector<double> losses = meta::Adapter(learner, parameters, device).losses(tasks);
    CHECK(machine.synchronisations > 2);
    CHECK(relative_error(Tensor({17}, losses),
                         Tensor({17}, meta::Adapter(learner, parameters).losses(tasks))) <= 1e-4);
  }

  TEST_CASE("NVIDIA's own libraries have every function that is imported") {
    CHECK_NOTHROW(gpu::detail::Driver{TANML_CUDA_DRIVER_STUB});
    const gpu::detail::Cublas cublas(gpu::detail::LibraryNames().cublas);
    CHECK_CONTAINS(cublas.explain(CUBLAS_STATUS_ALLOC_FAILED), "CUBLAS_STATUS_ALLOC_FAILED");
  }
}
