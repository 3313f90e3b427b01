#include "io/ranks/peers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>

#include "tanml/meta/table.hpp"

namespace tanml::meta::detail {
namespace {

/// So many bytes make a whole number that a double holds exactly, and that adding zeros leaves as it is.
constexpr std::size_t bytes_of_a_number = 6;

std::size_t numbers_for(std::size_t bytes) { return (bytes + bytes_of_a_number - 1) / bytes_of_a_number; }

void bytes_to_numbers(std::string_view bytes, std::span<double> numbers) {
  for (std::size_t i = 0; i < numbers_for(bytes.size()); ++i) {
    std::int64_t number = 0;
    for (const char byte : bytes.substr(i * bytes_of_a_number, bytes_of_a_number))
      number = number << 8 | static_cast<unsigned char>(byte);
    numbers[i] = static_cast<double>(number);
  }
}

std::string numbers_to_bytes(std::span<const double> numbers, std::size_t size) {
  std::string bytes(size, '\0');
  for (std::size_t begin = 0; begin < size; begin += bytes_of_a_number) {
    auto number = static_cast<std::int64_t>(numbers[begin / bytes_of_a_number]);
    for (std::size_t i = std::min(begin + bytes_of_a_number, size); i-- > begin; number >>= 8)
      bytes[i] = static_cast<char>(number & 0xFF);
  }
  return bytes;
}

}  // namespace

Peers::Peers(const Ranks& ranks) : ranks_(ranks), ended_(std::make_shared<bool>(false)) {
  if (ranks.rank >= ranks.count || (ranks.count > 1 && !ranks.sum)) {
    throw Error(fmt::format("rank {} must be below the count of {}, and several ranks need a sum", ranks.rank,
                            ranks.count));
  }
}

void Peers::together(const std::function<void()>& work) const {
  if (alone()) return work();
  try {
    work();
  } catch (const Stopped& stop) {
    if (!*ended_) exchange(stop.what(), Status::stopped);
    throw;
  } catch (const std::exception& error) {
    if (!*ended_) exchange(error.what(), Status::failed);
    throw;
  }
  exchange({});
}

void Peers::require_same(const std::string& value, const std::string& message) const {
  if (std::ranges::count(gather(value), value) != static_cast<std::ptrdiff_t>(count())) throw Error(message);
}

std::vector<std::string> Peers::exchange(std::string_view message, Status status) const {
  std::vector<double> header(2 * count());
  header[rank()] = static_cast<double>(message.size());
  header[count() + rank()] = static_cast<double>(status);
  ranks_.sum(header);
  const auto size_of = [&](std::size_t other) { return static_cast<std::size_t>(header[other]); };
  std::vector<std::size_t> starts{0};
  for (std::size_t other = 0; other < count(); ++other)
    starts.push_back(starts.back() + numbers_for(size_of(other)));

  std::vector<double> numbers(starts.back());
  bytes_to_numbers(message, std::span(numbers).subspan(starts[rank()]));
  if (!numbers.empty()) ranks_.sum(numbers);
  std::vector<std::string> messages;
  for (std::size_t other = 0; other < count(); ++other) {
    messages.push_back(numbers_to_bytes(std::span(numbers).subspan(starts[other]), size_of(other)));
    if (header[count() + other] == static_cast<double>(Status::working)) continue;
    *ended_ = true;
    if (status != Status::working) break;
    if (header[count() + other] == static_cast<double>(Status::stopped)) throw Stopped(messages.back());
    throw Error(messages.back());
  }
  return messages;
}

}  // namespace tanml::meta::detail
