#include <fmt/format.h>

#include <iostream>
#include <utility>

#include "commands.hpp"
#include "jobs/forecast_flags.hpp"
#include "jobs/image_jobs.hpp"
#include "jobs/interruption.hpp"
#include "jobs/report_job.hpp"

namespace tanml::apps {
namespace {

struct PredictFlags {
  ModelJobFlags job;
  meta::PredictOptions options;
  std::size_t horizon = 0;
  bool fitted = false;
  std::string report;
  std::string support;
  std::vector<std::string> more_images;
};

/// Ctrl-C leaves whole rows on standard output, unless their reader holds up a write for half a second.
void write_whole_rows(const meta::PhaseCallback& show,
                      const std::function<void(const meta::PhaseCallback&)>& write) {
  const Interruption interruption;
  try {
    write([&](const meta::Phase& phase) { return (!show || show(phase)) && !interruption.requested(); });
  } catch (const meta::Stopped& stop) {
    std::cout.flush();
    if (show) note(fmt::format("tanml: {}, so the predictions are not all there", stop.what()));
  }
}

std::string nothing_to_predict(const meta::Model& model) {
  return std::string("Every row has a target. Leave it empty in the rows to predict.") +
         (model.columns().order ? " Or give --horizon." : "");
}

void predict_file(const PredictFlags& flags, const meta::Model& model, const Cluster& cluster) {
  meta::RunOptions run = flags.job.run(cluster);
  write_whole_rows(std::exchange(run.phase, {}), [&](const meta::PhaseCallback& phase) {
    run.phase = phase;
    if (model.predict_file(flags.job.data.path, std::cout, run, flags.options, flags.job.data.options) == 0)
      run.note(nothing_to_predict(model));
  });
}

void predict_table(const PredictFlags& flags, const meta::Model& model) {
  if (flags.horizon > 0 && !model.columns().order)
    throw UsageError("--horizon needs a model that was trained with --order");
  const Cluster cluster = flags.job.cluster();
  if (flags.horizon == 0 && !flags.fitted && flags.report.empty() && flags.job.data.is_plain_file())
    return predict_file(flags, model, cluster);
  // The rest need the whole table in one place.
  if (!cluster.leads()) return;
  ReportJob page(flags.report, flags.job.data, flags.job.model);
  DataFlags data = flags.job.data;
  data.options.keep_text = flags.fitted;
  meta::Table table = data.read(model.columns(), page.notes());
  if (flags.horizon > 0) table = table.continued(flags.horizon, page.notes(), show_phases());
  const auto method = flags.fitted ? &meta::Model::fitted : &meta::Model::predict;
  const std::vector<meta::TargetPrediction> predictions =
      (model.*method)(table, flags.job.run(page.notes()), flags.options);
  write_whole_rows(show_phases(), [&](const meta::PhaseCallback& phase) {
    (table.*(flags.fitted ? &meta::Table::write_fitted : &meta::Table::write_predictions))(
        std::cout, predictions, phase);
  });
  if (!flags.fitted && table.open_row_count() == 0) note(nothing_to_predict(model));
  page.write([&](tanml::report::Context context) {
    context.level = flags.options.level;
    return (flags.fitted ? tanml::report::fitted_page : tanml::report::prediction_page)(table, predictions,
                                                                                        context);
  });
}

void predict(const PredictFlags& flags) {
  check_shares(flags.options);
  if (flags.fitted && flags.horizon > 0)
    throw UsageError("--fitted is for the known rows and --horizon for those to come: give one");
  if (!flags.support.empty()) {
    if (flags.options != meta::PredictOptions())
      throw UsageError("--quantiles and --level do not apply to images");
    if (flags.fitted || flags.horizon > 0 || !flags.report.empty())
      throw UsageError("--horizon, --fitted and --report do not apply to images");
    return predict_images(flags.job, flags.support, flags.more_images);
  }
  const auto model = meta::load_any_model(flags.job.model);
  if (std::holds_alternative<meta::ImageModel>(model))
    throw UsageError("a model of images needs --support: a folder with a few examples of each class");
  if (!flags.more_images.empty()) throw UsageError("a model of a table takes one table");
  predict_table(flags, std::get<meta::Model>(model));
}

}  // namespace

void add_predict_command(Command& program) {
  Command command = program.subcommand(
      {.name = "predict",
       .summary = "Adapt to each task's known targets, and predict those that are empty; or label images",
       .example = "tanml predict visits.safetensors new-patients.csv > predictions.csv\n"
                  "tanml predict sales.safetensors sales.csv --horizon 14 --report next.html > next.csv\n"
                  "tanml predict characters.safetensors --support examples/ a.png b.jpg"});
  auto& flags = command.on_run(predict);
  flags.job.add_to(command);
  add_horizon_flag(command, flags.horizon, "Predict the next H steps of each task, at its own pace");
  command.flag("--fitted", flags.fitted, "Predict each known row from the others, and give its residual");
  add_distribution_flags(command, flags.options);
  add_report_flag(command, flags.report);
  command.files("IMAGE", flags.more_images,
                "With --support, DATA is the first image to label, and these are more");
  command.option("--support", flags.support, "A folder or archive with a folder of examples for each class")
      .value_name("FOLDER");
}

}  // namespace tanml::apps
