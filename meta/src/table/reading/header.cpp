#include "table/reading/header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "io/text.hpp"
#include "table/columns.hpp"

namespace tanml::meta::detail {
namespace {

constexpr std::size_t max_lines_to_header = 100;
constexpr std::string_view header_separators = ",;\t|";

/// A line and a separator, and how well they suit the columns.
struct HeaderCandidate {
  std::size_t offset = 0;
  std::size_t title_lines = 0;
  char separator = ',';
  std::size_t matches = 0;
  std::size_t fields = 0;
};

/// For each column, the sets of names of which a header must have one.
using Wanted = std::vector<std::vector<std::vector<std::string>>>;

Wanted wanted_names(const Columns& columns, bool wide) {
  std::set<std::string> keys;
  for (const std::string& name : columns.features) keys.insert(name_key(name));
  if (columns.order) keys.insert(name_key(*columns.order));
  if (columns.order && wide) keys.erase(name_key(*columns.order));
  for (const std::string& name : columns.targets) {
    if (!wide) keys.insert(name_key(name));
  }
  Wanted wanted;
  for (const std::string& key : keys) wanted.push_back({{key}});
  if (!columns.task.empty())
    wanted.push_back({{name_key(columns.task)}, split_at_commas(name_key(columns.task))});
  return wanted;
}

HeaderCandidate tried_as_header(HeaderCandidate candidate, std::string_view text, const Wanted& wanted,
                                Record& record) {
  try {
    record.parse(text.substr(candidate.offset), candidate.separator);
  } catch (const Error&) {
    return candidate;  // A title may have any quotes, and so may a line that is split at the wrong places.
  }
  candidate.fields = record.fields().size();
  if (candidate.fields > max_columns) return candidate;
  std::set<std::string> keys;
  for (const std::string_view field : record.fields()) keys.insert(name_key(field));
  const auto has_all = [&](const std::vector<std::string>& names) {
    return std::ranges::all_of(names, [&](const std::string& key) { return keys.contains(key); });
  };
  for (const auto& choices : wanted) candidate.matches += std::ranges::any_of(choices, has_all) ? 1 : 0;
  return candidate;
}

/// If no line has all the columns, the one that comes closest.
HeaderCandidate find_header(std::string_view text, const Wanted& wanted) {
  Record record;
  HeaderCandidate best;
  HeaderCandidate line;
  while (line.title_lines < max_lines_to_header && (best.fields == 0 || best.matches < wanted.size())) {
    line.offset = text.find_first_not_of(" \r\n", line.offset);
    if (line.offset > max_record_bytes) break;
    const std::size_t end = text.find_first_of("\r\n", line.offset);
    if (text.find_first_not_of(" ,;\t|", line.offset) < end) {
      for (const char separator : header_separators) {
        line.separator = separator;
        const HeaderCandidate candidate = tried_as_header(line, text, wanted, record);
        if (std::tie(candidate.matches, candidate.fields) > std::tie(best.matches, best.fields))
          best = candidate;
      }
      ++line.title_lines;
    }
    line.offset = end;
  }
  return best;
}

/// R and pandas write their row numbers without a name, and name them so when they read them back.
bool is_unnamed(std::string_view name) {
  if (name.starts_with("__index_level_")) return true;
  if (take_prefix(name, "Unnamed: ") || take_prefix(name, "..."))
    name.remove_prefix(count_leading_digits(name));
  return name.empty();
}

/// The places in a header of each name's key.
using HeaderPlaces = std::map<std::string, std::vector<std::size_t>>;

/// Among names that fold alike, one that is spelt exactly wins.
std::size_t place_in_header(const std::vector<std::string>& names, const HeaderPlaces& all,
                            const std::string& name) {
  const auto alike = all.find(name_key(name));
  if (alike == all.end()) {
    const bool seems_wide = std::ranges::count_if(names, is_period_name) > 2;
    throw Error(fmt::format("there is no column {}; the header has {}{}{}", in_quotes(name), listed(names),
                            names.size() == 1 ? ", with no commas, semicolons or tabs" : "",
                            seems_wide ? "; for a column for each period, use --wide" : ""));
  }
  std::vector<std::size_t> places = alike->second;
  const auto differs = [&](std::size_t place) { return names[place] != name; };
  if (!std::ranges::all_of(places, differs)) std::erase_if(places, differs);
  if (places.size() > 1) throw Error(fmt::format("{} columns are called {}", places.size(), in_quotes(name)));
  return places.front();
}

void assign_columns(Columns columns, Header& header) {
  HeaderPlaces places;
  for (std::size_t place = 0; place < header.names.size(); ++place)
    places[name_key(header.names[place])].push_back(place);
  const auto find = [&](const std::string& name) { return place_in_header(header.names, places, name); };
  // A column goes by the first spelling that it is given.
  std::map<std::size_t, std::string> spellings;
  const auto respell = [&](std::string& name) {
    name = spellings.try_emplace(find(name), name).first->second;
  };
  std::vector<std::size_t>& keys = header.places.task;
  if (places.contains(name_key(columns.task)) && !columns.task.empty()) {
    respell(columns.task);
    keys = {find(columns.task)};
  } else if (!columns.task.empty()) {
    for (std::string& name : split_at_commas(columns.task)) {
      respell(name);
      keys.push_back(find(name));
    }
  }
  for (std::string& name : columns.targets) {
    respell(name);
    if (keys.size() > 1 && std::ranges::count(keys, find(name)) > 0)
      throw Error(fmt::format("column {} cannot be a target and name the tasks too", in_quotes(name)));
  }
  if (columns.features.empty()) {
    for (std::size_t place = 0; place < header.names.size(); ++place) {
      const std::string& name = header.names[place];
      if (!spellings.contains(place) && !is_unnamed(name)) columns.features.push_back(composed(name));
    }
  }
  for (std::string& name : columns.features) respell(name);
  if (columns.order) respell(*columns.order);
  if (columns.weight) respell(*columns.weight);
  for (const auto& [given, kind] : std::exchange(columns.kinds, {})) {
    std::string name = given;
    respell(name);
    columns.kinds[name] = kind;
  }

  header.columns = checked(std::move(columns));
  for (const std::string& name : value_columns(header.columns)) header.places.values.push_back(find(name));
  for (std::size_t place = 0; place < header.names.size(); ++place) {
    if (!spellings.contains(place)) header.unused.push_back(header.names[place]);
  }
}

}  // namespace

Header header_of(Fields names, const Columns& columns, bool wide) {
  if (names.size() > max_columns)
    throw Error(fmt::format("the table has {} columns, but the limit is {}", names.size(), max_columns));
  Header header{.names = {names.begin(), names.end()}};
  const auto is_target = [&](std::string_view name) {
    return !columns.targets.empty() && same_name(name, columns.targets[0]);
  };
  if (wide || (columns.usual.wide && std::ranges::none_of(names, is_target)))
    header.names = header.wide.emplace(names, columns).long_names();
  assign_columns(columns, header);
  return header;
}

Header read_header(CsvReader& reader, const Columns& columns, bool wide) {
  const HeaderCandidate found =
      find_header(reader.ahead(), wanted_names(columns, wide || columns.usual.wide));
  reader.skip(found.offset);
  reader.set_separator(found.separator);
  do {
    if (!reader.next()) reader.fail("the file is empty");
  } while (std::ranges::all_of(reader.fields(), &std::string_view::empty));

  try {
    Header header = header_of(reader.fields(), columns, wide);
    header.separator = found.separator;
    header.title_lines = found.title_lines;
    return header;
  } catch (const Error& error) {
    reader.fail(error.what());
  }
}

}  // namespace tanml::meta::detail
