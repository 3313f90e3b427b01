// Loaded into a program through LD_PRELOAD, this prints a line for each thread that the program starts.
#include <dlfcn.h>
#include <sys/types.h>

#include <cstdio>

extern "C" int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*start)(void*),
                              void* argument) {
  std::fputs("A thread starts.\n", stderr);
  const auto create = reinterpret_cast<decltype(&pthread_create)>(dlsym(RTLD_NEXT, "pthread_create"));
  return create(thread, attributes, start, argument);
}
