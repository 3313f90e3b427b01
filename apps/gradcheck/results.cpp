#include "gradcheck/results.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tanml::apps::gradcheck {

std::optional<std::string> Results::failure() const {
  const auto within = [&](double error) { return error <= tolerance; };
  const auto blame = [&](const std::string& name) {
    return fmt::format("{}: the error is above {}", name, tolerance);
  };
  for (const auto& [name, errors] : operations) {
    if (!std::ranges::all_of(errors, within)) return blame(name);
  }
  for (const std::vector<AlgorithmCheck>* checks : {&algorithms, &growth}) {
    for (const auto& [name, check] : *checks) {
      if (!within(check.relative_error))
        return blame(fmt::format("{}, {} parameters", name, check.entries()));
    }
  }
  for (const ExactCheck& exact : closed_form) {
    if (!within(exact.autodiff_error)) return blame(fmt::format("{} parameters", exact.check.entries()));
  }
  return std::nullopt;
}

std::string Results::conclusion() const {
  return failure().value_or(fmt::format("Every derivative is within {} on {}", tolerance, device)) + ".";
}

}  // namespace tanml::apps::gradcheck
