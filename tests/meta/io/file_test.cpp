#include "io/file.hpp"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <functional>

#include "support/messages.hpp"
#include "support/scratch.hpp"

namespace {

/// While it is set, it stands in for fsync, and returns the error number or 0.
thread_local std::function<int(const std::filesystem::path&)> fake_fsync;

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's name is reserved.
extern "C" int fsync(int descriptor) {
  if (!fake_fsync) return static_cast<int>(syscall(SYS_fsync, descriptor));
  errno = fake_fsync(std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor)));
  return errno == 0 ? 0 : -1;
}

namespace tanml::meta::detail {
namespace {

namespace fs = std::filesystem;

/// While it lives, writes fail part of the way through, as on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{.rlim_cur = bytes, .rlim_max = before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit before_{};
};

TEST_CASE("a write that fails midway leaves the old file and nothing else") {
  const test::Scratch folder;
  const fs::path path = folder.write("model", "old");
  const auto overfill = [&] {
    const FileSizeLimit limit(10);
    replace_file(path, std::string(100, 'x'));
  };
  CHECK_FAILS(overfill(), "model: File too large");
  CHECK(folder.read("model") == "old");
  CHECK(folder.list() == std::vector<std::string>{"model"});
}

TEST_CASE("a replaced file keeps its permissions and the links to it") {
  const test::Scratch folder;
  const fs::path path = folder.write("model", "old");
  const fs::perms private_file = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(path, private_file);
  fs::create_symlink("model", folder / "latest");

  replace_file(folder / "latest", "new");
  CHECK(folder.read("model") == "new");
  CHECK(fs::is_symlink(folder / "latest"));
  CHECK(fs::status(path).permissions() == private_file);
}

class SyncedFolder {
 protected:
  ~SyncedFolder() {
    fake_fsync = nullptr;
    fs::current_path(before_);
  }

  test::Scratch folder;

 private:
  fs::path before_ = fs::current_path();
};

TEST_CASE_FIXTURE(SyncedFolder, "a new file is synced before it takes its name, and its folder after") {
  fs::current_path(folder.path());
  std::vector<std::string> steps;
  fake_fsync = [&](const fs::path& path) {
    const std::string what = fs::equivalent(path, folder.path()) ? "folder" : "file";
    steps.push_back(what + (fs::exists("model") ? " after" : " before"));
    return 0;
  };
  replace_file("model", "new");
  CHECK(steps == std::vector<std::string>{"file before", "folder after"});
}

TEST_CASE_FIXTURE(SyncedFolder,
                  "a file system that cannot sync a folder is no error, but a failing disk is") {
  fake_fsync = [](const fs::path& path) { return fs::is_directory(path) ? EINVAL : 0; };
  replace_file(folder / "model", "new");
  CHECK(folder.read("model") == "new");
  fake_fsync = [](const fs::path& path) { return fs::is_directory(path) ? EIO : 0; };
  CHECK_FAILS(replace_file(folder / "model", "newer"), "model: Input/output error");
}

TEST_CASE("a file that cannot be opened is named with the cause") {
  const test::Scratch folder;
  CHECK_FAILS(open_file(folder / "absent.csv"), "absent.csv: No such file or directory");
  CHECK_FAILS(open_file(folder.path()), "it is a folder");
  CHECK_FAILS(replace_file(folder / "absent/model", ""), "absent/model: No such file or directory");
}

}  // namespace
}  // namespace tanml::meta::detail
