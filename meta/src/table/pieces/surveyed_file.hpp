// Reading parts of a file as they would be in the whole table.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <unordered_map>

#include "table/reading/read.hpp"

namespace tanml::meta::detail {

/// A file that has been read once, without keeping its rows. Any cell can change what those before it mean,
/// or be an error, so nothing may be made of a part before that.
///
/// A task's *start* is the number of rows that the tasks before it have. Parts are chosen by it.
class SurveyedFile {
 public:
  /// Gives the notes of Table::read, but for that on repeated times. Returns nothing, and says nothing, if
  /// the table has to be read whole: a pipe, or for one rank alone, a file whose tasks are interleaved.
  static std::unique_ptr<SurveyedFile> survey(const std::filesystem::path& path, const Columns& columns,
                                              const ReadOptions& options, const Peers& peers);

  const TableData& outline() const { return outline_; }
  std::size_t row_count() const { return rows_; }
  /// Whether each task's rows are together.
  bool grouped() const { return starts_.empty(); }

  /// Some tasks, with their rows in the file's order.
  struct Part {
    TableData table;
    Rows starts{};
  };
  using Choice = std::function<bool(std::size_t start)>;

  Part read(const Choice& wanted);
  /// For a grouped file: visits the wanted tasks that start in each stretch of so many rows, even if there
  /// are none.
  void stream(std::size_t stretch, const Choice& wanted, const PhaseCallback& phase,
              const std::function<void(Part)>& visit);

 private:
  SurveyedFile(const std::filesystem::path& path, Columns columns, ReadOptions options);

  /// Finds `starts_`, and returns the number of tasks.
  std::size_t find_starts();
  /// Another pass. Throws if the file has changed.
  void reread(const PhaseCallback& phase,
              const std::function<void(const RowReader&, const TextRow&)>& visit) const;

  std::filesystem::path path_;
  Columns columns_;
  ReadOptions options_;
  std::size_t bytes_;
  std::filesystem::file_time_type written_;
  std::optional<CellReader> cells_;
  TableData outline_;
  std::size_t rows_ = 0;
  /// If the tasks are interleaved, by the hash of the name. Two that share a hash only share a part.
  std::unordered_map<std::size_t, std::uint32_t> starts_;
};

/// This rank's share of a training table: about as many rows as the others have, of tasks that follow each
/// other. Of a pipe, it is the whole table.
Table read_share(const std::filesystem::path& path, const Columns& columns, const ReadOptions& options,
                 const Peers& peers);

}  // namespace tanml::meta::detail
