// Each NAME.out in tests/released holds commands and what the release that saved NAME printed for them.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "apps/shell.hpp"

namespace tanml::test {
namespace {

struct Transcript {
  std::string command;
  std::string printed;
};

std::vector<Transcript> read_transcripts(const std::filesystem::path& path) {
  std::vector<Transcript> transcripts;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("$ ")) {
      transcripts.push_back({.command = line.substr(2)});
    } else {
      transcripts.back().printed += line + '\n';
    }
  }
  return transcripts;
}

// The text's words and numbers, as a JSON list.
nlohmann::json tokens_of(std::string text) {
  std::ranges::replace(text, ',', ' ');
  nlohmann::json tokens = nlohmann::json::array();
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    const nlohmann::json number = nlohmann::json::parse(word, nullptr, false);
    tokens.push_back(number.is_number() ? number : nlohmann::json(word));
  }
  return tokens;
}

// Numbers may differ by the rounding of float32, and an object may have gained keys, and so baselines.
void check_same(const nlohmann::json& now, const nlohmann::json& then) {
  if (then.is_number() && now.is_number()) {
    CHECK(now.get<double>() == doctest::Approx(then.get<double>()).epsilon(2e-4));
  } else if (then.is_object()) {
    for (const auto& item : then.items()) {
      CAPTURE(item.key());
      nlohmann::json value = now.at(item.key());
      if (item.key() == "beaten_by") {
        std::erase_if(value.get_ref<nlohmann::json::array_t&>(),
                      [&](const nlohmann::json& name) { return !then.at("baselines").contains(name); });
      }
      check_same(value, item.value());
    }
  } else if (then.is_array()) {
    REQUIRE(now.size() == then.size());
    for (std::size_t i = 0; i < then.size(); ++i) check_same(now[i], then[i]);
  } else {
    CHECK(now == then);
  }
}

TEST_CASE_FIXTURE(Shell, "the programs print for a version 1 model what they did when it was saved") {
  std::filesystem::copy(TANML_SOURCE_DIR "/tests/released/version1", folder.path(),
                        std::filesystem::copy_options::recursive);
  std::size_t models = 0;
  for (const std::string& name : folder.list()) {
    if (!name.ends_with(".out")) continue;
    ++models;
    for (const Transcript& transcript : read_transcripts(folder / name)) {
      CAPTURE(transcript.command);
      const auto parse = [&](const std::string& text) {
        return transcript.command.ends_with("--json") ? nlohmann::json::parse(text) : tokens_of(text);
      };
      check_same(parse(output(transcript.command)), parse(transcript.printed));
    }
  }
  CHECK(models == 16);
}

}  // namespace
}  // namespace tanml::test
