#include "models/tables/apply/file_job.hpp"

#include <algorithm>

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
  // One more thread would break a bound that is tighter than the machine's own.
  const bool reads_ahead = run.device.threads() >= std::max<std::size_t>(autodiff::default_threads(), 2);
  return {path, model.encoding.columns, read, peers, reads_ahead};
}

}  // namespace tanml::meta::detail
