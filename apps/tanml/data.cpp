#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <span>

#include "commands.hpp"
#include "common/output.hpp"
#include "common/progress.hpp"
#include "datasets/examples.hpp"
#include "datasets/physionet.hpp"
#include "datasets/synthetic.hpp"
#include "jobs/interruption.hpp"

namespace tanml::apps {
namespace {

using Tasks = std::span<const meta::NamedPoints>;

constexpr double max_tasks = 1'000'000;
constexpr std::size_t max_numbers = 100'000'000;

/// How many tasks go to which table.
struct TableFlags {
  std::size_t tasks = 0;
  std::size_t test_tasks = 0;
  std::size_t seed = 0;
  std::string output{};
  std::string test_output{};

  /// A count whose default is 0 stands for all the tasks there are.
  void add_to(Command& command) {
    const auto add_count = [&](const std::string& name, std::size_t& count, const std::string& help) {
      const bool all = count == 0;
      return command.option(name, count, help + (all ? "; 0 takes all that are left" : ""))
          .within(all ? 0 : 1, max_tasks);
    };
    add_count("--tasks", tasks, "Tasks in the table");
    command.option("-o,--output", output, "Where to write it, in place of standard output")
        .value_name("FILE");
    const Option test =
        command.option("--test-output", test_output, "Where to write a second table, of other tasks")
            .value_name("FILE");
    add_count("--test-tasks", test_tasks, "Tasks in the second table").needs(test);
    command.option("--seed", seed, "Decides every random draw");
  }

  bool has_test_table() const { return !test_output.empty(); }
  std::size_t total() const { return tasks + (has_test_table() ? test_tasks : 0); }
};

void write_table(const meta::Columns& columns, Tasks tasks, const std::string& path) {
  const meta::Table table(columns, tasks);
  if (path.empty()) {
    table.write(std::cout);
  } else {
    without_interruption([&] { table.save(path); });
  }
  note(fmt::format("Wrote {} tasks with {} rows to {}.", table.task_count(), table.row_count(),
                   path.empty() ? "standard output" : path));
}

void write_tables(const meta::Columns& columns, Tasks tasks, const TableFlags& flags) {
  if (flags.has_test_table()) {
    if (!flags.output.empty()) check_distinct(flags.test_output, flags.output);
    check_writable(flags.test_output);
  }
  write_table(columns, tasks.first(flags.tasks), flags.output);
  if (flags.has_test_table())
    write_table(columns, tasks.subspan(flags.tasks, flags.test_tasks), flags.test_output);
}

/// The flags of tasks that a function generates from such options.
template <class Options, std::size_t TestTasks>
struct GeneratorFlags {
  Options options;
  TableFlags tables{.tasks = options.tasks, .test_tasks = TestTasks};

