// A model's columns, and what turns them into inputs, in its file.
#include <fmt/format.h>

#include "learner/setting_text.hpp"
#include "models/format/model_file.hpp"
#include "table/columns.hpp"

namespace tanml::meta::detail {
namespace {

std::string harmonics_key(const Cycle& cycle) { return fmt::format("inputs.harmonics.{}", cycle.name); }

void write_conventions(const Conventions& usual, std::map<std::string, std::string>& metadata) {
  if (usual.decimal_mark)
    metadata["reading.decimal_comma"] = to_text(usual.decimal_mark == DecimalMark::comma);
  if (usual.date_order) metadata["reading.day_first"] = to_text(usual.date_order == DateOrder::day_first);
  if (usual.missing) metadata["reading.missing"] = encode_list(*usual.missing);
  if (usual.wide) metadata["reading.wide"] = to_text(usual.wide);
}

Conventions read_conventions(const Safetensors& contents) {
  const auto has = [&](const char* key) { return contents.metadata.contains(key); };
  const auto is_on = [&](const char* key) {
    return has(key) && from_text<bool>(metadata_entry(contents, key));
  };
  Conventions usual{.wide = is_on("reading.wide")};
  if (has("reading.decimal_comma"))
    usual.decimal_mark = is_on("reading.decimal_comma") ? DecimalMark::comma : DecimalMark::point;
  if (has("reading.day_first"))
    usual.date_order = is_on("reading.day_first") ? DateOrder::day_first : DateOrder::month_first;
  if (has("reading.missing")) usual.missing = read_texts(contents, "reading.missing");
  return usual;
}

void write_columns(const Columns& columns, std::map<std::string, std::string>& metadata) {
  write_conventions(columns.usual, metadata);
  metadata["columns.task"] = columns.task;
  metadata["columns.targets"] = encode_list(columns.targets);
  metadata["columns.features"] = encode_list(columns.features);
  for (const auto& [name, kind] : columns.kinds) metadata["columns.kind." + name] = to_text(kind);
  if (columns.weight) metadata["columns.weight"] = *columns.weight;
  if (!columns.order) return;
  metadata["columns.order"] = *columns.order;
  metadata["columns.time_origin"] = to_text(*columns.time_origin);
}

Columns read_columns(const Safetensors& contents) {
  Columns columns{.task = metadata_entry(contents, "columns.task"),
                  .targets = read_texts(contents, "columns.targets"),
                  .features = read_texts(contents, "columns.features"),
                  .usual = read_conventions(contents)};
  if (contents.metadata.contains("columns.order")) {
    columns.order = metadata_entry(contents, "columns.order");
    columns.time_origin = from_text<TimeOrigin>(metadata_entry(contents, "columns.time_origin"));
  }
  if (contents.metadata.contains("columns.weight"))
    columns.weight = metadata_entry(contents, "columns.weight");
  for (const std::string& name : value_columns(checked(columns))) {
    columns.kinds[name] = from_text<ColumnKind>(metadata_entry(contents, "columns.kind." + name));
  }
  return checked(columns);
}

void write_profile(const TableProfile& profile, std::map<std::string, std::string>& metadata) {
  metadata["inputs.span"] = to_text(profile.span);
  for (const auto& [name, own] : profile.features) {
    metadata["inputs.profile." + name] =
        encode_list(Numbers{own.range.low, own.range.high, own.mean, own.deviation, own.fill_error});
    metadata["inputs.fill." + name] = to_text(own.fill);
  }
}

TableProfile read_profile(const Safetensors& contents, const Columns& columns) {
  TableProfile profile{.span = from_text<double>(metadata_entry(contents, "inputs.span"))};
  for (const std::string& name : columns.features) {
    if (!has_profile(columns, name)) continue;
    const Numbers own = read_numbers(contents, "inputs.profile." + name);
    if (own.size() != 5 || own[0] > own[1] || own[3] < 0 || own[4] < 0)
      throw Error(fmt::format("the profile of column {} is impossible", in_quotes(name)));
    profile.features[name] = {{own[0], own[1]},
                              own[2],
                              own[3],
                              from_text<Fill>(metadata_entry(contents, "inputs.fill." + name)),
                              own[4]};
  }
  return profile;
}

}  // namespace

void write_encoding(const Encoding& encoding, Safetensors& contents) {
  std::map<std::string, std::string>& metadata = contents.metadata;
  write_columns(encoding.columns, metadata);
  for (const auto& [name, texts] : encoding.categories)
    metadata["columns.categories." + name] = encode_list(texts);
  metadata["inputs.incomplete"] = encode_list(encoding.incomplete);
  metadata["inputs.fills"] = encode_list(encoding.fills);
  for (std::size_t i = 0; i < cycles.size(); ++i)
    metadata[harmonics_key(cycles[i])] = to_text(encoding.harmonics[i]);
  if (!encoding.profile) return;
  write_profile(*encoding.profile, metadata);
  metadata["inputs.month_days"] = to_text(encoding.month_days);
  add_tensors(encoding.effects, "effects.", contents);
}

Encoding read_encoding(const Safetensors& contents) {
  Encoding encoding{.columns = read_columns(contents),
                    .incomplete = read_texts(contents, "inputs.incomplete"),
                    .fills = read_numbers(contents, "inputs.fills")};
  for (const auto& [name, kind] : encoding.columns.kinds) {
    if (kind == ColumnKind::category)
      encoding.categories[name] = read_texts(contents, "columns.categories." + name);
  }
  for (std::size_t i = 0; i < cycles.size(); ++i) {
    encoding.harmonics[i] = from_text<std::size_t>(metadata_entry(contents, harmonics_key(cycles[i])));
  }
  if (contents.metadata.contains("inputs.span")) {
    encoding.profile = read_profile(contents, encoding.columns);
    encoding.month_days = from_text<std::vector<int>>(metadata_entry(contents, "inputs.month_days"));
    encoding.effects = tensors_under("effects.", contents);
  }
  encoding.check();
  return encoding;
}

}  // namespace tanml::meta::detail
