#include <doctest/doctest.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "apps/shell.hpp"
#include "support/browser.hpp"

namespace tanml::test {
namespace {

TEST_CASE_FIXTURE(Shell, "tanml-gradcheck passes, and writes a page with its tables and plots") {
  const std::string tables = output("tanml-gradcheck --parameters 10,20 --grow-to 30 --report check.html");
  CHECK_CONTAINS(tables, "differences CPU ms");
  CHECK_CONTAINS(tables, "Every derivative is within 1e-06");
  const auto page = load_in_browser(folder / "check.html");
  if (!page) return;
  CHECK(page->complaints == "");
  CHECK(page->count("figure") == 3);
  CHECK(page->count("table") == 5);
}

TEST_CASE_FIXTURE(Shell,
                  "tanml-gradcheck fails a tolerance that differences cannot meet, and has all as JSON") {
  const Outcome strict = run("tanml-gradcheck --parameters 10 --grow-to 500 --tolerance 1e-15 --json");
  CHECK(strict.status == 1);
  CHECK_CONTAINS(strict.err, "the error is above 1e-15");
  const auto results = nlohmann::json::parse(strict.out);
  CHECK(results.at("passed") == false);
  CHECK(results.at("closed_form").at(0).at("autodiff_error") < 1e-14);
  CHECK(results.at("closed_form").at(0).at("differences").at("evaluations") == 20);

  std::set<std::string> grown;
  for (const auto& check : results.at("growth")) {
    grown.insert(check.at("name").get<std::string>());
    CHECK(check.at("parameters") <= 500);
    CHECK(check.at("relative_error") < 1e-6);
  }
  CHECK(grown.size() == results.at("algorithms").size());

  REQUIRE(results.at("sweep").at("curves").size() == 4);
  for (const auto& curve : results.at("sweep").at("curves")) {
    const auto errors = curve.at("errors").get<std::vector<double>>();
    CHECK(10 * std::ranges::min(errors) < std::min(errors.front(), errors.back()));
    // Truncation goes with the step, or for central differences with its square.
    const double fall = curve.at("scheme") == "central" ? 100 : 10;
    if (curve.at("precision") == "float64")
      CHECK(errors[1] / errors[2] == doctest::Approx(fall).epsilon(0.1));
  }
}

TEST_CASE_FIXTURE(Shell, "tanml-gradcheck refuses a report that it could not write, before any work") {
  CHECK_CONTAINS(error("tanml-gradcheck --report absent/check.html", 1), "cannot write absent/check.html");
}

}  // namespace
}  // namespace tanml::test
