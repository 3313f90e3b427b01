// Ending at Ctrl-C with nothing lost.
#pragma once

#include <functional>

namespace tanml::apps {

/// While one lives, Ctrl-C or SIGTERM only asks the work to stop. If that has not happened half a second
/// later, the signal ends the program, unless that is put off. A second signal ends it at once. A program has
/// one at a time.
class Interruption {
 public:
  /// A shell starts a background job with Ctrl-C ignored. Only work that saves its state still takes it.
  enum class IfIgnored { ignore, take };

  explicit Interruption(IfIgnored policy = IfIgnored::ignore);
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  /// If a signal came, ends the program by it, so that a shell's loop stops too.
  ~Interruption();

  bool requested() const;
  /// For work that has something to save first.
  void put_off(bool on);

 private:
  void (*earlier_interrupt_)(int);
};

/// A signal waits for the work, so that no part of a file is left behind.
void without_interruption(const std::function<void()>& work);

}  // namespace tanml::apps