  void add_to(Command& command) {
    tables.add_to(command);
    command.option("--points", options.points, "Rows for each task").within(1, 100'000);
  }

  void write(std::vector<meta::NamedPoints> (*generate)(const Options&), const meta::Columns& columns) const {
    Options all = options;
    all.tasks = tables.total();
    all.seed = tables.seed;
    if (const std::size_t numbers = all.tasks * all.points * (columns.features.size() + 1);
        numbers > max_numbers) {
      throw UsageError(fmt::format("that is {} numbers, but the limit is {}: ask for fewer tasks or points",
                                   numbers, max_numbers));
    }
    write_tables(columns, generate(all), tables);
  }
};

void add_linear(Command& data) {
  using Flags = GeneratorFlags<LinearOptions, 64>;
  Command command =
      data.subcommand({.name = "linear",
                       .summary = "Noisy linear functions whose coefficients form clusters",
                       .example = "tanml data linear --tasks 32 -o train.csv --test-output test.csv"});
  auto& flags = command.on_run<Flags>(
      [](const Flags& given) { given.write(linear_tasks, synthetic_columns(given.options.dimensions)); });
  flags.add_to(command);
  command.option("--dimensions", flags.options.dimensions, "Features").within(1, 1000);
  command.option("--clusters", flags.options.clusters, "Clusters of tasks").within(1, 1000);
}

void add_sine(Command& data) {
  using Flags = GeneratorFlags<SineOptions, 100>;
  using enum SineFamily;
  Command command =
      data.subcommand({.name = "sine",
                       .summary = "Sinusoids, with some straight lines as outliers",
                       .example = "tanml data sine --vary frequency --outliers 0.2 > train.csv"});
  auto& flags =
      command.on_run<Flags>([](const Flags& given) { given.write(sine_tasks, synthetic_columns(1)); });
  flags.add_to(command);
  command.choice("--vary", flags.options.family, {{"amplitude", amplitude}, {"frequency", frequency}},
                 "What differs between tasks [amplitude]");
  command.option("--outliers", flags.options.outliers, "The share of outlier tasks").within(0, 1);
}

void add_examples(Command& data) {
  using Flags = GeneratorFlags<ExampleOptions, 50>;
  const auto add = [&](const About& about, const ExampleOptions& usual, void (*write)(const Flags&)) {
    Command command = data.subcommand(about);
    Flags& flags = command.on_run(write) = {usual};
    flags.add_to(command);
  };
  add({.name = "shops",
       .summary = "Made-up daily sales, with promotions",
       .example = "tanml data shops -o sales.csv"},
      {.tasks = 40, .points = 182}, [](const Flags& given) { given.write(shop_tasks, shop_columns()); });
  add({.name = "patients",
       .summary = "Made-up kidney function at irregular visits",
       .example = "tanml data patients -o visits.csv --test-output new.csv"},
      {.tasks = 300, .points = 10},
      [](const Flags& given) { given.write(patient_tasks, patient_columns()); });
}

/// Gives a count of 0 the patients that the other count leaves.
TableFlags share_out(std::size_t patients, TableFlags flags) {
  const std::size_t left = patients - std::min(patients, flags.total());
  if (flags.tasks == 0) {
    flags.tasks = std::max<std::size_t>(left, 1);
  } else if (flags.test_tasks == 0) {
    flags.test_tasks = std::max<std::size_t>(left, 1);
  }
  if (flags.total() <= patients) return flags;
  throw Error(fmt::format("the tables need {} patients, but there are only {}", flags.total(), patients));
}

void add_icu(Command& data) {
  struct Flags {
    std::string source;
    IcuOptions icu;
    TableFlags tables;
  };
  const auto flags = std::make_shared<Flags>();
  Command command = data.subcommand(
      {.name = "icu",
       .summary = "One variable of the PhysioNet 2012 intensive care records, for patients in random order",
       .example =
           "tanml data icu set-a.tar.gz --variable HR --tasks 100 -o train.csv --test-output test.csv"});
  command.option("SOURCE", flags->source, "The archive, or the folder it was unpacked to").required();
  command.option("--variable", flags->icu.variable, "Such as HR, BUN, Creatinine, DiasABP or Urine")
      .required();
  command.option("--min-values", flags->icu.min_values, "Leave out patients with fewer values")
      .within(1, 100'000);
  command.option("--max-values", flags->icu.max_values, "Leave out patients with more values")
      .within(1, 100'000);
  flags->tables.add_to(command);
  command.on_run([flags] {
    const TableFlags& tables = flags->tables;
    if (tables.has_test_table() && tables.total() == 0)
      throw UsageError("--test-output needs --tasks or --test-tasks");
    for (const std::string& output : {tables.output, tables.test_output}) {
      if (!output.empty()) check_distinct(output, flags->source);
    }
    const std::vector<meta::NamedPoints> patients = icu_tasks(flags->source, flags->icu);
    std::vector<meta::NamedPoints> shuffled;
    for (const std::size_t i : autodiff::Random(tables.seed).permutation(patients.size()))
      shuffled.push_back(patients[i]);
    write_tables(icu_columns(), shuffled, share_out(patients.size(), tables));
  });
}

}  // namespace

void add_data_command(Command& program) {
  Command data = program.subcommand({.name = "data",
                                     .summary = "Write a table of generated or public tasks",
                                     .example = "tanml data sine -o train.csv --test-output test.csv"});
  add_linear(data);
  add_sine(data);
  add_icu(data);
  add_examples(data);
}

}  // namespace tanml::apps
