#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <clocale>
#include <fstream>
#include <memory>
#include <utility>

#include "io/byte_source.hpp"
#include "io/decoder.hpp"
#include "io/file.hpp"
#include "io/text.hpp"

namespace tanml::meta {
namespace {

namespace fs = std::filesystem;

/// Fills the start of a buffer and returns how much of it, or 0 at the end of the file.
using ReadBlock = std::function<std::size_t(char* buffer, std::size_t size)>;

/// Reads one file after another for the visitor. It counts the bytes that arrive, since a header may lie.
struct FileLoader {
  const fs::path& source;
  const FileVisitor& visitor;
  const ArchiveLimits& limits;
  std::size_t entries = 0;
  std::size_t total_bytes = 0;
  std::vector<std::string> passed_over{};

  void count_entry() {
    if (++entries > limits.entries) fail(fmt::format("it has more than {} entries", limits.entries));
  }

  void count_bytes(std::size_t bytes) {
    if (bytes > limits.total_bytes - total_bytes)
      fail(fmt::format("it holds more than {} bytes", limits.total_bytes));
    total_bytes += bytes;
  }

  /// Returns whether the file was wanted.
  bool load(const fs::path& name, const ReadBlock& read) {
    std::array<char, 1 << 14> block;
    std::size_t size = read(block.data(), block.size());
    if (!visitor.wants(name, {block.data(), size})) {
      passed_over.emplace_back(name);
      return false;
    }
    std::string contents;
    for (; size > 0; size = read(block.data(), block.size())) {
      contents.append(block.data(), size);
      if (contents.size() > limits.file_bytes)
        fail(fmt::format("{:?} has more than {} bytes", name.string(), limits.file_bytes));
      count_bytes(size);
    }
    visitor.visit(name, contents);
    return true;
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw Error(fmt::format("cannot read {}: {}", source.string(), cause));
  }
};

/// libarchive gives names in the encoding of the thread's locale, and refuses those that it cannot hold.
class Utf8Locale {
 public:
  Utf8Locale() = default;
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() {
    uselocale(before_);
    if (own_ != nullptr) freelocale(own_);
  }

 private:
  locale_t own_ = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  locale_t before_ = uselocale(own_);
};

void load_folder(const fs::path& folder, FileLoader& loader) {
  std::vector<fs::path> open{fs::canonical(folder)};  // From the source down to the entry's own folder.
  for (fs::recursive_directory_iterator next(folder, fs::directory_options::follow_directory_symlink), end;
       next != end; ++next) {
    const fs::directory_entry& entry = *next;
    const fs::path name = entry.path().lexically_relative(folder);
    loader.count_entry();
    if (entry.is_directory()) {
      open.resize(next.depth() + 1);
      open.push_back(fs::canonical(entry));
      if (std::ranges::count(open, open.back()) > 1)
        loader.fail(fmt::format("{:?} leads back to a folder that holds it", name.string()));
      continue;
    }
    if (!entry.is_regular_file()) {
      loader.passed_over.emplace_back(name);
      continue;
    }
    std::ifstream file(entry.path(), std::ios::binary);
    loader.load(name, [&](char* buffer, std::size_t size) -> std::size_t {
      file.read(buffer, static_cast<std::streamsize>(size));
      if (!file && !file.eof()) loader.fail(fmt::format("{:?} is not readable", name.string()));
      return file.gcount();
    });
  }
}

/// Gives libarchive a stream's bytes, with any gzip unpacked: its own filter never looks at the checksum.
struct ArchiveFeed {
  detail::ByteSource bytes;
  std::string block{};
  /// An exception must not pass through C.
  std::string failure{};

  /// The size of the next block: 0 at the end, and negative after a failure.
  la_ssize_t advance() {
    try {
      block.clear();
      bytes.append_to(block, 1 << 16);
      return std::ssize(block);
    } catch (const std::exception& error) {
      failure = error.what();
      return ARCHIVE_FATAL;
    }
  }

