#include "models/tables/apply/file_job.hpp"

#include "io/sealed_file.hpp"
#include "models/format/model_file.hpp"

namespace tanml::meta::detail {

Pieces pieces_for(const ModelData& model, const std::string& job, const std::filesystem::path& path,
                  const RunOptions& run, ReadOptions read, const Peers& peers) {
  if (!peers.alone())
    peers.require_same(checksum_of(to_safetensors(model)) + job,
                       "the ranks do not all have the same model and options");
  read.note = run.note;
  read.phase = run.phase;
  return {path, model.encoding.columns, read, peers};
}

}  // namespace tanml::meta::detail
