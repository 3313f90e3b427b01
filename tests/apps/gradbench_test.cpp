#include <doctest/doctest.h>

#include <cmath>
#include <functional>
#include <nlohmann/json.hpp>
#include <numbers>
#include <sstream>
#include <vector>

#include "apps/shell.hpp"

namespace tanml::test {
namespace {

class GradBench : public Shell {
 public:
  using Json = nlohmann::json;
  using Numbers = std::vector<double>;

  std::vector<Json> session(const std::string& lines) const {
    folder.write("messages", lines);
    std::istringstream answers(output("tanml-gradbench --threads 1 <messages"));
    std::vector<Json> responses;
    for (std::string line; std::getline(answers, line);) responses.push_back(Json::parse(line));
    return responses;
  }

  Json respond(const std::string& eval, const std::string& function, const Json& input) const {
    const Json message{
        {"id", 7}, {"kind", "evaluate"}, {"module", eval}, {"function", function}, {"input", input}};
    return session(message.dump()).at(0);
  }

  Json evaluate(const std::string& eval, const std::string& function, const Json& input) const {
    const Json response = respond(eval, function, input);
    REQUIRE_MESSAGE(response.at("success") == true, response.dump());
    return response.at("output");
  }

  std::string refusal(const std::string& eval, const std::string& function, const char* input) const {
    const Json response = respond(eval, function, Json::parse(input));
    CHECK(response.at("success") == false);
    return response.at("error");
  }

  /// Central differences of the output along a direction, which has an element for each number under `keys`.
  Numbers differences(const std::string& eval, const std::string& function, const Json& input,
                      const std::vector<std::string>& keys, const Numbers& direction) const {
    constexpr double step = 1e-6;
    const auto moved_by = [&](double distance) {
      Json moved = input;
      std::size_t next = 0;
      for (const std::string& key : keys) {
        for_numbers(moved.at(key), [&](Json& x) { x = x.get<double>() + distance * direction.at(next++); });
      }
      REQUIRE(next == direction.size());
      return numbers(evaluate(eval, function, moved));
    };
    Numbers slopes = moved_by(step);
    const Numbers behind = moved_by(-step);
    for (std::size_t i = 0; i < slopes.size(); ++i) slopes[i] = (slopes[i] - behind[i]) / (2 * step);
    return slopes;
  }

  /// The gradient is that of the function's last number.
  void check_gradient(const std::string& eval, const std::string& function, const Json& input,
                      const std::vector<std::string>& keys, const Json& gradient) const {
    const Numbers direction = numbers(filled({numbers(gradient).size()}));
    check_close(products(numbers(gradient), direction),
                {differences(eval, function, input, keys, direction).back()});
  }

  /// Nested lists of numbers within ±1 that are all different.
  Json filled(const std::vector<std::size_t>& shape) const {
    if (shape.empty()) return std::sin(++drawn_);
    Json list = Json::array();
    while (list.size() < shape[0]) list.push_back(filled({shape.begin() + 1, shape.end()}));
    return list;
  }

  static Numbers numbers(Json json) {
    Numbers found;
    for_numbers(json, [&](const Json& x) { found.push_back(x); });
    return found;
  }

  /// The product of a matrix, given row after row, and a vector.
  static Numbers products(const Numbers& matrix, const Numbers& vector) {
    Numbers result(matrix.size() / vector.size());
    for (std::size_t i = 0; i < matrix.size(); ++i)
      result.at(i / vector.size()) += matrix[i] * vector[i % vector.size()];
    return result;
  }

  static void check_close(const Json& actual, const Numbers& expected) {
    const Numbers found = numbers(actual);
    REQUIRE(found.size() == expected.size());
    for (std::size_t i = 0; i < found.size(); ++i)
      CHECK(found[i] == doctest::Approx(expected[i]).epsilon(1e-6));
  }

 private:
  static void for_numbers(Json& json, const std::function<void(Json&)>& visit) {
    if (json.is_number()) return visit(json);
    for (Json& item : json) for_numbers(item, visit);
  }

