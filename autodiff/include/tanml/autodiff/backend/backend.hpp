// The interface for back ends, which this folder holds in full. Programs that only use tanml do not need it.
//
// A back end implements Backend, Array and Executable, and gives its Backend to a Device. It gets its code
// from compile_executable (program.hpp), and the formulas of elementwise operations from op.hpp or
// scalar.hpp.
//
// The engine checks names, shapes and tapes before it calls a back end. The interface may change with the
// minor version, so build a back end against the release that it runs with.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "tanml/autodiff/plan.hpp"

namespace tanml::autodiff::backend {

struct ArrayType {
  Shape shape;            ///< For one task.
  std::size_t tasks = 0;  ///< 0 for a shared array.
  Precision precision = Precision::float32;

  /// The shape of the tensor that holds it all: the tasks, if any, come first.
  Shape full_shape() const;
  bool operator==(const ArrayType&) const = default;
};

/// An array of a store, laid out as its back end likes. It starts as zeros.
class Array {
 public:
  explicit Array(ArrayType type) : type_(std::move(type)) {}
  virtual ~Array() = default;

  const ArrayType& type() const { return type_; }

  /// The tensor has the array's full shape and precision.
  virtual void write(const Tensor& values) = 0;
  virtual Tensor read() const = 0;

  /// The engine counts the changes to an array, for the plans that keep what they made of it.
  void note_change() { ++changes_; }
  std::uint64_t changes() const { return changes_; }

 private:
  ArrayType type_;
  std::uint64_t changes_ = 0;
};

/// What a plan is to compute, for compile_program. Its arrays all come from the back end that compiles it.
struct Computation;

/// The back end's side of a Plan.
class Executable {
 public:
  virtual ~Executable() = default;

  /// It may return before the work is done, if `wait` and all later work on the back end's arrays wait for
  /// it.
  virtual void run(std::size_t replays) = 0;
  virtual void wait() {}
  virtual std::string profile(std::size_t replays) = 0;
  virtual std::string listing() const = 0;
  virtual PlanSummary summary() const = 0;
};

/// Stores on several threads may share one. It reports a failure by throwing Error.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string description() const = 0;
  virtual std::shared_ptr<Array> allocate(const ArrayType& type) const = 0;
  /// The computation lasts only for the call.
  virtual std::unique_ptr<Executable> compile(const Computation& computation, Precision precision) const = 0;
  /// As Device::is_accelerator.
  virtual bool is_accelerator() const { return false; }
  /// As Device::threads.
  virtual std::size_t threads() const { return 1; }
  /// As Device::run_jobs.
  virtual void run_jobs(std::size_t count, const std::function<void(std::size_t)>& job) const {
    for (std::size_t number = 0; number < count; ++number) job(number);
  }
};

constexpr std::size_t scalar_bytes(Precision precision) { return precision == Precision::float32 ? 4 : 8; }

/// Calls `f` with a zero of the precision's type.
template <class F>
auto with_scalar(Precision precision, F&& f) {
  return precision == Precision::float32 ? f(0.0F) : f(0.0);
}

}  // namespace tanml::autodiff::backend
