#pragma once

#include <cstddef>
#include <iosfwd>
#include <memory>
#include <span>
#include <string>

struct z_stream_s;

namespace tanml::meta::detail {

/// The bytes of a stream, unpacked if it is gzip.
class ByteSource {
 public:
  /// What becomes of bytes other than zeros after the gzip data. A format that marks its own end can spare
  /// them.
  enum class Trailer { refused, ignored };

  explicit ByteSource(std::istream& input, Trailer trailer = Trailer::refused);
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  ~ByteSource();

  /// Appends up to `count` bytes, and fewer only at the end. Throws if the stream is damaged or cut short.
  void append_to(std::string& bytes, std::size_t count);

  bool gzip() const { return inflater_ != nullptr; }
  /// Of the stream itself, packed or not.
  std::size_t bytes_read() const { return bytes_read_; }

 private:
  /// Reads more unless some is waiting. Returns false at the end of the stream.
  bool fill();
  /// Each of these moves waiting bytes to the start of `room`, and returns how much of it they take.
  std::size_t copy_some(std::span<char> room);
  std::size_t inflate_some(std::span<char> room);
  /// Tapes and block devices leave zeros after the last member.
  void skip_trailer();

  std::istream& input_;
  Trailer trailer_;
  std::string block_;
  std::span<char> waiting_;
  std::unique_ptr<z_stream_s> inflater_;
  bool inside_member_ = false;
  std::size_t bytes_read_ = 0;
};

}  // namespace tanml::meta::detail
