// What a run of tanml-gradcheck finds, and the three forms that it is shown in.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "common/text_table.hpp"
#include "gradcheck/meta_gradients.hpp"
#include "report/page.hpp"

namespace tanml::apps::gradcheck {

struct OperationCheck {
  std::string name;
  std::vector<double> errors;  ///< Of each order, from the first.
};

struct Results {
  std::string device;
  double tolerance = 0;
  std::vector<OperationCheck> operations{};
  std::vector<AlgorithmCheck> algorithms{};
  std::vector<ExactCheck> closed_form{};
  StepSweep sweep{};
  /// Each algorithm's checks, from its smallest network up.
  std::vector<AlgorithmCheck> growth{};

  /// Names the first derivative whose error is above the tolerance, if there is one.
  std::optional<std::string> failure() const;
  /// That, or a sentence that all is well.
  std::string conclusion() const;
};

struct TitledTable {
  std::string title;
  std::vector<TextRow> rows;
};

TitledTable operations_table(const Results& results);
TitledTable algorithms_table(const Results& results);
TitledTable closed_form_table(const Results& results);
TitledTable sweep_table(const Results& results);
TitledTable growth_table(const Results& results);

std::string json_text(const Results& results);
report::Page report_page(const Results& results);

}  // namespace tanml::apps::gradcheck
