#include "host/cgroups.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>

namespace tanml::autodiff::detail {
namespace {

namespace fs = std::filesystem;

bool lists_controller(const std::string& list, const std::string& controller) {
  return (',' + list + ',').find(',' + controller + ',') != std::string::npos;
}

struct Cgroup {
  fs::path path;
  bool version_2;
};

/// A line is like "4:cpu,cpuacct:/a/b". Version 2 names no controller, and has those that version 1 leaves.
std::optional<Cgroup> own_cgroup(const fs::path& root, const std::string& controller) {
  std::optional<Cgroup> unified;
  std::ifstream file(root / "proc/self/cgroup");
  for (std::string id, list, path;
       std::getline(file, id, ':') && std::getline(file, list, ':') && std::getline(file, path);) {
    if (lists_controller(list, controller)) return Cgroup{path, false};
    if (list.empty()) unified = Cgroup{path, true};
  }
  return unified;
}

/// mountinfo has a backslash and three octal digits for a space or a backslash.
fs::path mountinfo_path(std::string text) {
  for (auto at = text.find('\\'); at < text.size() && at + 4 <= text.size(); at = text.find('\\', at + 1)) {
    int code = 0;
    std::from_chars(text.data() + at + 1, text.data() + at + 4, code, 8);
    text.replace(at, 4, 1, static_cast<char>(code));
  }
  return text;
}

std::vector<fs::path> cgroup_folders(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> folders;
  const std::optional<Cgroup> group = own_cgroup(root, controller);
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string line; group && std::getline(mounts, line);) {
    // As in "37 36 0:33 /top /sys/fs/cgroup/cpu rw shared:9 - cgroup none rw,cpu".
    std::istringstream fields(line);
    std::string other, top, mount_point, type, options;
    fields >> other >> other >> other >> top >> mount_point;
    while (fields >> other && other != "-") continue;
    fields >> type >> other >> options;
    if (group->version_2 ? type != "cgroup2" : type != "cgroup" || !lists_controller(options, controller))
      continue;

    folders.push_back(root / mountinfo_path(mount_point).relative_path());
    const fs::path below = group->path.lexically_relative(mountinfo_path(top));
    // A container may be told a path that is not under its mount. The mount is then its group.
    if (below == "." || std::ranges::count(below, "..") > 0) continue;
    for (const fs::path& part : below) folders.push_back(folders.back() / part);
  }
  return folders;
}

/// 0 where the file has "max" or -1, which both mean no limit, or is not there.
std::size_t next_limit(std::istream& file) {
  std::int64_t number = 0;
  return file >> number && number > 0 ? number : 0;
}

std::size_t limit_in(const fs::path& path) {
  std::ifstream file(path);
  return next_limit(file);
}

/// Version 1 also tells of the groups that a container cannot see.
std::size_t inherited_memory_limit(const fs::path& folder) {
  std::ifstream file(folder / "memory.stat");
  for (std::string word; file >> word && word != "hierarchical_memory_limit";) continue;
  return next_limit(file);
}

std::size_t quota_in_cores(std::size_t quota, std::size_t period) {
  return period == 0 ? 0 : (quota + period - 1) / period;
}

/// Of a list like "0-3,8".
std::size_t count_listed_cores(const fs::path& path) {
  std::ifstream file(path);
  std::size_t count = 0;
  for (std::size_t first = 0; file >> first; file.ignore()) {
    std::size_t last = first;
    if (file.peek() == '-') file.ignore() >> last;
    count += last - first + 1;
  }
  return count;
}

void tighten(std::size_t& least, std::size_t limit) {
  if (limit > 0) least = std::min(least, limit);
}

}  // namespace

Cgroups::Cgroups(const fs::path& root)
    : memory_(cgroup_folders(root, "memory")),
      cpu_(cgroup_folders(root, "cpu")),
      cpuset_(cgroup_folders(root, "cpuset")) {}

std::size_t Cgroups::memory_bytes() const {
  std::size_t least = SIZE_MAX;
  for (const fs::path& folder : memory_) {
    tighten(least, limit_in(folder / "memory.max"));
    tighten(least, limit_in(folder / "memory.limit_in_bytes"));
  }
  if (!memory_.empty()) tighten(least, inherited_memory_limit(memory_.front()));
  return least;
}

std::size_t Cgroups::cores() const {
  std::size_t least = SIZE_MAX;
  for (const fs::path& folder : cpu_) {
    std::ifstream quota_and_period(folder / "cpu.max");
    const std::size_t quota = next_limit(quota_and_period);
    tighten(least, quota_in_cores(quota, next_limit(quota_and_period)));
    tighten(least,
            quota_in_cores(limit_in(folder / "cpu.cfs_quota_us"), limit_in(folder / "cpu.cfs_period_us")));
  }
  for (const fs::path& folder : cpuset_) {
    tighten(least, count_listed_cores(folder / "cpuset.cpus.effective"));
    tighten(least, count_listed_cores(folder / "cpuset.cpus"));
  }
  return least;
}

}  // namespace tanml::autodiff::detail
