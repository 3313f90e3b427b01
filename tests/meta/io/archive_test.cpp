#include <archive.h>
#include <archive_entry.h>

#include <clocale>
#include <map>

#include "support/messages.hpp"
#include "support/packing.hpp"
#include "support/scratch.hpp"
#include "tanml/meta/io.hpp"

namespace tanml::meta {
namespace {

using FileContents = std::map<std::string, std::string>;

/// The same files as a folder and in each kind of archive.
class ArchiveSources {
 protected:
  ArchiveSources() {
    for (const auto& [name, contents] : files) folder.write("unpacked/" + name, contents);
    for (const char* name : {"packed.tar.gz", "packed.tar.bz2", "packed.tar.xz", "packed.zip"}) pack(name);
  }

  FileContents load(const std::string& source, const ArchiveLimits& limits = {}) const {
    FileContents found;
    for_each_file(
        folder / source,
        {.wants = [](const auto& /*name*/, std::string_view start) { return !start.starts_with("junk"); },
         .visit = [&](const auto& name, std::string_view contents) { found[name] = contents; }},
        limits);
    return found;
  }

  /// In the locale "C", a zip file gets the names' bytes as they are, with no mark of UTF-8.
  void pack(const std::string& archive_name, const char* locale = "C.UTF-8") const {
    const std::string before = std::setlocale(LC_CTYPE, nullptr);
    std::setlocale(LC_CTYPE, locale);
    archive* const writer = archive_write_new();
    archive_write_set_format_filter_by_ext(writer, archive_name.c_str());
    archive_write_open_filename(writer, (folder / archive_name).c_str());
    for (const auto& [name, contents] : files) {
      archive_entry* const entry = archive_entry_new();
      archive_entry_set_pathname(entry, name.c_str());
      archive_entry_set_filetype(entry, AE_IFREG);
      archive_entry_set_size(entry, std::ssize(contents));
      archive_write_header(writer, entry);
      archive_write_data(writer, contents.data(), contents.size());
      archive_entry_free(entry);
    }
    archive_write_free(writer);
    std::setlocale(LC_CTYPE, before.c_str());
  }

  test::Scratch folder;
  FileContents files{
      {"set/a.txt", "alpha"}, {"set/é字", "e"}, {"set/deep/b.txt", std::string(50'000, 'b')}, {"empty", ""}};
};

TEST_CASE_FIXTURE(ArchiveSources, "an archive gives the same files as its unpacked folder") {
  for (const char* source : {"unpacked", "packed.tar.gz", "packed.tar.bz2", "packed.tar.xz", "packed.zip"})
    CHECK(load(source) == files);
}

TEST_CASE_FIXTURE(ArchiveSources, "a zip file's unmarked names may be UTF-8 or CP437, with either slash") {
  files = {{"caf\x82/1", "a"},
           {"caf\x82\\2", "b"},
           {"gr\x94\xE1"
            "er\\",
            ""},
           {"gr\x94\xE1"
            "er\\3",
            "c"},
           {"é字/4", "d"},
           {"é字\\5", "e"},
           {"set/plain\\6", "f"}};
  pack("windows.zip", "C");
  const FileContents expected{{"café/1", "a"}, {"café/2", "b"}, {"größer/3", "c"},
                              {"é字/4", "d"},  {"é字/5", "e"},  {"set/plain/6", "f"}};
  for (const char* locale : {"C.UTF-8", "C"}) {
    std::setlocale(LC_CTYPE, locale);
    CHECK(load("windows.zip") == expected);
    CHECK(load("packed.zip").contains("set/é字"));
  }
}

TEST_CASE_FIXTURE(ArchiveSources, "a backslash in a tar file is part of the name") {
  files = {{"set/a\\b", "a"}};
  pack("unix.tar");
  CHECK(load("unix.tar") == files);
}

TEST_CASE_FIXTURE(
    ArchiveSources,
    "a gzip archive may end in zeros or a signature, but its checksum must be whole and right") {
  std::string packed = folder.read("packed.tar.gz");
  folder.write("padded.tar.gz", packed + std::string(100'000, '\0'));
  CHECK(load("padded.tar.gz") == files);
  for (const char* signature : {"signature\n", "\x1F starts as gzip does"}) {
    folder.write("signed.tar.gz", packed + signature);
    CHECK(load("signed.tar.gz") == files);
  }
  folder.write("cut.tar.gz", packed.substr(0, packed.size() - 4));
  CHECK_FAILS(load("cut.tar.gz"), "cut.tar.gz: the gzip data is cut short");

  // The checksum lies far past the point at which a reader of tar stops.
  pack("plain.tar");
  packed = test::gzipped(folder.read("plain.tar") + std::string(200'000, '\0'));
  packed[packed.size() - 5] ^= 1;
  folder.write("damaged.tar.gz", packed);
  CHECK_FAILS(load("damaged.tar.gz"), "damaged.tar.gz: the gzip data is damaged");
}

TEST_CASE_FIXTURE(ArchiveSources, "a source past a limit is refused with the limit") {
  for (const char* source : {"unpacked", "packed.tar.gz", "packed.zip"}) {
    CHECK_FAILS(load(source, {.entries = 2}), "more than 2 entries");
    CHECK_FAILS(load(source, {.file_bytes = 49'999}), "\"set/deep/b.txt\" has more than 49999 bytes");
    CHECK_FAILS(load(source, {.total_bytes = 50'004}), "holds more than 50004 bytes");
  }
  CHECK_FAILS(load("unpacked", {.entries = 5}), "more than 5 entries");  // Four files and two folders.
}

TEST_CASE_FIXTURE(ArchiveSources, "a source that is cut short or absent or no archive is refused") {
  const std::string whole = folder.read("packed.tar.gz");
  folder.write("cut.tar.gz", whole.substr(0, whole.size() / 2));
  CHECK_FAILS(load("cut.tar.gz"), "cut.tar.gz: the gzip data is cut short");
  CHECK_FAILS(load("absent"), "there is no such file or folder");
  CHECK_FAILS(load("unpacked/set/a.txt"), "it is not a folder, or a zip or tar archive");
}

TEST_CASE_FIXTURE(ArchiveSources, "an unwanted file may be of any size") {
  folder.write("unpacked/video", "junk" + std::string(60'000, 'x'));
  CHECK(load("unpacked", {.file_bytes = 50'000}) == files);
}

TEST_CASE_FIXTURE(ArchiveSources, "links to folders are followed unless they lead back") {
  folder.write("other/c.txt", "gamma");
  std::filesystem::create_directory_symlink("../other", folder / "unpacked/link");
  CHECK(load("unpacked").at("link/c.txt") == "gamma");
  std::filesystem::create_directory_symlink("../unpacked", folder / "other/back");
  CHECK_FAILS(load("unpacked"), "\"link/back\" leads back to a folder that holds it");
}

}  // namespace
}  // namespace tanml::meta