  static la_ssize_t read(archive* /*reader*/, void* self, const void** start) {
    auto& feed = *static_cast<ArchiveFeed*>(self);
    const la_ssize_t size = feed.advance();
    *start = feed.block.data();
    return size;
  }
};

/// Unless it is marked as UTF-8, a zip file's name is by the standard CP437. But macOS and Linux leave UTF-8
/// unmarked, which libarchive's option hdrcharset would garble. Some tools on Windows write backslashes.
std::string zip_entry_name(std::string name) {
  std::ranges::replace(name, '\\', '/');
  if (is_utf8(name)) return name;
  std::string text;
  detail::Decoder("CP437").decode(name, text);  // It has a character for every byte.
  return text;
}

void load_archive(const fs::path& path, FileLoader& loader) {
  const Utf8Locale names_in_utf8;
  std::ifstream file = detail::open_file(path);
  ArchiveFeed feed{detail::naming_place(
      path.string(), [&] { return detail::ByteSource(file, detail::ByteSource::Trailer::ignored); })};
  const std::unique_ptr<archive, decltype(&archive_read_free)> owner(archive_read_new(), archive_read_free);
  archive* const reader = owner.get();
  const auto check = [&](la_ssize_t result) {
    if (!feed.failure.empty()) loader.fail(feed.failure);
    if (result >= 0) return result;
    const char* const cause = archive_error_string(reader);
    loader.fail(cause != nullptr ? cause : "the archive is damaged");
  };
  archive_read_support_filter_bzip2(reader);
  archive_read_support_filter_gzip(reader);
  archive_read_support_filter_xz(reader);
  archive_read_support_format_tar(reader);
  archive_read_support_format_zip(reader);
  // A zip file is best read from its end, so libarchive opens for itself what it can seek in.
  const int opened = feed.bytes.gzip() || !fs::is_regular_file(path)
                         ? archive_read_open(reader, &feed, nullptr, ArchiveFeed::read, nullptr)
                         : archive_read_open_filename(reader, path.c_str(), 1 << 16);
  // libarchive's number for a format that it does not know.
  if (opened < 0 && feed.failure.empty() && archive_errno(reader) == EILSEQ)
    loader.fail("it is not a folder, or a zip or tar archive");
  check(opened);

  archive_entry* entry = nullptr;
  while (check(archive_read_next_header(reader, &entry)) != ARCHIVE_EOF) {
    loader.count_entry();
    const char* const stored = archive_entry_pathname(entry);
    if (stored == nullptr || archive_entry_filetype(entry) == AE_IFDIR) continue;
    const bool zip = (archive_format(reader) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_ZIP;
    const std::string name = zip ? zip_entry_name(stored) : stored;
    const auto read = [&](char* buffer, std::size_t size) -> std::size_t {
      return check(archive_read_data(reader, buffer, size));
    };
    const bool folder = name.ends_with('/');
    const bool plain = archive_entry_filetype(entry) == AE_IFREG && archive_entry_hardlink(entry) == nullptr;
    if (!plain) loader.passed_over.emplace_back(name);
    // To get past a file, it may have to be unpacked.
    if (folder || !plain || !loader.load(name, read)) loader.count_bytes(archive_entry_size(entry));
  }
  // The checksum comes after the archive's end.
  while (feed.bytes.gzip() && check(feed.advance()) > 0) loader.count_bytes(feed.block.size());
}

}  // namespace

std::vector<std::string> for_each_file(const fs::path& source, const FileVisitor& visitor,
                                       const ArchiveLimits& limits) {
  FileLoader loader{source, visitor, limits};
  if (!fs::exists(source)) loader.fail("there is no such file or folder");
  if (fs::is_directory(source)) {
    load_folder(source, loader);
  } else {
    load_archive(source, loader);
  }
  return std::move(loader.passed_over);
}

}  // namespace tanml::meta
