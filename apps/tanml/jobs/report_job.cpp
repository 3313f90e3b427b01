#include "report_job.hpp"

#include <fmt/format.h>

#include "common/output.hpp"
#include "interruption.hpp"
#include "tanml/meta/io.hpp"

namespace tanml::apps {

void add_report_flag(Command& command, std::string& path) {
  command.option("--report", path, "Where to write the result as an HTML page").value_name("FILE");
}

ReportJob::ReportJob(std::string path, const DataFlags& data, const std::string& model)
    : path_(std::move(path)), context_{data.source()} {
  if (!wanted()) return;
  check_distinct(path_, data.path);
  if (!model.empty()) check_distinct(path_, model);
  check_writable(path_);
}

meta::NoteCallback ReportJob::notes() {
  return [this](const std::string& text) {
    note(text);
    context_.notes.push_back(text);
  };
}

void ReportJob::write(const std::function<std::string(tanml::report::Context)>& page) const {
  if (!wanted()) return;
  ProgressBar bar;
  bar.update("writing the report", 0, 0);
  const std::string html = page(context_);
  without_interruption([&] { meta::replace_file(path_, html); });
  note(fmt::format("Wrote the report to {}.", path_));
}

}  // namespace tanml::apps
