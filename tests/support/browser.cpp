#include "support/browser.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <sstream>
#include <stdexcept>

#include "support/scratch.hpp"

namespace tanml::test {
namespace {

std::string shell_word(const std::string& text) {
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

std::optional<std::string> find_browser() {
  if (const char* chosen = std::getenv("TANML_CHROMIUM")) return chosen;
  for (const char* name : {"chromium", "chromium-browser", "google-chrome"}) {
    if (std::system(fmt::format("command -v {} >/dev/null", name).c_str()) == 0) return name;
  }
  return std::nullopt;
}

}  // namespace

std::size_t LoadedPage::count(std::string_view tag) const {
  const std::string opening = fmt::format("<{}", tag);
  std::size_t found = 0;
  for (std::size_t at = dom.find(opening); at != std::string::npos; at = dom.find(opening, at + 1)) {
    const char next = dom[at + opening.size()];
    if (next == '>' || next == ' ' || next == '/') ++found;
  }
  return found;
}

std::optional<LoadedPage> load_in_browser(const std::filesystem::path& file) {
  const std::optional<std::string> browser = find_browser();
  if (!browser) {
    fmt::print("SKIPPED: there is no Chromium on the PATH, and TANML_CHROMIUM does not name one\n");
    return std::nullopt;
  }
  if (!std::filesystem::is_regular_file(file)) throw std::runtime_error("there is no file " + file.string());

  const Scratch scratch;
  // Chromium will not start as root with its sandbox on.
  const std::string command = fmt::format(
      "{} --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
      "--disable-component-update --disable-sync --enable-logging=stderr{} --user-data-dir={} --dump-dom {} "
      ">{} 2>{}",
      shell_word(*browser), geteuid() == 0 ? " --no-sandbox" : "", shell_word(scratch / "profile"),
      shell_word(std::filesystem::absolute(file)), shell_word(scratch / "dom"), shell_word(scratch / "log"));
  if (std::system(command.c_str()) != 0)
    throw std::runtime_error("the browser failed:\n" + scratch.read("log"));

  LoadedPage page{.dom = scratch.read("dom")};
  std::istringstream log(scratch.read("log"));
  for (std::string line; std::getline(log, line);) {
    if (line.find(":CONSOLE") != std::string::npos) page.complaints += line + '\n';
  }
  return page;
}

}  // namespace tanml::test
