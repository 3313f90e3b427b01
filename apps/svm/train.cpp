#include <fmt/format.h>

#include <cmath>
#include <iostream>

#include "commands.hpp"
#include "common/device.hpp"
#include "common/output.hpp"
#include "tanml/meta/io.hpp"

namespace tanml::apps::svm {
namespace {

using kernels::MKernel, kernels::Risk, meta::counted;

struct TrainFlags {
  DataFlags data;
  ColumnFlags columns;
  std::string target;
  std::string output;
  std::string kernel = "squared-exponential";
  meta::SvmSettings settings;
  double max_memory = 4;
  std::size_t threads = 0;  ///< Only a bound: a machine computes on one thread.
};

template <class T>
Command::Reader positive_reader(std::optional<T>& value) {
  return [&value](const std::string& text) {
    value = meta::parse_decimal<T>(text);
    if (!value || *value <= 0) throw Error(fmt::format("{} is not a number above 0", meta::in_quotes(text)));
  };
}

std::string describe_machine(const meta::SvmModel& model) {
  const auto& [kernel, risk, q, c, max_bytes] = model.choice().options;
  const std::string parameter = kernel.uses_nu()       ? fmt::format(", nu = {:.6g}", kernel.nu)
                                : kernel.uses_degree() ? fmt::format(" of degree {}", kernel.degree)
                                                       : "";
  const std::vector<double>& alpha = model.machine().alpha;
  return fmt::format("A {} machine with q = {}, C = {:.6g} and the {} kernel{}: {} in {}.\n",
                     risk == Risk::hinge ? "hinge" : "ridge", q, c, to_string(kernel.family), parameter,
                     counted(alpha.size() - std::ranges::count(alpha, 0.0), "support vector"),
                     counted(alpha.size(), "row"));
}

std::string describe_choice(const kernels::SvmChoice& choice) {
  if (choice.points == 0) return {};
  return fmt::format("Chosen by {} on {}: {}.\n",
                     choice.folds == choice.points ? "leave-one-out error"
                                                   : fmt::format("{}-fold cross-validation", choice.folds),
                     counted(choice.points, "row"),
                     choice.options.risk == Risk::hinge
                         ? fmt::format("accuracy {:.4g}", 1 - choice.error)
                         : fmt::format("RMSE {:.4g}", std::sqrt(choice.error)));
}

void train(const TrainFlags& flags) {
  meta::SvmSettings settings = flags.settings;
  settings.kernel = kernels::m_kernel_family(flags.kernel);
  settings.max_bytes = static_cast<std::size_t>(flags.max_memory * (1 << 30));
  blaming_flags([&] { settings.check(); });
  check_distinct(flags.output, flags.data.path);
  check_writable(flags.output);

  ColumnFlags columns = flags.columns;
  columns.named.targets = {flags.target};
  columns.classify = columns.classify || settings.risk == Risk::hinge;
  const meta::Table table = flags.data.read(columns.columns(/*needs_task=*/false));
  const meta::SvmModel model =
      meta::SvmModel::train(table, settings, {.progress = show_progress("choosing"), .note = note});
  model.save(flags.output);
  std::cout << describe_machine(model) << describe_choice(model.choice()) << weights_text(model);
  note(fmt::format("Wrote the model to {}.", flags.output));
}

}  // namespace

void add_train_command(Command& program) {
  Command command = program.subcommand(
      {.name = "train",
       .summary = "Train a machine on a table, and show its weights if it has explicit ones",
       .example =
           "tanml-svm train assays.csv --target yield --kernel polynomial --q 2 -o yield.safetensors"});
  auto& flags = command.on_run(train);
  flags.data.add_to(command, "A table with a row for each observation");
  command.option("--target", flags.target, "The column to predict; text means classes")
      .value_name("COL")
      .heading("Table")
      .required();
  flags.columns.add_features_to(command);
  command.option("-o,--output", flags.output, "Where to write the model").value_name("FILE").required();
  add_threads_flag(command, flags.threads);

  meta::SvmSettings& settings = flags.settings;
  const auto add = [&](const char* name, auto&& value, const char* help) {
    return command.option(name, value, help).heading("Machine");
  };
  add("--kernel", flags.kernel, "The first two have explicit weights")
      .one_of({"linear", "polynomial", "exponential", "sinh", "squared-exponential"});
  add("--q", settings.q, "1, 2 or 3: the larger, the sparser the weights").within(1, 3);
  command
      .choice("--risk", settings.risk, {{"ridge", Risk::ridge}, {"hinge", Risk::hinge}},
              "[ridge for numbers, hinge for classes]")
      .heading("Machine");
  add("--c", positive_reader(settings.c), "The weight of the errors [chosen on held-out rows]")
      .value_name("X");
  add("--nu", positive_reader(settings.nu), "The rate of the last three kernels [chosen]").value_name("X");
  add("--degree", positive_reader(settings.degree), "Of the polynomial kernel [chosen]")
      .value_name("N")
      .within(1, MKernel::max_degree);
  add("--folds", settings.folds, "Of cross-validation; ridge at q = 1 leaves each row out in turn")
      .within(2, 1000);
  add("--seed", settings.seed, "Draws the folds");
  add("--max-memory", flags.max_memory, "Refuse a problem that needs more GiB").within(0.001, 1e6);
}

}  // namespace tanml::apps::svm
