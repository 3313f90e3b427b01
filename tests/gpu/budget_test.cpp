// What ordinary jobs ask of the compiler and the GPU, counted on an emulator that computes nothing.
#include <regex>
#include <sstream>

#include "bench/workloads.hpp"
#include "devices.hpp"
#include "support/scratch.hpp"
#include "support/tasks.hpp"
#include "tanml/meta/adapter.hpp"
#include "tanml/meta/model.hpp"

using namespace tanml;

namespace {

struct Counting : test::Emulation {
  Counting() { machine.computes = false; }

  struct Costs {
    std::size_t plans = 0;
    std::size_t sources = 0;
    std::size_t source_bytes = 0;
    std::size_t synchronisations = 0;
  };

  /// Of a job on a device of its own, as in a run of a program.
  Costs costs_of(const std::function<void(const meta::RunOptions&)>& job,
                 const gpu::CudaOptions& options = {}) {
    machine.plans = machine.synchronisations = 0;
    machine.sources.clear();
    job({.device = open({}, options)});
    Costs costs{machine.plans, machine.sources.size(), 0, machine.synchronisations};
    for (const std::string& source : machine.sources) costs.source_bytes += source.size();
    return costs;
  }

  static std::string listing_of(const apps::WorkloadName& name, const gpu::CudaOptions& options = {}) {
    apps::Workload workload = apps::make_workload(name);
    workload.options.device = open({}, options);
    const std::string all =
        meta::Trainer(workload.learner, workload.tasks, {}, workload.options).plan().listing();
    return all.substr(all.starts_with("once") ? all.find("in each replay:") : 0);
  }
};

/// Tasks of 4 to 60 rows.
meta::Table ordinary_table(std::size_t tasks) { return test::sine_table(tasks, 4, 60); }

struct PhaseSize {
  /// The most loop iterations of one instruction over all its tasks. It leaves out cuBLAS, and distances,
  /// whose last loop seldom runs.
  std::size_t work = 0;
  std::size_t blocks = 0;
  std::size_t team = 0;  ///< The smallest.
};

std::vector<PhaseSize> phases_in(const std::string& listing) {
  const std::regex stage(R"(^phase (\d+): (?:(\d+) tasks in|\d+ elements of each of (\d+))?)");
  const std::regex launch(R"(^  phase (\d+): kernel in (\d+) blocks of \d+ threads, teams of (\d+))");
  std::vector<PhaseSize> phases;
  std::size_t tasks = 1;
  std::istringstream lines(listing);
  std::smatch found;
  for (std::string line; std::getline(lines, line);) {
    if (std::regex_search(line, found, stage)) {
      phases.resize(std::stoul(found[1]) + 1);
      tasks = found[2].matched || found[3].matched ? std::stoul(found.str(2) + found.str(3)) : 1;
      if (line.ends_with("wide") || line.ends_with("at once")) tasks = 0;
    } else if (std::regex_search(line, found, launch)) {
      phases.at(std::stoul(found[1])).blocks = std::stoul(found[2]);
      phases.at(std::stoul(found[1])).team = std::stoul(found[3]);
    } else if (const std::size_t over = line.rfind(" over ");
               over != std::string::npos && line.find("finish_distances") == std::string::npos) {
      std::istringstream extent(line.substr(over + 6));
      std::size_t work = tasks;
      for (std::string length; std::getline(extent, length, 'x');) work *= std::stoul(length);
      phases.back().work = std::max(phases.back().work, work);
    }
  }
  return phases;
}

}  // namespace

