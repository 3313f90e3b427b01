#include "io/byte_source.hpp"

#include <zlib.h>

#include <algorithm>
#include <istream>
#include <new>
#include <string_view>

#include "tanml/autodiff/error.hpp"

namespace tanml::meta::detail {
namespace {

constexpr std::string_view gzip_magic = "\x1F\x8B";

}  // namespace

ByteSource::ByteSource(std::istream& input, Trailer trailer)
    : input_(input), trailer_(trailer), block_(1 << 16, '\0') {
  if (!fill() || !block_.starts_with(gzip_magic)) return;
  inflater_ = std::make_unique<z_stream>();
  constexpr int gzip_wrapper = 16;
  if (inflateInit2(inflater_.get(), gzip_wrapper + MAX_WBITS) != Z_OK) throw std::bad_alloc();
}

ByteSource::~ByteSource() {
  if (gzip()) inflateEnd(inflater_.get());
}

void ByteSource::append_to(std::string& bytes, std::size_t count) {
  bytes.resize(bytes.size() + count);
  std::span<char> room = std::span(bytes).last(count);
  while (!room.empty() && (fill() || inside_member_)) {
    room = room.subspan(gzip() ? inflate_some(room) : copy_some(room));
  }
  bytes.resize(bytes.size() - room.size());
}

bool ByteSource::fill() {
  if (waiting_.empty()) {
    input_.read(block_.data(), std::ssize(block_));
    if (input_.bad()) throw Error("reading failed");
    waiting_ = std::span(block_).first(input_.gcount());
    bytes_read_ += waiting_.size();
  }
  return !waiting_.empty();
}

std::size_t ByteSource::copy_some(std::span<char> room) {
  const std::size_t count = std::min(room.size(), waiting_.size());
  std::copy_n(waiting_.begin(), count, room.begin());
  waiting_ = waiting_.subspan(count);
  return count;
}

std::size_t ByteSource::inflate_some(std::span<char> room) {
  const std::string_view start(waiting_.data(), std::min(waiting_.size(), gzip_magic.size()));
  if (!inside_member_ && !gzip_magic.starts_with(start)) {
    skip_trailer();
    return 0;
  }
  z_stream& stream = *inflater_;
  stream.next_in = reinterpret_cast<Bytef*>(waiting_.data());
  stream.avail_in = static_cast<uInt>(waiting_.size());
  stream.next_out = reinterpret_cast<Bytef*>(room.data());
  stream.avail_out = static_cast<uInt>(room.size());
  const int status = inflate(&stream, Z_NO_FLUSH);
  if (status == Z_BUF_ERROR) throw Error("the gzip data is cut short");
  if (status != Z_OK && status != Z_STREAM_END) throw Error("the gzip data is damaged");

  // Another member may follow, as when gzip files are joined end to end.
  inside_member_ = status != Z_STREAM_END;
  waiting_ = waiting_.last(stream.avail_in);
  const std::size_t count = room.size() - stream.avail_out;
  if (!inside_member_) inflateReset(&stream);
  return count;
}

void ByteSource::skip_trailer() {
  for (; fill(); waiting_ = {}) {
    if (trailer_ == Trailer::refused && std::ranges::any_of(waiting_, [](char byte) { return byte != '\0'; }))
      throw Error("the gzip data is damaged");
  }
}

}  // namespace tanml::meta::detail
