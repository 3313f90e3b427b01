#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "common/text_table.hpp"
#include "report/plot.hpp"

namespace tanml::apps::report {

/// One HTML page that needs no other file, no script and no network. Every string is shown as it is, never
/// taken for markup.
class Page {
 public:
  explicit Page(std::string title) : title_(std::move(title)) {}

  void heading(std::string_view text);
  void subheading(std::string_view text);
  void paragraph(std::string_view text);
  void list(const std::vector<std::string>& items);
  /// Takes what text_table does: the first row is the header, and the first `label_columns` are flush left.
  void table(const std::vector<TextRow>& rows, std::size_t label_columns = 1);
  void figure(const Figure& figure, std::string_view caption = {});

  std::string html() const;
  /// Replaces the file whole or not at all.
  void save(const std::filesystem::path& path) const;

 private:
  void add(std::string_view tag, std::string_view text);

  std::string title_;
  std::string body_;
};

}  // namespace tanml::apps::report
