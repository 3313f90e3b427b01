#include "allocations.hpp"

#include <atomic>
#include <cstdlib>
#include <new>

namespace {

std::atomic<std::size_t> calls_of_new{0};

void* allocate(std::size_t bytes) {
  ++calls_of_new;
  return std::malloc(bytes == 0 ? 1 : bytes);
}

}  // namespace

std::size_t tanml::test::allocations() { return calls_of_new; }

void* operator new(std::size_t bytes) {
  void* block = allocate(bytes);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept { return allocate(bytes); }
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*bytes*/) noexcept { std::free(block); }
