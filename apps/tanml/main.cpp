#include "commands.hpp"

// NOLINTNEXTLINE(bugprone-exception-escape): the options' readers throw only within Program::run.
int main(int argc, char** argv) {
  using namespace tanml::apps;
  Program program(
      {.name = "tanml",
       .summary = "Learns from many small related data sets how to predict from a few rows of a new one.",
       .example = "tanml data sine -o train.csv --test-output test.csv\n"
                  "tanml train train.csv --task task --target y -o sine.safetensors\n"
                  "tanml evaluate sine.safetensors test.csv"});
  add_data_command(program);
  add_forecast_command(program);
  add_backtest_command(program);
  add_train_command(program);
  add_update_command(program);
  add_evaluate_command(program);
  add_predict_command(program);
  add_explain_command(program);
  add_compare_command(program);
  add_info_command(program);
  return program.run(argc, argv);
}
