// The compiled kernels on disk.
#include "driver/cache.hpp"

#include <fstream>
#include <thread>

#include "devices.hpp"
#include "support/scratch.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tanml/autodiff/plan.hpp"

using namespace tanml;
using gpu::detail::DiskCache;

namespace {

std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder) {
  return {std::filesystem::directory_iterator(folder), {}};
}

}  // namespace

TEST_SUITE("gpu-host") {
  TEST_CASE("a cache entry that is cut short or changed anywhere counts as missing") {
    const test::Scratch scratch;
    const DiskCache cache(scratch / "kernels");
    cache.keep("key", "value");
    CHECK(cache.find("key") == "value");
    CHECK(!cache.find("other"));
    const std::filesystem::path path = files_in(scratch / "kernels").at(0);
    std::string whole;
    std::getline(std::ifstream(path), whole, '\0');
    for (std::size_t place = 0; place < whole.size(); ++place) {
      std::string changed = whole;
      changed[place] ^= 1;
      for (const std::string& damaged : {changed, whole.substr(0, place)}) {
        std::ofstream(path) << damaged;
        CHECK(!cache.find("key"));
      }
    }
    cache.keep("key", "value");
    CHECK(cache.find("key") == "value");
  }

  TEST_CASE("runs that share a cache see an entry whole at all times") {
    const test::Scratch scratch;
    const std::string value(100'000, 'v');
    DiskCache(scratch / "kernels").keep("key", value);
    const auto rewrite = [&] {
      for (int time = 0; time < 100; ++time) DiskCache(scratch / "kernels").keep("key", value);
    };
    {
      const std::jthread first(rewrite);
      const std::jthread second(rewrite);
      for (int time = 0; time < 200; ++time) CHECK((DiskCache(scratch / "kernels").find("key") == value));
    }
    CHECK(files_in(scratch / "kernels").size() == 1);
  }

  TEST_CASE("a full cache drops the entry that was used longest ago and no file of anyone else's") {
    const test::Scratch scratch;
    const DiskCache cache(scratch / "kernels", 2500);
    const std::string value(1000, 'v');
    for (const char* key : {"a", "b"}) cache.keep(key, value);
    std::ofstream(scratch / "kernels/notes.txt") << value << value << value;
    for (const auto& path : files_in(scratch / "kernels"))
      last_write_time(path, last_write_time(path) - std::chrono::hours(1));
    CHECK(cache.find("a"));
    cache.keep("c", value);
    CHECK(cache.find("a"));
    CHECK(!cache.find("b"));
    CHECK(cache.find("c"));
    CHECK(std::filesystem::exists(scratch / "kernels/notes.txt"));
  }

  TEST_CASE_FIXTURE(test::Emulation,
                    "kernels are compiled with reports unless the cache has them for this architecture") {
    const test::Scratch scratch;
    const auto reports_with = [&](const std::filesystem::path& folder) {
      std::string reports;
      const auto report = [&](std::size_t done, std::size_t parts) {
        reports += std::to_string(done) + "/" + std::to_string(parts) + " ";
      };
      const autodiff::Device device =
          open({}, {.specialise_after = 0, .cache_folder = folder, .on_compile = report});
      const autodiff::Var x = autodiff::Tape().constant(autodiff::Tensor({2}, {3, 4}));
      CHECK(evaluate(sum(x * x), device).item() == 25);
      return reports;
    };
    CHECK(reports_with(scratch / "kernels") == "0/1 1/1 ");
    CHECK(reports_with(scratch / "kernels").empty());
    machine.architecture = 80;
    CHECK(reports_with(scratch / "kernels") == "0/1 1/1 ");
    // A folder cannot be made inside a file.
    std::ofstream(scratch / "file") << "text";
    for (int run = 0; run < 2; ++run) CHECK(reports_with(scratch / "file/kernels") == "0/1 1/1 ");
  }
}
