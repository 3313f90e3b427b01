#include "interruption.hpp"

#include <sys/time.h>

#include <atomic>
#include <csignal>

namespace tanml::apps {
namespace {

// A signal's handler can reach nothing else.
std::atomic<int> received_signal = 0;
std::atomic<bool> signal_put_off = false;

void handle_signals_with(void (*handler)(int)) {
  for (const int number : {SIGINT, SIGTERM}) std::signal(number, handler);
}

void end_unless_put_off(int /*alarm*/) {
  if (!signal_put_off) std::raise(received_signal);
}

void remember_signal(int number) {
  received_signal = number;
  handle_signals_with(SIG_DFL);
  std::signal(SIGALRM, end_unless_put_off);
  constexpr timeval patience{.tv_sec = 0, .tv_usec = 500'000};
  const itimerval timer{.it_interval = patience, .it_value = patience};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

}  // namespace

Interruption::Interruption(IfIgnored policy) : earlier_interrupt_(std::signal(SIGINT, SIG_IGN)) {
  signal_put_off = false;
  std::signal(SIGTERM, remember_signal);
  if (earlier_interrupt_ != SIG_IGN || policy == IfIgnored::take) std::signal(SIGINT, remember_signal);
}

Interruption::~Interruption() {
  handle_signals_with(SIG_DFL);
  if (requested()) std::raise(received_signal);
  std::signal(SIGINT, earlier_interrupt_);
}

bool Interruption::requested() const { return received_signal != 0; }

void Interruption::put_off(bool on) { signal_put_off = on; }

void without_interruption(const std::function<void()>& work) {
  Interruption interruption;
  interruption.put_off(true);
  work();
}

}  // namespace tanml::apps
