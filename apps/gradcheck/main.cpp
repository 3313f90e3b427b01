#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "common/device.hpp"
#include "common/text_table.hpp"
#include "gradcheck/meta_gradients.hpp"
#include "gradcheck/op_cases.hpp"
#include "tanml/autodiff/check.hpp"

namespace tanml::apps {
namespace {

struct Options {
  std::vector<std::size_t> parameters{10, 100, 1000, 10000};
  double tolerance = 1e-6;
  DeviceFlags device;
};

/// Prints the tables, and remembers what was out of tolerance.
class Checker {
 public:
  explicit Checker(const Options& options) : device_(options.device.open()), tolerance_(options.tolerance) {}

  void check_operations() {
    std::vector<TextRow> rows{{"operation", "first order", "second", "third"}};
    for (const OpCase& example : op_cases()) {
      TextRow& row = rows.emplace_back(TextRow{example.name});
      for (const double error :
           autodiff::check_derivatives(example.function, example.arguments, {.device = device_})) {
        row.push_back(judge(example.name, error));
      }
    }
    print("Relative difference between autodiff and central differences, in float64", rows);
  }

  void check_algorithms() {
    std::vector<TextRow> rows{{"algorithm", "parameters", "difference"}};
    for (const auto& [name, algorithm] : checked_algorithms()) {
      const GradientCheck check = check_meta_gradient(algorithm, 3, device_);
      rows.push_back({name, std::to_string(check.parameters), judge(name, check.difference)});
    }
    print("The same for each algorithm's meta-gradient", rows);
  }

  void check_growth(const std::vector<std::size_t>& sizes) {
    std::vector<TextRow> rows{{"parameters", "autodiff error", "differences error", "autodiff ms",
                               "differences ms", "times slower"}};
    for (const std::size_t size : sizes) {
      const ExactCheck check = check_against_closed_form(size, device_);
      rows.push_back({std::to_string(size), judge(fmt::format("{} parameters", size), check.autodiff_error),
                      fmt::format("{:.1e}", check.differences_error),
                      fmt::format("{:.3f}", check.autodiff_seconds * 1e3),
                      fmt::format("{:.3f}", check.differences_seconds * 1e3),
                      fmt::format("{:.0f}", check.differences_seconds / check.autodiff_seconds)});
    }
    print("MAML's meta-gradient for a linear predictor, against its closed form", rows);
  }

  void conclude() const {
    if (!failure_.empty()) throw Error(fmt::format("{}: the error is above {}", failure_, tolerance_));
    fmt::print("Every derivative is within {} on {}.\n", tolerance_, device_.description());
  }

 private:
  std::string judge(const std::string& name, double error) {
    if (!(error <= tolerance_) && failure_.empty()) failure_ = name;
    return fmt::format("{:.1e}", error);
  }

  static void print(std::string_view title, const std::vector<TextRow>& rows) {
    fmt::print("{}\n\n{}\n", title, text_table(rows));
    std::fflush(stdout);
  }

  autodiff::Device device_;
  double tolerance_;
  std::string failure_;
};

}  // namespace
}  // namespace tanml::apps

int main(int argc, char** argv) {
  using namespace tanml::apps;
  Options options;
  Program program({.name = "tanml-gradcheck",
                   .summary = "Compares autodiff with finite differences for every operation and algorithm.",
                   .example = "tanml-gradcheck --parameters 10,100"});
  program.option("--parameters", options.parameters, "The sizes at which both are timed").within(1, 100'000);
  program.option("--tolerance", options.tolerance, "Fail if an error is above this").within(0, 1);
  options.device.add_to(program);
  program.on_run([&] {
    Checker checker(options);
    checker.check_operations();
    checker.check_algorithms();
    checker.check_growth(options.parameters);
    checker.conclude();
  });
  return program.run(argc, argv);
}
