#include "io/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <random>
#include <system_error>

namespace tanml::meta {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void throw_errno() { throw std::system_error(errno, std::generic_category()); }

class OutputFile {
 public:
  OutputFile(const fs::path& path, int flags)
      : descriptor_(open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, 0666)) {
    if (descriptor_ < 0) throw_errno();
  }
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile() { close(descriptor_); }

  void append(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
      if (written < 0 && errno != EINTR) throw_errno();
      if (written > 0) bytes.remove_prefix(written);
    }
  }

  void reach_disk() const {
    if (fsync(descriptor_) != 0) throw_errno();
  }

 private:
  int descriptor_;
};

/// A rename lasts only once its folder is on the disk.
void sync_folder(const fs::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const int failure = descriptor >= 0 && fsync(descriptor) == 0 ? 0 : errno;
  if (descriptor >= 0) close(descriptor);
  // A folder may be writable but not readable, and some file systems cannot sync one.
  constexpr std::array harmless{0, EACCES, EBADF, EINVAL, ENOSYS, ENOTSUP, EROFS};
  if (std::ranges::count(harmless, failure) == 0) throw std::system_error(failure, std::generic_category());
}

void write_beside_and_rename(const fs::path& path, std::string_view contents) {
  const fs::path draft = path.parent_path() / fmt::format(".tanml-{:08x}.tmp", std::random_device{}());
  const OutputFile file(draft, O_CREAT | O_EXCL);
  try {
    if (fs::exists(path)) fs::permissions(draft, fs::status(path).permissions());
    file.append(contents);
    file.reach_disk();
    fs::rename(draft, path);
  } catch (const std::system_error&) {
    unlink(draft.c_str());
    throw;
  }
  sync_folder(fs::absolute(path).parent_path());
}

}  // namespace

std::ifstream detail::open_file(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file)
    throw Error(fmt::format("cannot read {}: {}", path.string(), std::generic_category().message(errno)));
  if (fs::is_directory(path)) throw Error(fmt::format("cannot read {}: it is a folder", path.string()));
  return file;
}

void replace_file(const fs::path& path, std::string_view contents) {
  try {
    // A rename would put a plain file in the place of a device, a pipe or a link.
    if (fs::is_other(path)) {
      OutputFile(path, 0).append(contents);
    } else {
      write_beside_and_rename(fs::weakly_canonical(path), contents);
    }
  } catch (const std::system_error& error) {
    throw Error(fmt::format("cannot write {}: {}", path.string(), error.code().message()));
  }
}

}  // namespace tanml::meta
