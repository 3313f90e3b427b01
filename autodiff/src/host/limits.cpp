#include "host/limits.hpp"

#include <omp.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "tanml/autodiff/device.hpp"

namespace tanml::autodiff {
namespace {

/// The mounts are many, so they are searched once. The limits themselves are read each time.
const detail::Cgroups& own_cgroups() {
  static const detail::Cgroups groups;
  return groups;
}

}  // namespace

std::size_t detail::share_of_cores(HostCores cores, const Cgroups& groups, std::size_t processes) {
  const std::size_t share = std::min(cores.online, groups.cores()) / std::max<std::size_t>(processes, 1);
  return std::max<std::size_t>(std::min(share, cores.own), 1);
}

std::size_t default_threads(std::size_t processes) {
  const auto of_openmp = static_cast<std::size_t>(omp_get_max_threads());
  if (const char* asked = std::getenv("OMP_NUM_THREADS"); asked != nullptr && std::atoi(asked) > 0)
    return of_openmp;
  const detail::HostCores cores{.online = static_cast<std::size_t>(sysconf(_SC_NPROCESSORS_ONLN)),
                                .own = static_cast<std::size_t>(omp_get_num_procs())};
  // The program around the library may have called omp_set_num_threads.
  return std::min(of_openmp, detail::share_of_cores(cores, own_cgroups(), processes));
}

std::size_t memory_limit() {
  std::size_t limit = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit allowed{}; getrlimit(resource, &allowed) == 0)
      limit = std::min<std::size_t>(limit, allowed.rlim_cur);
  }
  return std::min(limit, own_cgroups().memory_bytes());
}

}  // namespace tanml::autodiff
