#include "training/tasks/size_classes.hpp"

#include <algorithm>
#include <bit>

namespace tanml::meta::detail {
namespace {

constexpr std::size_t short_support = 8;

std::size_t accelerated_batch(const SizeClasses::TaskShape& shape, std::size_t waiting) {
  // Roughly what a head's matrices, the layers' maps and the adapted weights hold.
  const std::size_t numbers = shape.rows * (shape.rows + 32 * shape.inputs) + shape.weights;
  constexpr std::size_t most_numbers = std::size_t{1} << 27;
  // Fewer take as long.
  constexpr std::size_t least = 32;
  return std::min(std::bit_ceil(std::max(waiting, least)),
                  std::bit_floor(std::max<std::size_t>(most_numbers / numbers, 1)));
}

}  // namespace

/// The next of 4, 6, 8, 12, 16, 24 and so on; or of 8, 16, 32 and so on.
std::size_t SizeClasses::rows(std::size_t count) const {
  if (accelerated_) return std::bit_ceil(std::max(count, short_support));
  const std::size_t power = std::bit_ceil(std::max<std::size_t>(count, 4));
  return power > 4 && count <= power / 4 * 3 ? power / 4 * 3 : power;
}

/// Beside a long support a few more query rows cost little, and fewer classes mean fewer plans and fuller
/// batches.
std::size_t SizeClasses::query_rows(std::size_t count, std::size_t support_rows) const {
  if (accelerated_) {
    count = std::max(count, support_rows);
  } else if (support_rows > short_support) {
    count = std::max({count, short_support, rows(support_rows) / 8});
  }
  return count == 1 ? 1 : rows(std::min(count, longest_query));
}

std::size_t SizeClasses::tasks(const TaskShape& shape, std::size_t waiting, std::size_t all) const {
  if (all == 1) return 1;
  if (accelerated_) return accelerated_batch(shape, waiting);
  // A tile of the CPU's, which costs no more than one task.
  const std::size_t small = precision_ == autodiff::Precision::float64 ? 8 : 16;
  constexpr std::size_t large = 256;
  constexpr std::size_t most_numbers = std::size_t{1} << 20;  // Of the inputs of a batch.
  const std::size_t numbers = shape.rows * shape.inputs;
  if (waiting >= large && large * numbers <= most_numbers) return large;
  return small * numbers <= most_numbers ? small : 1;
}

}  // namespace tanml::meta::detail
