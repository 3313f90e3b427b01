// Numbers that would ruin a machine: it scales each input by its extremes, and squares its errors.
#pragma once

#include "models/svm/svm_data.hpp"

namespace tanml::meta::detail {

/// A training table in which no row with a mistyped number has a target, and no such number is left to sway a
/// mean. It notes those rows, and the numbers that stand out but may be real.
TableData without_mistyped_rows(TableData table, const NoteCallback& note);

/// Notes the numbers that lie far outside those of training, in the open rows or else in the others.
void note_far_cells(const SvmData& svm, const TableData& table, bool open, const NoteCallback& note);

}  // namespace tanml::meta::detail
