#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tanml/autodiff/derivatives.hpp"
#include "tanml/autodiff/device.hpp"

namespace tanml::autodiff {

namespace backend {
class Array;
class Executable;
}  // namespace backend

/// Says that a replay ends with `value` in the store under `name`.
struct Assignment {
  std::string name;
  Var value;
};

/// The cost of one replay.
struct PlanSummary {
  std::size_t stages = 0;
  std::size_t instructions = 0;
  std::size_t working_bytes = 0;  ///< Memory that the plan holds beside the store's.
  double flop = 0;                ///< Two for each term of a product, one for any other element computed.
};

/// A compiled computation, which keeps alive the arrays that it reads and writes.
class Plan {
 public:
  Plan(Plan&& other) noexcept;
  Plan& operator=(Plan&& other) noexcept;
  ~Plan();

  /// Replays the computation. All assignments take effect together, at the end of each replay.
  void run(std::size_t replays = 1);
  /// The same, but an accelerator goes on with it while the host prepares more. Whatever uses the store later
  /// sees the results, and may be the one to report a failure.
  void start(std::size_t replays = 1);

  /// Replays the computation on one thread and returns its listing with the time of each stage and
  /// instruction.
  std::string profile(std::size_t replays);

  /// The stages and instructions, for people to read.
  std::string listing() const;
  PlanSummary summary() const;

 private:
  friend class Store;
  explicit Plan(std::unique_ptr<backend::Executable> executable);

  std::unique_ptr<backend::Executable> executable_;
};

/// Named arrays on a device, in one precision, that several plans can share.
/// An array keeps the shape that it was created with. Use a store and its plans from one thread at a time.
class Store {
 public:
  explicit Store(Device device = {}, Precision precision = Precision::float32);

  Precision precision() const { return precision_; }

  /// Creates or overwrites a shared array.
  void set(const std::string& name, const Tensor& value);
  /// Creates or overwrites a per-task array from a tensor with one row for each task.
  void set_tasks(const std::string& name, const Tensor& rows);
  /// A per-task array comes back with one row for each task.
  Tensor get(const std::string& name) const;

  /// The tape's inputs must be in the store already. Arrays that are only assigned to are created, as zeros.
  Plan compile(const std::vector<Assignment>& assignments);

  /// If one of these values holds a NaN, says which operation first made it, as in "sqrt(-2) gave NaN". It
  /// computes them with the interpreter, which is slow, and changes no array.
  std::optional<std::string> find_nan(const std::vector<Var>& values) const;

 private:
  backend::Array& find_or_create(const std::string& name, const Shape& shape, std::size_t tasks);

  std::shared_ptr<const backend::Backend> backend_;
  Precision precision_;
  std::map<std::string, std::shared_ptr<backend::Array>> arrays_;
};

struct CompileOptions {
  Device device{};
  Precision precision = Precision::float64;
  /// A call whose results hold a NaN throws, and names the operation that first made it.
  bool refuse_nan = false;
};

/// A function of tensors. It is recorded and compiled at the first call with each set of shapes, and keeps
/// the plans of the latest 16. Call it from one thread at a time.
class CompiledFunction {
 public:
  /// `f` may capture tensors and make them constants, but no Var: each recording has a tape of its own.
  explicit CompiledFunction(TupleFunction f, CompileOptions options = {});
  explicit CompiledFunction(MultiFunction f, CompileOptions options = {});
  CompiledFunction(CompiledFunction&& other) noexcept;
  CompiledFunction& operator=(CompiledFunction&& other) noexcept;
  ~CompiledFunction();

  /// A per-task result has one row for each task.
  std::vector<Tensor> operator()(const std::vector<Tensor>& arguments);

  /// The plan for arguments of these shapes, to list or profile. It lasts until the next call.
  Plan& plan(const std::vector<Tensor>& arguments);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Computes, once, a value that depends on constants alone.
Tensor evaluate(const Var& value, const Device& device = {}, Precision precision = Precision::float64);

}  // namespace tanml::autodiff
