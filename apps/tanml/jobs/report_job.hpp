#pragma once

#include <functional>
#include <string>
#include <vector>

#include "common/command.hpp"
#include "common/table_flags.hpp"
#include "tanml/report/pages.hpp"

namespace tanml::apps {

void add_report_flag(Command& command, std::string& path);

/// The page that --report asks for, if it does, and the notes that go into it.
class ReportJob {
 public:
  /// Throws unless the page can be written without harm to the data or to a model.
  ReportJob(std::string path, const DataFlags& data, const std::string& model = {});

  bool wanted() const { return !path_.empty(); }
  /// Prints each note too. It must not outlive the job.
  meta::NoteCallback notes();
  void write(const std::function<std::string(tanml::report::Context)>& page) const;

 private:
  std::string path_;
  tanml::report::Context context_;
};

}  // namespace tanml::apps
