// One GPU thread, as a kernel on the host and the emulator that schedules it both see it.
#pragma once

namespace tanml::emulator {

enum class Wait { nothing, barrier, warp, shuffle, ballot };

struct Coordinate {
  unsigned x = 0;
};

struct Thread {
  Coordinate index{};
  Coordinate block{};
  Coordinate block_size{};
  /// Lets the other threads run.
  void (*pause)() = nullptr;

  /// What it has paused for, at which line. Once it has started, a thread that waits for nothing has
  /// finished.
  bool started = false;
  Wait wait = Wait::nothing;
  int line = 0;

  /// Its part in a shuffle or a ballot, and the result.
  unsigned long long offered = 0;
  unsigned partner = 0;
  unsigned long long received = 0;
};

}  // namespace tanml::emulator
