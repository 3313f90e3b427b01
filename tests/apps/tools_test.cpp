#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "apps/shell.hpp"

namespace tanml::test {
namespace {

TEST_CASE_FIXTURE(Shell, "tanml-bench prints the peers' JSON line for a workload") {
  const auto line = nlohmann::json::parse(output("tanml-bench linear:maml --json"));
  CHECK(line.at("peer") == "tanml");
  CHECK(line.at("shape") == "linear");
  CHECK(line.at("algorithm") == "maml");
  CHECK(line.at("us_per_iteration") > 0);
  CHECK(line.at("objectives").at(1) < line.at("objectives").at(0));
}

TEST_CASE_FIXTURE(Shell, "tanml-bench names the choices for a workload that it lacks") {
  CHECK_CONTAINS(error("tanml-bench linear sin", 2),
                 "there is no shape \"sin\"; the shapes are linear, sine");
  CHECK_CONTAINS(error("tanml-bench sine:reptile", 2), "the algorithms are maml, meta_sgd");
  CHECK_CONTAINS(error("tanml-bench sine --predict", 2), "takes no WORKLOAD");
}

}  // namespace
}  // namespace tanml::test
