#include "report/page.hpp"

#include <fmt/format.h>

#include "report/text.hpp"
#include "tanml/meta/io.hpp"

namespace tanml::apps::report {
namespace {

constexpr std::string_view head = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { margin: 0 auto; padding: 2.5rem 1.25rem 4rem; max-width: 1120px; background: #fff; color: #1f2933;
  font: 15px/1.55 system-ui, -apple-system, "Segoe UI", Helvetica, Arial, sans-serif; overflow-wrap: break-word; }
h1 { margin: 0 0 1rem; font-size: 1.8rem; line-height: 1.2; }
h2 { margin: 2.5rem 0 0.75rem; padding-bottom: 0.3rem; border-bottom: 1px solid #dde2e8; font-size: 1.3rem; }
h3 { margin: 1.75rem 0 0.5rem; font-size: 1.05rem; }
.table { margin: 1.25rem 0; overflow-x: auto; }
table { border-collapse: collapse; font-size: 0.85rem; font-variant-numeric: tabular-nums; }
th, td { padding: 0.3rem 0.7rem; border-bottom: 1px solid #e8ecf0; text-align: right; }
th { border-bottom: 1.5px solid #1f2933; vertical-align: bottom; }
td { white-space: nowrap; }
tbody tr:hover { background: #f3f5f7; }
.label { text-align: left; }
figure { margin: 1.5rem 0; break-inside: avoid; }
figure > svg { max-width: 100%; height: auto; }
figcaption { color: #52606d; font-size: 0.85rem; }
</style>
)";

std::string table_row(const TextRow& cells, std::string_view tag, std::size_t label_columns) {
  std::string row = "<tr>";
  for (std::size_t i = 0; i < cells.size(); ++i) {
    row += fmt::format("<{0}{1}>{2}</{0}>", tag, i < label_columns ? R"( class="label")" : "",
                       escaped(cells[i]));
  }
  return row + "</tr>\n";
}

}  // namespace

void Page::add(std::string_view tag, std::string_view text) {
  body_ += fmt::format("<{0}>{1}</{0}>\n", tag, escaped(text));
}

void Page::heading(std::string_view text) { add("h2", text); }
void Page::subheading(std::string_view text) { add("h3", text); }
void Page::paragraph(std::string_view text) { add("p", text); }

void Page::list(const std::vector<std::string>& items) {
  body_ += "<ul>\n";
  for (const std::string& item : items) add("li", item);
  body_ += "</ul>\n";
}

void Page::table(const std::vector<TextRow>& rows, std::size_t label_columns) {
  if (rows.empty()) return;
  body_ += fmt::format("<div class=\"table\"><table>\n<thead>{}</thead>\n<tbody>\n",
                       table_row(rows.front(), "th", label_columns));
  for (std::size_t i = 1; i < rows.size(); ++i) body_ += table_row(rows[i], "td", label_columns);
  body_ += "</tbody></table></div>\n";
}

void Page::figure(const Figure& figure, std::string_view caption) {
  body_ += "<figure>\n" + figure.svg();
  if (!caption.empty()) add("figcaption", caption);
  body_ += "</figure>\n";
}

std::string Page::html() const {
  return fmt::format("{0}<title>{1}</title>\n</head>\n<body>\n<h1>{1}</h1>\n{2}</body>\n</html>\n", head,
                     escaped(title_), body_);
}

void Page::save(const std::filesystem::path& path) const { meta::replace_file(path, html()); }

}  // namespace tanml::apps::report
