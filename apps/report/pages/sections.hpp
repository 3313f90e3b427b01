// The parts that several pages have.
#pragma once

#include "report/page.hpp"
#include "tanml/report/pages.hpp"

namespace tanml::apps::report {

using tanml::report::Context;

/// Places in the palette.
inline constexpr std::size_t model_colour = 0;
inline constexpr std::size_t observed_colour = 8;

/// Starts with any notes that are warnings.
Page start_page(std::string_view title, const Context& context);
/// Ends with the other notes.
std::string finish_page(Page page, const Context& context);

/// The header and the first rows, with a line that says how many more there are.
void add_long_table(Page& page, std::vector<TextRow> rows, std::size_t label_columns = 1);

/// The target's name, or for classes such as "P(outcome = yes)".
std::string target_label(const meta::Table& table, const std::string& target);

/// A task to draw, and why it was picked.
struct Pick {
  std::size_t place;
  std::string reason;
};
/// Up to `each` from the middle of the keys, and then from their low and their high end. None is picked
/// twice.
std::vector<Pick> pick_by(std::span<const double> keys, std::size_t each,
                          const std::array<const char*, 3>& reasons);

/// Draws the tasks of one target.
struct TracePlotter {
  const meta::Table& table;
  std::string target;
  double level = meta::PredictOptions().level;

  /// The predictions with their intervals, and the rows that lead up to them.
  LinePlot plot(const meta::Trace& trace, const std::string& title) const;
  Figure figure(std::span<const meta::Trace> traces, std::span<const Pick> picks) const;
  /// Says what the bands and any ranks are.
  std::string caption(const meta::Trace& any) const;
};

/// What the scores say, in a few sentences.
std::string summary_of(const meta::Evaluation& evaluation);
void add_evaluation(Page& page, const meta::Table& table, const meta::Evaluation& evaluation);

}  // namespace tanml::apps::report
