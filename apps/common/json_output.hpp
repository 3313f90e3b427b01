#pragma once

#include <iostream>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace tanml::apps {

using Json = nlohmann::ordered_json;

/// The only result, or else an object with the list "targets" of them.
template <class Result, class ToJson>
Json json_by_target(const std::vector<Result>& results, const ToJson& to_json) {
  Json list;
  for (const Result& result : results) list.push_back(to_json(result));
  return list.size() == 1 ? list.front() : Json{{"targets", list}};
}

template <class Result, class ToText>
std::string text_by_target(const std::vector<Result>& results, const ToText& to_text) {
  std::string text;
  for (const Result& result : results) text += (text.empty() ? "" : "\n") + to_text(result);
  return text;
}

template <class Result, class ToJson, class ToText>
void print_by_target(const std::vector<Result>& results, bool json, const ToJson& to_json,
                     const ToText& to_text) {
  std::cout << (json ? json_by_target(results, to_json).dump(2) + '\n' : text_by_target(results, to_text));
}

}  // namespace tanml::apps
