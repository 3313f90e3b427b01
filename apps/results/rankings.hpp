// The forms in which `tanml compare` gives its outcome.
#pragma once

#include "common/json_output.hpp"
#include "report/page.hpp"
#include "tanml/meta/cross_validation.hpp"

namespace tanml::apps {

std::string ranking_text(const meta::Ranking& ranking);
Json ranking_json(const meta::Ranking& ranking);
report::Page ranking_page(std::span<const meta::Ranking> rankings, std::span<const meta::Entrant> entrants,
                          const std::string& source);

}  // namespace tanml::apps
