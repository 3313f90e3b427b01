#pragma once

#include "models/tables/model_data.hpp"
#include "table/pieces/pieces.hpp"

namespace tanml::meta::detail {

/// Opens a file for a job that all ranks share. Throws unless they have the same model, and the same `job`.
Pieces pieces_for(const ModelData& model, const std::string& job, const std::filesystem::path& path,
                  const RunOptions& run, ReadOptions read, const Peers& peers);

}  // namespace tanml::meta::detail