TEST_SUITE("gpu-budget") {
  TEST_CASE_FIXTURE(Counting, "an ordinary table needs few plans and little source and then none") {
    const test::Scratch folder;
    const meta::Table table = ordinary_table(300);
    const meta::Model model = meta::Model::train(table, {.iterations = 2});
    const auto train = [&](const meta::RunOptions& run) { meta::Model::train(table, {}, run); };
    const auto evaluate = [&](const meta::RunOptions& run) { model.evaluate(table, {}, run); };

    const Costs training = costs_of(train, {.cache_folder = folder / "kernels"});
    CHECK(training.plans <= 30);
    // The interpreter, in each precision.
    CHECK(training.sources == 2);
    CHECK(training.source_bytes <= 50'000);
    const Costs evaluating = costs_of(evaluate);
    CHECK(evaluating.plans <= 12);
    CHECK(evaluating.source_bytes <= 50'000);
    CHECK(costs_of(train, {.cache_folder = folder / "kernels"}).sources == 0);
    CHECK(costs_of(evaluate, {.cache_folder = folder / "kernels"}).sources == 0);
  }

  TEST_CASE_FIXTURE(Counting, "ten times the tasks are no more to wait for") {
    meta::Settings settings{.algorithm = meta::AlgorithmKind::tanml, .iterations = 50};
    settings.landmarks = 64;
    settings.batch = 128;
    std::vector<Costs> training;
    std::vector<Costs> evaluating;
    const meta::Model model = meta::Model::train(ordinary_table(20), {.iterations = 2});
    for (const std::size_t tasks : {600, 6000}) {
      const meta::Table table = ordinary_table(tasks);
      training.push_back(
          costs_of([&](const meta::RunOptions& run) { meta::Model::train(table, settings, run); }));
      // Within one piece of a table, which is 32,768 rows.
      evaluating.push_back(
          costs_of([&](const meta::RunOptions& run) { model.evaluate(ordinary_table(tasks / 8), {}, run); }));
    }
    CHECK(training[0].synchronisations <= 250);
    CHECK(evaluating[0].synchronisations <= 30);
    // Among more tasks, some may fall into another size class.
    constexpr std::size_t two_more_batches = 8;
    CHECK(training[1].synchronisations <= training[0].synchronisations + two_more_batches);
    CHECK(evaluating[1].synchronisations <= evaluating[0].synchronisations + two_more_batches);
  }

  TEST_CASE_FIXTURE(Counting, "the host does not wait between the batches of a run") {
    const auto train = [&](std::size_t iterations) {
      return costs_of([&](const meta::RunOptions& run) {
        const meta::TaskGenerator generator = [](autodiff::Random& random) {
          return test::sine_tasks(1, 4, 4, random.below(100))[0];
        };
        meta::Trainer(test::small_learner(meta::make_maml()), {}, {},
                      {.batches = meta::fresh_tasks(generator), .device = run.device})
            .step(iterations);
      });
    };
    CHECK(train(100).synchronisations == train(2).synchronisations);
  }

  TEST_CASE_FIXTURE(Counting, "an iteration at sine is a few phases of a little source") {
    for (const auto& [text, most] :
         {std::pair("maml", 3U), {"meta_sgd", 3}, {"tanml_cosine", 10}, {"tanml_gaussian", 10}}) {
      const std::string algorithm = text;
      std::size_t phases = 0;
      const Costs costs = costs_of([&](const meta::RunOptions&) {
        phases = phases_in(listing_of({"sine", algorithm}, {.specialise_after = 0})).size();
      });
      CAPTURE(algorithm);
      CHECK(phases > 0);
      CHECK(phases <= most);
      CHECK(costs.source_bytes <= 200'000);
    }
  }

  TEST_CASE_FIXTURE(Counting, "a heavy kernel has a block for nearly every one of the 132 multiprocessors") {
    for (const apps::WorkloadName& name : apps::choose_workloads({"omniglot", "conv:maml", "sine-wide"})) {
      std::size_t heavy = 0;
      for (const PhaseSize& phase : phases_in(listing_of(name))) {
        if (phase.work < 4'000'000) continue;
        ++heavy;
        CHECK_MESSAGE(phase.blocks >= 128, name.shape, ":", name.algorithm);
      }
      CHECK_MESSAGE(heavy > 0, name.shape, ":", name.algorithm);
    }
  }

  TEST_CASE_FIXTURE(Counting, "each of many tiny tasks has a part of a warp") {
    const std::vector<meta::Task> tasks = test::sine_tasks(16'384, 2, 2);
    const meta::Learner learner{.predictor = meta::make_mlp({.widths = {1, 4, 1}}),
                                .algorithm = meta::make_maml()};
    const std::string listing = meta::Trainer(learner, tasks, {}, {.device = open()}).plan().listing();
    CHECK(phases_in(listing).at(0).team < 32);
  }
}
