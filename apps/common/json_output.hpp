#pragma once

#include <iostream>
#include <nlohmann/json.hpp>
#include <vector>

namespace tanml::apps {

using Json = nlohmann::ordered_json;

/// Prints a result for each target. As JSON that is one object: the only result, or a list "targets" of them.
template <class Result, class ToJson, class ToText>
void print_by_target(const std::vector<Result>& results, bool json, const ToJson& to_json,
                     const ToText& to_text) {
  if (json) {
    Json list;
    for (const Result& result : results) list.push_back(to_json(result));
    std::cout << (list.size() == 1 ? list.front() : Json{{"targets", list}}).dump(2) << '\n';
  } else {
    for (const Result& result : results)
      std::cout << (&result == results.data() ? "" : "\n") << to_text(result);
  }
}

}  // namespace tanml::apps
