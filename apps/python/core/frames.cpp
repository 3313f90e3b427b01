// Columns from Python to a table, and predictions back.
#include <array>
#include <charconv>

#include "job.hpp"
#include "tanml/meta/frame.hpp"

namespace tanml::python {
namespace {

using meta::ColumnKind;

/// The doubles that a file would hold: 0.1, and not 0.100000001490116.
nb::object as_written(const ArrayIn<float>& singles) {
  std::vector<double> numbers(singles.size());
  std::array<char, 32> digits{};
  for (std::size_t i = 0; i < numbers.size(); ++i)
    std::from_chars(digits.data(), std::to_chars(digits.begin(), digits.end(), singles.data()[i]).ptr,
                    numbers[i]);
  return array_of(std::move(numbers));
}

void bind_columns(nb::module_& module) {
  nb::enum_<ColumnKind>(module, "ColumnKind")
      .value("number", ColumnKind::number)
      .value("date", ColumnKind::date)
      .value("category", ColumnKind::category);
  nb::enum_<meta::TimeOrigin>(module, "TimeOrigin")
      .value("task", meta::TimeOrigin::task)
      .value("calendar", meta::TimeOrigin::calendar);
  nb::enum_<meta::DecimalMark>(module, "DecimalMark")
      .value("point", meta::DecimalMark::point)
      .value("comma", meta::DecimalMark::comma);
  nb::enum_<meta::DateOrder>(module, "DateOrder")
      .value("day_first", meta::DateOrder::day_first)
      .value("month_first", meta::DateOrder::month_first);
  using meta::Columns;
  nb::class_<Columns>(module, "Columns")
      .def(nb::init<>())
      .def_rw("task", &Columns::task)
      .def_rw("targets", &Columns::targets)
      .def_rw("features", &Columns::features)
      .def_rw("order", &Columns::order)
      .def_rw("time_origin", &Columns::time_origin)
      .def_rw("kinds", &Columns::kinds)
      .def_rw("weight", &Columns::weight);
  using meta::ReadOptions;
  nb::class_<ReadOptions>(module, "ReadOptions")
      .def(nb::init<>())
      .def_rw("decimal_mark", &ReadOptions::decimal_mark)
      .def_rw("date_order", &ReadOptions::date_order)
      .def_rw("missing", &ReadOptions::missing)
      .def_rw("wide", &ReadOptions::wide);
  module.def("same_name", [](const std::string& a, const std::string& b) { return meta::same_name(a, b); });
}

void bind_frame(nb::module_& module) {
  using meta::DataFrame, meta::FrameColumn, meta::PredictedFrame;
  nb::class_<DataFrame>(module, "Frame")
      .def(nb::init<>())
      .def("add",
           [](DataFrame& frame, std::string name, ColumnKind kind, const ArrayIn<double>& values,
              std::vector<std::string> texts, const ArrayIn<std::int32_t>& zones) {
             frame.columns.push_back(
                 {std::move(name), kind, values_of(values), std::move(texts), values_of(zones)});
           })
      .def("add_unreadable", [](DataFrame& frame, std::string name, std::string type) {
        frame.columns.push_back({.name = std::move(name), .unreadable = std::move(type)});
      });
  nb::class_<FrameColumn>(module, "FrameColumn")
      .def_ro("name", &FrameColumn::name)
      .def_ro("kind", &FrameColumn::kind)
      .def_ro("texts", &FrameColumn::texts)
      .def("values", [](const FrameColumn& column) { return array_of(column.values); })
      .def("zones", [](const FrameColumn& column) { return array_of(column.zones); });
  nb::class_<PredictedFrame>(module, "PredictedFrame")
      .def_ro("task_columns", &PredictedFrame::task_columns)
      .def_ro("cells", &PredictedFrame::cells)
      .def_ro("added", &PredictedFrame::added)
      .def("sources", [](const PredictedFrame& frame) {
        return array_of(std::vector<std::int64_t>(frame.sources.begin(), frame.sources.end()));
      });
  module.def("as_written", as_written);
}

meta::Table read_table(Job& job, const meta::DataFrame& frame, const meta::Columns& columns,
                       meta::ReadOptions options) {
  return job.run([&](const meta::RunOptions& run) {
    options.note = run.note;
    options.phase = run.phase;
    return meta::read_frame(frame, columns, options);
  });
}

}  // namespace

void bind_frames(nb::module_& module) {
  bind_columns(module);
  bind_frame(module);
  nb::class_<meta::Table>(module, "Table")
      .def("is_wide", [](const meta::Table& table) { return table.columns().usual.wide; })
      .def("continued", [](const meta::Table& table, Job& job, std::size_t horizon) {
        return job.run(
            [&](const meta::RunOptions& run) { return table.continued(horizon, run.note, run.phase); });
      });
  module.def("read_frame", read_table);
}

}  // namespace tanml::python
