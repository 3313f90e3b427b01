// Shared libraries that are loaded at run time, and whose every status is checked.
#pragma once

#include <string>
#include <tuple>

#include "tanml/autodiff/error.hpp"

namespace tanml::gpu::detail {

/// Once loaded, it stays for the life of the process: the CUDA libraries start threads and register exit
/// handlers.
class Library {
 public:
  /// `name` is a path, or a file to find by the system's search or in the CUDA toolkit's folder.
  /// `title` is what the error calls it if there is none.
  Library(std::string name, const std::string& title);
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  virtual ~Library() = default;

  /// Throws if the library lacks the symbol.
  template <class Signature>
  Signature* find(const char* symbol) const {
    return reinterpret_cast<Signature*>(address_of(symbol));
  }

  /// What a status of this library means.
  virtual std::string explain(int status) const = 0;

 protected:
  /// Loads a file from this library's own folder, if it is there, so that the library can open it by name.
  void load_neighbour(const std::string& name) const;

 private:
  void* address_of(const char* symbol) const;

  std::string name_;
  void* handle_ = nullptr;
};

template <class Signature>
class Function;

/// A function of a library that returns a status, of which 0 is success.
template <class Status, class... Arguments>
class Function<Status(Arguments...)> {
 public:
  Function(const Library& library, const char* symbol)
      : library_(&library), symbol_(symbol), address_(library.find<Status(Arguments...)>(symbol)) {}

  /// Throws unless the call succeeds.
  void operator()(Arguments... arguments) const { check(attempt(arguments...)); }

  /// For a caller that has more to say about some statuses. It passes the others to `check`.
  [[nodiscard]] Status attempt(Arguments... arguments) const { return address_(arguments...); }

  /// Does `work`, and then makes the call even if that failed. The first failure is the one reported.
  template <class Work>
  void after(const Work& work, Arguments... arguments) const {
    try {
      work();
    } catch (...) {
      std::ignore = attempt(arguments...);
      throw;
    }
    (*this)(arguments...);
  }

  void check(Status status) const {
    if (status != Status{}) throw Error(std::string(symbol_) + " failed: " + library_->explain(status));
  }

 private:
  const Library* library_;
  const char* symbol_;
  Status (*address_)(Arguments...);
};

}  // namespace tanml::gpu::detail

// The second step lets NVIDIA's macros turn a name into the symbol that has its signature: cuMemAlloc_v2.
#define TANML_QUOTE(symbol) #symbol
/// Declares a member of a Library that calls the function `symbol`.
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define TANML_IMPORT(member, symbol) Function<decltype(symbol)> member = {*this, TANML_QUOTE(symbol)}
