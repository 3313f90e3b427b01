#include "experiments/runner/jobs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include "common/progress.hpp"
#include "experiments/runner/journal.hpp"
#include "tanml/meta/io.hpp"

namespace tanml::apps::experiments {
namespace {

struct Job {
  const Setting* setting;
  const Method* method;
  std::uint64_t seed;
  bool detailed;
  std::string key;
  Metric metric;
};

/// So that a journal is never taken for one of other data.
std::string checksum_of(const Draw& draw) {
  std::vector<meta::Tensor> tensors;
  for (const Tasks* tasks : {&draw.training, &draw.validation, &draw.test}) {
    for (const auto& [support, query] : *tasks)
      tensors.insert(tensors.end(), {support.x, support.y, query.x, query.y});
  }
  return meta::checksum_of_values(tensors);
}

/// Seed by seed, so that the progress made is a fair guide to the time left.
std::vector<Job> list_jobs(const Results& results, const std::string& device) {
  std::vector<Job> first_run;
  std::map<std::string, std::string> checksums;
  for (const ResultTable& table : results.experiment.tables) {
    for (const Setting& setting : table.settings) {
      std::string& checksum = checksums[setting.name];
      if (checksum.empty()) checksum = checksum_of(setting.draw(0));
      for (const Row& row : table.rows) {
        const std::string key =
            fmt::format("{}; {}; tasks {}; {} iterations; {}; version {}", setting.name, row.method.name,
                        checksum, results.protocol.iterations, device, TANML_VERSION);
        const bool detailed = table.illustrated && &setting == table.settings.data();
        if (std::ranges::count(first_run, key, &Job::key) == 0)
          first_run.push_back(
              {&setting, &row.method, results.seed, detailed, key, results.experiment.metric_of(table)});
      }
    }
  }
  std::vector<Job> jobs;
  for (std::size_t run = 0; run < results.protocol.runs; ++run) {
    for (Job job : first_run) {
      job.seed += run;
      job.detailed = job.detailed && run == 0;
      job.key += fmt::format("; seed {}{}", job.seed, job.detailed ? " in detail" : "");
      jobs.push_back(std::move(job));
    }
  }
  return jobs;
}

/// Runs jobs on the threads of this process, and shows how far they have got.
class Workers {
 public:
  Workers(const Results& results, DeviceFlags flags, std::size_t jobs, bool shows_progress)
      : results_(results), jobs_(jobs), shows_progress_(shows_progress) {
    flags.threads = thread_count(flags.threads);
    count_ = flags.name == "cpu" ? std::clamp<std::size_t>(jobs, 1, flags.threads) : 1;
    flags.threads /= count_;
    device_ = flags.open();
  }

  /// Hands each job's line of the journal to `finished`, one at a time.
  void run(std::span<const Job> jobs, const std::function<void(const std::string&)>& finished) {
    std::atomic<std::size_t> next = 0;
    std::exception_ptr failure;
    const auto work = [&] {
      try {
        for (std::size_t index = next++; index < jobs.size(); index = next++) {
          const std::string line = journal_line(jobs[index].key, attempt(jobs[index]));
          const std::lock_guard lock(mutex_);
          finished(line);
        }
      } catch (...) {
        next = jobs.size();
        const std::lock_guard lock(mutex_);
        failure = std::current_exception();
      }
    };
    {
      std::vector<std::jthread> threads;
      while (threads.size() + 1 < count_) threads.emplace_back(work);
      work();
    }
    if (failure) std::rethrow_exception(failure);
  }

 private:
  Outcome attempt(const Job& job) {
    double reported = 0;
    const auto progress = [&](double share) {
      constexpr double steps = 1000;
      const std::lock_guard lock(mutex_);
      done_ += share - std::exchange(reported, share);
      if (!shows_progress_) return;
      bar_.update(static_cast<std::size_t>(steps * done_), static_cast<std::size_t>(steps) * jobs_,
                  fmt::format("{}: {}", job.setting->name, job.method->name));
    };
    Outcome outcome =
        attempt_method(*job.method, job.setting->draw(job.seed),
                       {job.metric, results_.protocol.iterations, job.seed, job.detailed, device_, progress});
    progress(1);
    return outcome;
  }

  const Results& results_;
  autodiff::Device device_;
  std::size_t count_ = 1;
  std::size_t jobs_;

  std::mutex mutex_;
  double done_ = 0;  // In jobs, with the share done of those under way.
  bool shows_progress_;
  ProgressBar bar_;
};

}  // namespace

void run_jobs(Results& results, const std::filesystem::path& journal_path, const DeviceFlags& device,
              const Cluster& cluster) {
  const std::vector<Job> jobs = list_jobs(results, device.name);
  std::optional<Journal> journal;
  if (cluster.leads()) journal.emplace(journal_path);
  std::string lines = cluster.join(journal ? journal->earlier_lines() : "");

  const Outcomes earlier = parse_journal(lines);
  std::vector<Job> own;
  std::size_t waiting = 0;
  for (const Job& job : jobs) {
    if (!earlier.contains(job.key) && waiting++ % cluster.size() == cluster.rank()) own.push_back(job);
  }
  if (cluster.leads() && waiting < jobs.size()) {
    note(fmt::format("{} of the {} runs are taken from {}.", jobs.size() - waiting, jobs.size(),
                     journal_path.string()));
  }

  const auto keep = [&](const std::string& finished) {
    if (journal) journal->append(finished);
    lines += finished;
  };
  Workers workers(results, device, own.size(), cluster.leads());
  if (cluster.size() == 1) workers.run(own, keep);
  // The ranks hand in their runs after each round: seldom enough that they do not wait much for each other.
  constexpr std::size_t round = 16;
  for (std::size_t begin = 0; cluster.size() > 1 && begin * cluster.size() < waiting; begin += round) {
    const std::span<const Job> rest = std::span(own).subspan(std::min(begin, own.size()));
    std::string finished;
    workers.run(rest.first(std::min(round, rest.size())), [&](const std::string& line) { finished += line; });
    keep(cluster.join(finished));
  }

  const Outcomes outcomes = parse_journal(lines);
  for (const Job& job : jobs)
    results.cells[{job.setting->name, job.method->name}].runs.push_back(outcomes.at(job.key));
}

}  // namespace tanml::apps::experiments
