#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <optional>

#include "commands.hpp"
#include "common/output.hpp"
#include "common/parse.hpp"
#include "common/progress.hpp"
#include "io/memory.hpp"
#include "io/text.hpp"
#include "model.hpp"
#include "weights.hpp"

namespace tanml::apps::svm {
namespace {

using kernels::MKernel;
using kernels::Risk;
using kernels::SvmOptions;
using meta::detail::counted;

struct TrainFlags {
  DataFlags data;
  ColumnFlags columns;
  std::string target;
  std::string output;
  std::string kernel = "squared-exponential";
  std::string risk;
  std::size_t q = 1;
  std::optional<double> c;
  std::optional<double> nu;
  std::optional<std::size_t> degree;
  std::size_t folds = 5;
  std::size_t seed = 0;
  double max_memory = 4;
};

template <class T>
Command::Reader positive_reader(std::optional<T>& value) {
  return [&value](const std::string& text) {
    value = parse_number<T>(text);
    if (!value || *value <= 0)
      throw Error(fmt::format("{} is not a number above 0", meta::detail::in_quotes(text)));
  };
}

MKernel kernel_of(const TrainFlags& flags) {
  MKernel kernel{.family = kernels::m_kernel_family(flags.kernel)};
  if ((flags.nu && !kernel.uses_nu()) || (flags.degree && !kernel.uses_degree())) {
    throw UsageError(fmt::format("{} does not apply to the {} kernel",
                                 flags.nu && !kernel.uses_nu() ? "--nu" : "--degree", flags.kernel));
  }
  kernel.nu = flags.nu.value_or(kernel.nu);
  kernel.degree = flags.degree.value_or(kernel.degree);
  return kernel;
}

/// Fills in what the flags leave open, and returns a line on how.
std::string choose_hyperparameters(const TrainFlags& flags, const Model& model, const Sample& sample,
                                   SvmOptions& options) {
  const bool kernel_given = flags.nu || flags.degree || options.kernel.family == MKernel::Family::linear;
  if (flags.c) options.c = *flags.c;
  if (kernel_given && flags.c) return {};

  ProgressBar bar;
  kernels::SvmSearch search{
      .folds = flags.folds, .seed = flags.seed, .progress = [&](std::size_t done, std::size_t total) {
        bar.update(done, total, "choosing");
      }};
  if (kernel_given) search.kernels = {options.kernel};
  if (flags.c) search.penalties = {*flags.c / static_cast<double>(sample.y.size())};
  const kernels::SvmChoice choice = kernels::choose_svm(sample.x, sample.y, options, search);
  options = choice.options;
  if (flags.c) options.c = *flags.c;

  const double unit = model.classes().empty() ? model.scales.back() : 1;
  return fmt::format("Chosen by {} on {}: {}.\n",
                     choice.folds == choice.points ? "leave-one-out error"
                                                   : fmt::format("{}-fold cross-validation", choice.folds),
                     counted(choice.points, "row"),
                     options.risk == Risk::hinge
                         ? fmt::format("accuracy {:.4g}", 1 - choice.error)
                         : fmt::format("RMSE {:.4g}", unit * std::sqrt(choice.error)));
}

std::string describe(const Model& model) {
  const kernels::Machine& machine = model.machine;
  const MKernel& kernel = machine.kernel;
  const std::string parameter = kernel.uses_nu()       ? fmt::format(", nu = {:.6g}", kernel.nu)
                                : kernel.uses_degree() ? fmt::format(" of degree {}", kernel.degree)
                                                       : "";
  const auto support =
      std::count_if(machine.alpha.begin(), machine.alpha.end(), [](double alpha) { return alpha != 0; });
  return fmt::format("A {} machine with q = {}, C = {:.6g} and the {} kernel{}: {} in {}.\n",
                     model.risk == Risk::hinge ? "hinge" : "ridge", machine.q, model.c,
                     to_string(kernel.family), parameter, counted(support, "support vector"),
                     counted(machine.alpha.size(), "row"));
}

void train(const TrainFlags& flags) {
  SvmOptions options{.kernel = kernel_of(flags),
                     .q = flags.q,
                     .max_bytes = std::min(static_cast<std::size_t>(flags.max_memory * (1 << 30)),
                                           meta::detail::memory_limit())};
  check_distinct(flags.output, flags.data.path);
  check_writable(flags.output);

  ColumnFlags columns = flags.columns;
  columns.targets = {flags.target};
  columns.classify = columns.classify || flags.risk == "hinge";
  const meta::Table table = flags.data.read(columns.columns());
  Model model = Model::untrained(table);
  const Sample sample = model.sample(table, Model::Rows::with_target);
  if (table.open_row_count() > 0)
    note(fmt::format("Left out {} without a target.", counted(table.open_row_count(), "row")));

  options.risk = model.risk = model.classes().empty() || flags.risk == "ridge" ? Risk::ridge : Risk::hinge;
  const std::string choice = choose_hyperparameters(flags, model, sample, options);
  model.c = options.c;
  model.machine = kernels::train_svm(sample.x, sample.y, options);
  model.save(flags.output);
  std::cout << describe(model) << choice << weights_text(model);
  note(fmt::format("Wrote the model to {}.", flags.output));
}

}  // namespace

void add_train_command(Command& program) {
  const auto flags = std::make_shared<TrainFlags>();
  Command command = program.subcommand(
      {.name = "train",
       .summary = "Train a machine on a table, and show its weights if it has explicit ones",
       .example =
           "tanml-svm train assays.csv --target yield --kernel polynomial --q 2 -o yield.safetensors"});
  flags->data.add_to(command, "A table with a row for each observation");
  command.option("--target", flags->target, "The column to predict; text means classes")
      .value_name("COL")
      .heading("Table")
      .required();
  flags->columns.add_features_to(command);
  command.option("-o,--output", flags->output, "Where to write the model").value_name("FILE").required();

  const auto add = [&](const char* name, auto&& value, const char* help) {
    return command.option(name, value, help).heading("Machine");
  };
  add("--kernel", flags->kernel, "The first two have explicit weights")
      .one_of({"linear", "polynomial", "exponential", "sinh", "squared-exponential"});
  add("--q", flags->q, "1, 2 or 3: the larger, the sparser the weights").within(1, 3);
  add("--risk", flags->risk, "[ridge for numbers, hinge for classes]").one_of({"ridge", "hinge"});
  add("--c", positive_reader(flags->c), "The weight of the errors [chosen on held-out rows]").value_name("X");
  add("--nu", positive_reader(flags->nu), "The rate of the last three kernels [chosen]").value_name("X");
  add("--degree", positive_reader(flags->degree), "Of the polynomial kernel [chosen]")
      .value_name("N")
      .within(1, MKernel::max_degree);
  add("--folds", flags->folds, "Of cross-validation; ridge at q = 1 leaves each row out in turn")
      .within(2, 1000);
  add("--seed", flags->seed, "Draws the folds");
  add("--max-memory", flags->max_memory, "Refuse a problem that needs more GiB").within(0.001, 1e6);
  command.on_run([flags] { train(*flags); });
}

}  // namespace tanml::apps::svm
