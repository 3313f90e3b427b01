// The limits on memory and cores, on mock files of /proc and /sys.
#include <doctest/doctest.h>

#include <cstdint>

#include "host/limits.hpp"
#include "support/scratch.hpp"

namespace tanml::autodiff::detail {
namespace {

class MockHost {
 protected:
  void use_version_2(const std::string& group) const {
    root_.write("proc/self/cgroup", "0::" + group + '\n');
    root_.write("proc/self/mountinfo",
                "22 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
                "30 22 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n");
  }

  /// As systemd has it, beside a tree of version 2 with no controllers. `top` is the group that is mounted.
  void use_version_1(const std::string& group, const std::string& top = "/") const {
    root_.write("proc/self/cgroup",
                "5:cpuset:" + group + "\n4:memory:" + group + "\n3:cpu,cpuacct:" + group + "\n0::/other\n");
    std::string mounts = "30 22 0:26 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n";
    for (const char* name : {"cpuset", "memory", "cpu,cpuacct"})
      mounts.append("31 22 0:27 ")
          .append(top)
          .append(" /sys/fs/cgroup/")
          .append(name)
          .append(" rw - cgroup cgroup rw,")
          .append(name) += '\n';
    root_.write("proc/self/mountinfo", mounts);
  }

  void set(const std::string& file, const std::string& value) const {
    root_.write("sys/fs/cgroup/" + file, value + '\n');
  }

  std::size_t memory() const { return Cgroups(root_.path()).memory_bytes(); }
  /// On a host with 64 cores.
  std::size_t threads(std::size_t in_mask = 64, std::size_t processes = 1) const {
    return share_of_cores({.online = 64, .own = in_mask}, Cgroups(root_.path()), processes);
  }

 private:
  test::Scratch root_;
};

TEST_CASE_FIXTURE(MockHost, "without cgroups or their limits the whole host is free") {
  CHECK(memory() == SIZE_MAX);
  CHECK(threads() == 64);
  use_version_2("/job");
  set("job/memory.max", "max");
  set("job/cpu.max", "max 100000");
  set("job/cpuset.cpus", "");
  CHECK(memory() == SIZE_MAX);
  CHECK(threads() == 64);
}

TEST_CASE_FIXTURE(MockHost, "the memory limit is the least of a cgroup's and its ancestors'") {
  use_version_2("/slurm/job:7/step");
  set("slurm/memory.max", "9000");
  set("slurm/job:7/memory.max", "5000");
  set("slurm/job:7/step/memory.max", "max");
  set("slurm/other/memory.max", "1000");
  CHECK(memory() == 5000);

  use_version_1("/slurm/job/step");
  set("memory/memory.limit_in_bytes", "9223372036854771712");
  set("memory/slurm/job/memory.limit_in_bytes", "6000000000");
  set("memory/slurm/job/step/memory.limit_in_bytes", "7000000000");
  CHECK(memory() == 6'000'000'000);
}

TEST_CASE_FIXTURE(MockHost, "a container's limit is found wherever its cgroup is mounted") {
  set("memory/memory.limit_in_bytes", "4000");
  set("memory/inner/memory.limit_in_bytes", "3000");
  use_version_1("/docker/abc", "/docker/abc");
  CHECK(memory() == 4000);
  use_version_1("/docker/abc");
  CHECK(memory() == 4000);
  use_version_1("/inner", "/docker/abc");
  CHECK(memory() == 4000);
  use_version_1(R"(/a\x2db/inner)", R"(/a\134x2db)");
  CHECK(memory() == 3000);
  set("memory/memory.stat", "cache 7\nhierarchical_memory_limit 2000\ntotal_cache 7");
  CHECK(memory() == 2000);

  use_version_2("/../outside");
  set("memory.max", "8000");
  set("../outside/memory.max", "1");
  CHECK(memory() == 8000);
}

TEST_CASE_FIXTURE(MockHost, "a CPU quota on any ancestor bounds the threads, and is rounded up") {
  use_version_2("/pod/box");
  set("pod/cpu.max", "200000 100000");
  set("pod/box/cpu.max", "800000 100000");
  CHECK(threads() == 2);
  CHECK(threads(1) == 1);
  set("pod/cpu.max", "125000 50000");
  CHECK(threads() == 3);
  set("pod/box/cpu.max", "10000 100000");
  CHECK(threads() == 1);

  use_version_1("/pod/box");
  for (const std::string group : {"pod", "pod/box"}) {
    set("cpu,cpuacct/" + group + "/cpu.cfs_quota_us", "-1");
    set("cpu,cpuacct/" + group + "/cpu.cfs_period_us", "100000");
  }
  CHECK(threads() == 64);
  set("cpu,cpuacct/pod/cpu.cfs_quota_us", "200000");
  CHECK(threads() == 2);
}

TEST_CASE_FIXTURE(MockHost, "processes divide the cores of their job, but not a mask that is their share") {
  CHECK(threads(64, 4) == 16);
  CHECK(threads(16, 4) == 16);
  CHECK(threads(32, 8) == 8);
  CHECK(threads(64, 100) == 1);
  use_version_2("/job");
  set("job/cpuset.cpus.effective", "0-5,8,32-36");
  CHECK(threads(12, 4) == 3);
}

}  // namespace
}  // namespace tanml::autodiff::detail
