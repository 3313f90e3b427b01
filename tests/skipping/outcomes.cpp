// Most of these fail on purpose. CMakeLists.txt says how CTest has to count each.
#include <doctest/doctest.h>

#include <cstdlib>
#include <iostream>

namespace {

void skip() { std::cout << "SKIPPED: on purpose" << std::endl; }

/// As LeakSanitizer does, after doctest's summary.
void fail_at_exit() {
  std::cerr << "a leak\n";
  std::_Exit(1);
}

}  // namespace

TEST_CASE("skips") { skip(); }

TEST_CASE("fails and then skips") {
  CHECK(false);
  skip();
}

TEST_CASE("skips and then fails") {
  skip();
  CHECK(false);
}

TEST_CASE("skips and then exits") {
  skip();
  std::_Exit(1);
}

TEST_CASE("skips and then leaks") {
  skip();
  std::atexit(fail_at_exit);
}
