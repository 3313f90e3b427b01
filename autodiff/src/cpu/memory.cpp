#include "cpu/memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>

namespace tanml::autodiff::detail::cpu {
namespace {

std::size_t bytes_of(const ArrayType& type) {
  const std::size_t scalar = scalar_bytes(type.precision);
  return element_count(type.shape) * (type.tasks == 0 ? scalar : round_up(type.tasks * scalar, line_bytes));
}

/// Calls visit(position in a tensor, position in the tiles) for each element of a per-task array.
template <class T, class Visit>
void for_each_element(const ArrayType& type, Visit visit) {
  constexpr std::size_t lanes = line_size<T>;
  const std::size_t size = element_count(type.shape);
  for (std::size_t task = 0; task < type.tasks; ++task) {
    const std::size_t first = task / lanes * size * lanes + task % lanes;
    for (std::size_t element = 0; element < size; ++element)
      visit(task * size + element, first + element * lanes);
  }
}

/// Products stride through many rows at once, and so through more small pages than a processor can map.
void prefer_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t page = std::size_t{1} << 21;
  if (std::align(page, page, start, bytes) != nullptr) madvise(start, bytes / page * page, MADV_HUGEPAGE);
#endif
}

}  // namespace

// calloc leaves pages untouched until they are used.
Memory::Memory(std::size_t bytes) : block_(std::calloc(bytes + 2 * line_bytes, 1)) {
  if (!block_)
    throw OutOfMemory(fmt::format("out of memory: {} MiB more are needed", divide_up(bytes, 1 << 20)));
  void* start = block_.get();
  std::size_t room = bytes + 2 * line_bytes;
  data_ = static_cast<std::byte*>(std::align(line_bytes, bytes + line_bytes, start, room));
  prefer_huge_pages(data_, bytes);
}

HostArray::HostArray(const ArrayType& type) : Array(type), memory_(bytes_of(type)) {}

void HostArray::write(const Tensor& values) {
  with_scalar(type().precision, [&]<class T>(T) {
    const auto rows = values.values<T>();
    T* tiles = reinterpret_cast<T*>(data());
    if (type().tasks == 0) std::copy(rows.begin(), rows.end(), tiles);
    for_each_element<T>(type(),
                        [&](std::size_t position, std::size_t place) { tiles[place] = rows[position]; });
  });
}

Tensor HostArray::read() const {
  const Shape shape = type().full_shape();
  return with_scalar(type().precision, [&]<class T>(T) {
    const T* tiles = reinterpret_cast<const T*>(data());
    if (type().tasks == 0) return Tensor(shape, std::vector<T>(tiles, tiles + element_count(shape)));
    std::vector<T> rows(element_count(shape));
    for_each_element<T>(type(),
                        [&](std::size_t position, std::size_t place) { rows[position] = tiles[place]; });
    return Tensor(shape, std::move(rows));
  });
}

}  // namespace tanml::autodiff::detail::cpu
