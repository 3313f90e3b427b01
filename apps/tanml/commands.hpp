// Each of these adds a subcommand, and is defined in the file of that name, but for `backtest`, which is with
// `forecast`.
#pragma once

#include "common/command.hpp"

namespace tanml::apps {

void add_data_command(Command& program);
void add_train_command(Command& program);
void add_forecast_command(Command& program);
void add_backtest_command(Command& program);
void add_update_command(Command& program);
void add_evaluate_command(Command& program);
void add_predict_command(Command& program);
void add_explain_command(Command& program);
void add_compare_command(Command& program);
void add_info_command(Command& program);

}  // namespace tanml::apps
