// The operations that a tape records. Each checks its shapes at once and has derivatives of any order.
// An operation is written for one task. If an operand is per-task, so is the result.
// A negative axis counts from the last.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "tanml/autodiff/tape.hpp"

namespace tanml::autodiff {

// ---- Element by element ----
// Shapes broadcast as in NumPy, except that a last axis of length 1 and an operand of lower rank may not
// stretch each other: (n, 1) with (n) is an error, not an n × n matrix. (2, 1, 4) with (4, 4) is (2, 4, 4).

Var operator-(const Var& x);
Var operator+(const Var& a, const Var& b);
Var operator-(const Var& a, const Var& b);
Var operator*(const Var& a, const Var& b);
Var operator/(const Var& a, const Var& b);
/// `a += b` is `a = a + b`: copies of `a` keep their value.
inline Var& operator+=(Var& a, const Var& b) { return a = a + b; }
inline Var& operator-=(Var& a, const Var& b) { return a = a - b; }
inline Var& operator*=(Var& a, const Var& b) { return a = a * b; }
inline Var& operator/=(Var& a, const Var& b) { return a = a / b; }
Var pow(const Var& base, const Var& exponent);
/// At a tie the derivative goes to `a`. A NaN operand makes the value and both derivatives NaN.
Var maximum(const Var& a, const Var& b);
Var minimum(const Var& a, const Var& b);
Var clip(const Var& x, const Var& low, const Var& high);

Var square(const Var& x);
Var sqrt(const Var& x);
Var exp(const Var& x);
Var expm1(const Var& x);
Var log(const Var& x);
Var log1p(const Var& x);
Var sin(const Var& x);
Var cos(const Var& x);
/// The angle whose tangent is a / b, from −π to π, as std::atan2 gives it.
Var atan2(const Var& a, const Var& b);
Var erf(const Var& x);
/// The logarithm of |Γ(x)|.
Var lgamma(const Var& x);
/// The derivative of lgamma. It is −∞ at 0, and NaN at the negative integers.
Var digamma(const Var& x);
Var abs(const Var& x);
Var floor(const Var& x);

Var relu(const Var& x);
Var tanh(const Var& x);
Var sigmoid(const Var& x);
Var softplus(const Var& x);
Var gelu(const Var& x);

/// Comparisons give 1 or 0.
Var operator<(const Var& a, const Var& b);
Var operator<=(const Var& a, const Var& b);
Var operator>(const Var& a, const Var& b);
Var operator>=(const Var& a, const Var& b);
Var equal(const Var& a, const Var& b);

/// `a` where the condition is not 0, else `b`. A NaN or infinity in the branch not taken reaches neither the
/// value nor a derivative.
Var select(const Var& condition, const Var& a, const Var& b);

/// The value of x, which derivatives treat as a constant.
Var stop_gradient(const Var& x);

/// Uniform numbers in [0, 1) that depend only on the seed, two whole-number counters and the position in
/// `shape`. They are the same on every back end and in both precisions.
Var random_uniform(const Shape& shape, std::uint64_t seed, const Var& iteration, const Var& task = 0);

// ---- Reductions ----

/// Whether a reduced axis disappears or stays with length 1.
enum class Keep { no, yes };

Var sum(const Var& x);
Var sum(const Var& x, int axis, Keep keep = Keep::no);
Var mean(const Var& x);
Var mean(const Var& x, int axis, Keep keep = Keep::no);
/// Ties share the derivative equally. A NaN among the numbers makes the value and their derivatives NaN.
Var max(const Var& x);
Var max(const Var& x, int axis, Keep keep = Keep::no);
Var min(const Var& x);
Var min(const Var& x, int axis, Keep keep = Keep::no);
/// These two catch max(x, 0.0) where maximum was meant.
template <std::floating_point Number>
[[deprecated("that number is an axis: for two values, use maximum")]] Var max(const Var& x, Number axis) {
  return max(x, static_cast<int>(axis));
}
template <std::floating_point Number>
Var min(const Var& x, Number use_minimum_for_two_values) = delete;
/// The position of the first of the largest among at most 2²⁴ numbers, or NaN if one is NaN. Without an axis
/// it is the row-major position. Derivatives treat it as a constant.
Var argmax(const Var& x);
Var argmax(const Var& x, int axis, Keep keep = Keep::no);
Var argmin(const Var& x);
Var argmin(const Var& x, int axis, Keep keep = Keep::no);
/// Each element plus all that precede it along the axis.
Var cumsum(const Var& x, int axis);
/// The Euclidean norm, whose derivative at the zero vector is 0.
Var norm(const Var& x);
/// Of numbers that are all −∞ it is −∞, with derivative 0.
Var log_sum_exp(const Var& x, int axis, Keep keep = Keep::no);
Var log_softmax(const Var& x, int axis);
Var softmax(const Var& x, int axis);

// ---- Linear algebra ----

/// The matrix product. A vector counts as a row on the left and as a column on the right. Axes before the
/// last two index a batch of matrices, and broadcast: (8, 1, m, k) with (4, k, n) is (8, 4, m, n).
Var matmul(const Var& a, const Var& b);

/// The squared distance from each row of `a` (m, d) to each row of `b` (r, d), as (m, r). It costs one matrix
/// product, yet is never negative and is exactly 0 between equal rows.
Var squared_distances(const Var& a, const Var& b);

/// The lower-triangular L with L Lᵀ = a. Only the lower triangle of `a` is read. If `a` is not positive
/// definite, the result holds NaN or infinity.
Var cholesky(const Var& a);

enum class Transposed { no, yes };

/// The solution X of L X = b, or of Lᵀ X = b, for a vector or matrix b. Only the lower triangle of L is read.
Var solve_triangular(const Var& lower, const Var& b, Transposed transposed = Transposed::no);

/// The solution X of a X = b, for a vector or matrix b, by LU decomposition with partial pivoting. `a` has at
/// most 4,096 rows. If it is singular, the result holds NaN or infinity.
Var solve(const Var& a, const Var& b);

/// The logarithm of the determinant's absolute value, by the same decomposition.
Var log_determinant(const Var& a);

// ---- Images ----
// They are (n, height, width, channels).

struct ConvolveOptions {
  std::size_t stride = 1;
  /// The rows and columns of zeros on each side. They must be fewer than a filter's own.
  std::size_t padding = 0;
};

/// Slides filters (height, width, channels, filters) over the images, without flipping them. One image's
/// windows may have 2²⁴ pixels in all.
Var convolve(const Var& images, const Var& filters, const ConvolveOptions& options = {});

struct PoolOptions {
  std::size_t size = 2;
  std::size_t stride = size;
};

/// Over each square window that lies wholly within the image, channel by channel.
Var max_pool(const Var& images, const PoolOptions& options = {});
Var mean_pool(const Var& images, const PoolOptions& options = {});

// ---- Arrangement ----

Var reshape(const Var& x, const Shape& shape);
Var flatten(const Var& x);
Var broadcast(const Var& x, const Shape& shape);
/// Exchanges two axes.
Var transpose(const Var& x, int first = -2, int second = -1);
/// Positions [begin, end) along an axis.
Var slice(const Var& x, int axis, std::size_t begin, std::size_t end);
/// One position along the first axis, which disappears.
Var at(const Var& x, std::size_t position);
Var concatenate(const std::vector<Var>& parts, int axis);
/// Joins values of one shape along a new first axis.
Var stack(const std::vector<Var>& parts);

/// The rows of x, along its first axis, at a vector of positions. A position out of range gives zeros.
Var gather(const Var& x, const Var& positions);
/// Adds each row of x at its position among `rows` rows of zeros. A position out of range is dropped.
Var scatter(const Var& x, const Var& positions, std::size_t rows);

// ---- On the host ----
// A plan stops for these, and a GPU copies their operands back.

using HostFunction = std::function<Tensor(const std::vector<Tensor>&)>;

/// The result of `f`, in the given shape, on the arguments' numbers in float64. With per-task arguments it is
/// called for each task. It may be called again for a derivative, or not at all if nothing needs it. It has
/// no derivative until custom_vjp gives it one. `name` is for messages.
Var host_call(const std::string& name, HostFunction f, const std::vector<Var>& arguments, const Shape& shape);

/// x itself. A plan that needs the result writes "label: numbers" to standard error, at each replay, and at
/// each step of a loop that changes it.
Var debug_print(const std::string& label, const Var& x);

// ---- Across tasks ----

/// Each task's own view of a shared value. A gradient with respect to it is every task's gradient at once.
Var per_task(const Var& shared, TaskAxis tasks);
/// The shared sum of a per-task value.
Var sum_tasks(const Var& x);
/// The shared value that has one row for each task.
Var stack_tasks(const Var& x);
/// The per-task value that gives each task its row.
Var unstack_tasks(const Var& rows, TaskAxis tasks);

using PairFunction = std::function<Var(const std::vector<Var>& task, const std::vector<Var>& reference)>;

/// Applies `f` to each pair of a task, given by per-task values, and a reference, given by one row of each of
/// some shared values. The result is per-task, with one row for each reference. Whatever else `f` uses must
/// be shared.
Var map_pairs(const PairFunction& f, const std::vector<Var>& task, const std::vector<Var>& references);

}  // namespace tanml::autodiff