  mutable double drawn_ = 0;
};

TEST_CASE_FIXTURE(GradBench, "tanml-gradbench answers each message under its id") {
  const auto responses = session(R"({"id": 0, "kind": "start", "eval": "hello"}
      {"id": 1, "kind": "define", "module": "hello"}
      {"id": 2, "kind": "evaluate", "module": "hello", "function": "square", "input": 3}
      {"id": 3, "kind": "analysis", "of": 2, "valid": true}
      {"id": 4, "kind": "evaluate", "module": "hello", "function": "double", "input": 3})");
  REQUIRE(responses.size() == 5);
  for (std::size_t id = 0; id < responses.size(); ++id) CHECK(responses[id].at("id") == id);
  CHECK(responses[0].at("tool") == "tanml");
  CHECK(responses[1].at("success") == true);
  CHECK(responses[2].at("output") == 9);
  CHECK(responses[3].size() == 1);
  CHECK(responses[4].at("output") == 6);
}

TEST_CASE_FIXTURE(GradBench, "tanml-gradbench times the compilation, then as many runs as are asked for") {
  const Json counted =
      respond("lse", "primal", {{"x", {1, 2}}, {"min_runs", 3}, {"min_seconds", 0}}).at("timings");
  REQUIRE(counted.size() == 4);
  CHECK(counted[0].at("name") == "compile");
  CHECK(counted[3].at("name") == "evaluate");

  const Json timed =
      respond("lse", "primal", {{"x", {1, 2}}, {"min_runs", 1}, {"min_seconds", 1e-3}}).at("timings");
  double nanoseconds = 0;
  for (std::size_t i = 1; i < timed.size(); ++i) nanoseconds += timed[i].at("nanoseconds").get<double>();
  CHECK(nanoseconds > 0.99e6);
}

TEST_CASE_FIXTURE(GradBench, "tanml-gradbench says what is wrong with a message, and goes on") {
  const auto responses = session(
      "\xff{\n[]\n"
      R"({"id": 2}
      {"id": 3, "kind": "define", "module": "fft"}
      {"id": 4, "kind": "evaluate", "module": "lse", "function": "hessian", "input": {}}
      {"id": 5, "kind": "define", "module": "lse"})");
  REQUIRE(responses.size() == 6);
  for (std::size_t i = 0; i < 5; ++i) CHECK(responses[i].at("success") == false);
  CHECK(responses[0].at("id").is_null());
  CHECK_CONTAINS(responses[0].at("error"), "the message is not JSON");
  CHECK(responses[1].at("error") == "the message is not an object");
  CHECK(responses[2] == Json{{"id", 2}, {"success", false}, {"error", "the message has no \"kind\""}});
  CHECK_CONTAINS(responses[3].at("error"), "module is \"fft\", but must be one of ba, det,");
  CHECK_CONTAINS(responses[4].at("error"), "must be one of gradient, primal");
  CHECK(responses[5].at("success") == true);
}

TEST_CASE_FIXTURE(GradBench, "tanml-gradbench names the part of an input that is wrong") {
  CHECK(refusal("lse", "primal", R"({"x": []})") == "input.x is empty");
  CHECK(refusal("lse", "primal", R"({"x": [1, "2"]})") == "input.x[1] is not a number");
  CHECK(refusal("ode", "primal", R"({"x": [1]})") == "input has no \"s\"");
  CHECK_CONTAINS(refusal("ode", "primal", R"({"x": [1], "s": -1})"), "input.s is -1, but must be a whole");
  CHECK(refusal("kmeans", "cost", R"({"points": [[1, 2], [3]], "centroids": [[1, 2]]})") ==
        "input.points[1] has length 1, but must have length 2");
  CHECK_CONTAINS(refusal("hello", "square", "1e200"), "the result holds inf");
}

TEST_CASE_FIXTURE(GradBench, "GradBench's lse has the softmax as its gradient") {
  const Json input{{"x", {1000, 1000 + std::log(3)}}};
  check_close(evaluate("lse", "primal", input), {1000 + std::log(4)});
  check_close(evaluate("lse", "gradient", input), {0.25, 0.75});
}

TEST_CASE_FIXTURE(GradBench, "GradBench's llsq fits the sign at -1, 0 and 1") {
  // 1 + 2t + 3t² exceeds the sign by 3, 1 and 5.
  const Json input{{"x", {1, 2, 3}}, {"n", 3}};
  check_close(evaluate("llsq", "primal", input), {17.5});
  check_close(evaluate("llsq", "gradient", input), {9, 2, 8});
}

TEST_CASE_FIXTURE(GradBench, "GradBench's ode is exact where the solution is a cubic") {
  // yᵢ = x₀ ⋯ xᵢ tⁱ⁺¹ / (i + 1)!
  const Json input{{"x", {1, 2, 3}}, {"s", 5}};
  check_close(evaluate("ode", "primal", input), {2, 4, 8});
  check_close(evaluate("ode", "gradient", input), {8, 4, 8.0 / 3});
  check_close(evaluate("ode", "gradient", {{"x", {3}}, {"s", 1}}), {2});
}

TEST_CASE_FIXTURE(GradBench, "GradBench's kmeans steps from each centroid to its cluster's mean") {
  const Json input = Json::parse(R"({"points": [[0, 0], [2, 0], [9, 8]], "centroids": [[0, 0], [9, 9]]})");
  check_close(evaluate("kmeans", "cost", input), {5});
  check_close(evaluate("kmeans", "dir", input), {-1, 0, 0, 1});
}

TEST_CASE_FIXTURE(GradBench, "GradBench's gmm in one dimension is a normal density times a chi-squared one") {
  const Json input = Json::parse(R"({"d": 1, "k": 1, "n": 1, "x": [[2]], "m": 0, "gamma": 1,
                                     "alpha": [5], "mu": [[0]], "q": [[0]], "l": [[]]})");
  check_close(evaluate("gmm", "objective", input),
              {-2 - std::log(2 * std::numbers::pi) / 2 - 0.5 - std::log(2)});
  CHECK(evaluate("gmm", "jacobian", input).at("l") == input.at("l"));
}

TEST_CASE_FIXTURE(GradBench, "GradBench's gmm has the gradient that differences give") {
  const Json input{{"d", 3},
                   {"k", 2},
                   {"n", 4},
                   {"x", filled({4, 3})},
                   {"m", 1},
                   {"gamma", 0.7},
                   {"alpha", filled({2})},
                   {"mu", filled({2, 3})},
                   {"q", filled({2, 3})},
                   {"l", filled({2, 3})}};
  check_gradient("gmm", "objective", input, {"alpha", "l", "mu", "q"}, evaluate("gmm", "jacobian", input));
}

TEST_CASE_FIXTURE(GradBench, "GradBench's lstm has the gradient that differences give") {
  const Json input{{"main_params", filled({4, 12})},
                   {"extra_params", filled({3, 3})},
                   {"state", filled({4, 3})},
                   {"sequence", filled({5, 3})}};
  check_gradient("lstm", "objective", input, {"main_params", "extra_params"},
                 evaluate("lstm", "jacobian", input));
}

TEST_CASE_FIXTURE(GradBench, "GradBench's det has the cofactors as its gradient") {
  // I + 11ᵀ has the determinant n + 1 and the cofactors (n + 1)I − 11ᵀ.
  for (const std::size_t n : {1, 3, 8}) {
    Numbers matrix(n * n, 1), cofactors(n * n, -1);
    for (std::size_t i = 0; i < n * n; i += n + 1) {
      matrix[i] = 2;
      cofactors[i] = static_cast<double>(n);
    }
    check_close(evaluate("det", "primal", {{"A", matrix}, {"ell", n}}), {static_cast<double>(n + 1)});
    check_close(evaluate("det", "gradient", {{"A", matrix}, {"ell", n}}), cofactors);
  }
}

TEST_CASE_FIXTURE(GradBench, "GradBench's ba has the Jacobian that differences give, even with no rotation") {
  Json input{{"n", 2},         {"m", 3},   {"p", 20},       {"cam", filled({11})},
             {"x", {1, 2, 9}}, {"w", 0.5}, {"feat", {1, 2}}};
  SUBCASE("turned") {}
  SUBCASE("not turned") { input["cam"][0] = input["cam"][1] = input["cam"][2] = 0; }
  const Json jacobian = evaluate("ba", "jacobian", input);
  Numbers entries = jacobian.at("vals");
  CHECK(entries.back() == -1);
  entries.pop_back();
  const Numbers direction = filled({15});
  // The output begins with the two reprojection errors.
  const Numbers slopes = differences("ba", "objective", input, {"cam", "x", "w"}, direction);
  check_close(products(entries, direction), {slopes.at(0), slopes.at(1)});
  CHECK(jacobian.at("rows").at(2) == 30);
  CHECK(jacobian.at("rows").back() == 31 * 20);
  CHECK(jacobian.at("cols").at(11) == 2 * 11);
  CHECK(jacobian.at("cols").back() == 2 * 11 + 3 * 3 + 19);
}

TEST_CASE_FIXTURE(GradBench, "GradBench's ht has the Jacobian that differences give") {
  std::vector<int> parents{-1};
  for (int bone = 1; bone < 22; ++bone) parents.push_back(bone % 4 == 1 ? 0 : bone - 1);
  const Json model{{"parents", parents},
                   {"is_mirrored", true},
                   {"base_relatives", filled({22, 4, 4})},
                   {"inverse_base_absolutes", filled({22, 4, 4})},
                   {"base_positions", filled({4, 4})},
                   {"weights", filled({4, 22})},
                   {"triangles", {{0, 1, 2}, {3, 2, 0}}}};
  Json input{{"theta", filled({26})},
             {"us", Json::array()},
             {"data", {{"model", model}, {"correspondences", {1}}, {"points", filled({1, 3})}}}};
  SUBCASE("at a vertex") {}
  SUBCASE("on a triangle") { input["us"] = filled({1, 2}); }
  const Numbers direction = filled({26 + 2 * input["us"].size()});
  check_close(products(numbers(evaluate("ht", "jacobian", input)), direction),
              differences("ht", "objective", input, {"us", "theta"}, direction));

  input["data"]["correspondences"][0] = 4;
  CHECK_CONTAINS(respond("ht", "objective", input).at("error"), "input.data.correspondences holds 4");
}

TEST_CASE_FIXTURE(GradBench, "GradBench's nested descents find their answers in every mode") {
  for (const char* modes : {"ff", "fr", "rf", "rr"}) {
    CAPTURE(modes);
    for (const double x : numbers(evaluate("saddle", modes, {{"start", {1, -2}}}))) CHECK(std::abs(x) < 1e-4);
    // The answer that the suite expects.
    CHECK(evaluate("particle", modes, {{"w", 0}}).get<double>() == doctest::Approx(0.20719).epsilon(1e-4));
  }
}

}  // namespace
}  // namespace tanml::test
