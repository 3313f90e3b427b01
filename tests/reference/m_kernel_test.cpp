#include <algorithm>

#include "case_file.hpp"
#include "optimizer/search/acquisition.hpp"
#include "tanml/autodiff/check.hpp"
#include "tanml/kernels/gaussian_process.hpp"
#include "tanml/kernels/svm.hpp"

namespace tanml::kernels {
namespace {

using nlohmann::json;
using Numbers = std::vector<double>;
using Rows = std::vector<Numbers>;

json cases(const char* key) {
  json list = test::read_cases("mkernel.json").at(key);
  REQUIRE(!list.empty());
  return list;
}

Tensor matrix(const Rows& rows) {
  Numbers values;
  for (const Numbers& row : rows) values.insert(values.end(), row.begin(), row.end());
  return {{rows.size(), rows.at(0).size()}, values};
}

MKernel kernel_of(const json& example) {
  const json& kernel = example.at("kernel");
  auto name = kernel.at("name").get<std::string>();
  std::replace(name.begin(), name.end(), '_', '-');
  return {
      .family = m_kernel_family(name), .nu = kernel.value("nu", 0.0), .degree = kernel.value("degree", 0U)};
}

double error(const Numbers& actual, const Numbers& expected) {
  return autodiff::relative_error({{actual.size()}, actual}, {{expected.size()}, expected});
}

double dual_objective(const Machine& machine, const Numbers& y, const SvmOptions& options) {
  const Numbers fitted = machine.predict(machine.x);
  const double ridge = options.risk == Risk::ridge ? static_cast<double>(y.size()) / (2 * options.c) : 0;
  double value = 0;
  for (std::size_t i = 0; i < y.size(); ++i) {
    const double alpha = machine.alpha[i];
    value += alpha * ((fitted[i] - machine.bias) / static_cast<double>(2 * machine.q) + ridge * alpha - y[i]);
  }
  return value;
}

TEST_SUITE("reference") {
  TEST_CASE("the m-kernels have the reference values") {
    for (const json& example : cases("kernel_values")) {
      INFO(example.dump());
      CHECK(error({kernel_of(example)(matrix(example.at("points")))},
                  {example.at("expected").get<double>()}) < 1e-9);
    }
  }

  TEST_CASE("the p-norm machines reach the reference optima") {
    for (const json& example : cases("machines")) {
      INFO(example.at("risk").dump(), example.at("kernel").dump(), " q = ", example.at("q").dump());
      const SvmOptions options{.kernel = kernel_of(example),
                               .risk = example.at("risk") == "ridge" ? Risk::ridge : Risk::hinge,
                               .q = example.at("q"),
                               .c = example.at("C")};
      const Numbers y = example.at("y");
      const Machine machine = train_svm(matrix(example.at("x")), y, options);
      const json& expected = example.at("expected");
      const double tolerance = example.at("tolerance");
      if (expected.contains("alpha")) CHECK(error(machine.alpha, expected.at("alpha")) < tolerance);
      CHECK(error({machine.bias}, {expected.at("b").get<double>()}) < tolerance);
      CHECK(error({dual_objective(machine, y, options)}, {expected.at("dual_objective").get<double>()}) <
            tolerance);
      CHECK(error(machine.predict(matrix(example.at("x_test"))), expected.at("predictions")) < tolerance);
    }
  }

  TEST_CASE("the tuned covariances have the reference values") {
    for (const json& example : cases("tuned_covariances")) {
      INFO(example.at("kernel").dump());
      const ReweightedKernel tuned(kernel_of(example), matrix(example.at("x")),
                                   example.at("alpha").get<Numbers>());
      const Rows points = example.at("points");
      Rows gram;
      for (const Numbers& a : points) {
        Numbers& row = gram.emplace_back();
        for (const Numbers& b : points) row.push_back(tuned(a, b));
      }
      CHECK(autodiff::relative_error(matrix(gram), matrix(example.at("expected"))) < 1e-9);
    }
  }

  TEST_CASE("the Gaussian process and its expected improvement agree with scikit-learn") {
    const json example = cases("gaussian_process");
    const Numbers y = example.at("y");
    const GaussianProcess process(covariance(kernel_of(example)), matrix(example.at("x")), y,
                                  example.at("noise_variance"));
    Numbers means;
    Numbers deviations;
    Numbers gains;
    for (const Numbers& point : example.at("x_test").get<Rows>()) {
      const auto [mean, deviation] = process.predict(point);
      means.push_back(mean);
      deviations.push_back(deviation);
      gains.push_back(
          detail::expected_improvement({{1, {mean}, {deviation}}}, *std::min_element(y.begin(), y.end()))[0]);
    }
    const json& expected = example.at("expected");
    CHECK(error(means, expected.at("mean")) < 1e-9);
    CHECK(error(deviations, expected.at("standard_deviation")) < 1e-9);
    CHECK(error(gains, expected.at("expected_improvement_below_min_y")) < 1e-9);
    CHECK(error({process.log_evidence()}, {expected.at("log_marginal_likelihood").get<double>()}) < 1e-9);
  }
}

}  // namespace
}  // namespace tanml::kernels
