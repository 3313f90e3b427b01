#pragma once

#include "common/table_flags.hpp"
#include "tanml/meta/svm.hpp"

namespace tanml::apps::svm {

void add_train_command(Command& program);
void add_evaluate_command(Command& program);
void add_predict_command(Command& program);

/// A table of the weights that matter, after an empty line, or nothing if the machine has no explicit ones.
std::string weights_text(const meta::SvmModel& model);

}  // namespace tanml::apps::svm
