#include "io/file.hpp"

#include <sys/resource.h>

#include <csignal>

#include "support/messages.hpp"
#include "support/scratch.hpp"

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

TEST_CASE("a file that cannot be opened is named with the cause") {
  const test::Scratch folder;
  CHECK_FAILS(open_file(folder / "absent.csv"), "absent.csv: No such file or directory");
  CHECK_FAILS(open_file(folder.path()), "it is a folder");
  CHECK_FAILS(replace_file(folder / "absent/model", ""), "absent/model: No such file or directory");
}

}  // namespace
}  // namespace tanml::meta::detail
