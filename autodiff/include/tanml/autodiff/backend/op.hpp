// The primitive operations, one row each. Everything in ops.hpp is composed from them.
// This is part of the interface for back ends: see backend.hpp.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

// An elementwise operation's row has its name, its arity, and its formula in the operands a, b and c.
// The host and the GPU both compile the formula, so it may call only the functions of <cmath>, and
// scalar.hpp's polygamma and counter_random, whose `seed` is the instruction's argument. A NaN operand of
// relu, maximum or minimum gives NaN: b != b is the test for one.
//
// Four rows serve derivatives. In `attains`, b is a maximum or minimum, and a NaN there is kept. `gate` lets
// b through where a, which is never negative, is above 0, and keeps a NaN in a unless b is 0. In the slopes,
// b is the function's value at a. It is the cheap way to the slope, but in the tails 1 − b cancels.

// clang-format off
/// Each of these rows also defines the function of its name that ops.hpp declares.
#define TANML_PUBLIC_OPS(ROW)                              \
  ROW(sqrt,     1, sqrt(a))                                \
  ROW(exp,      1, exp(a))                                 \
  ROW(expm1,    1, expm1(a))                               \
  ROW(log,      1, log(a))                                 \
  ROW(log1p,    1, log1p(a))                               \
  ROW(sin,      1, sin(a))                                 \
  ROW(cos,      1, cos(a))                                 \
  ROW(erf,      1, erf(a))                                 \
  ROW(lgamma,   1, lgamma(a))                              \
  ROW(abs,      1, fabs(a))                                \
  ROW(floor,    1, floor(a))                               \
  ROW(relu,     1, a < 0 ? 0 : a)                          \
  ROW(tanh,     1, tanh(a))                                \
  ROW(sigmoid,  1, 1 / (1 + exp(-a)))                      \
  ROW(softplus, 1, (a < 0 ? 0 : a) + log1p(exp(-fabs(a)))) \
  ROW(atan2,    2, atan2(a, b))                            \
  ROW(maximum,  2, a < b || b != b ? b : a)                \
  ROW(minimum,  2, b < a || b != b ? b : a)                \
  ROW(equal,    2, a == b ? 1 : 0)

/// Those, and the ones that operators, other functions and derivatives record. Only the compiler makes the last three.
#define TANML_ELEMENTWISE_OPS(ROW)                                                            \
  TANML_PUBLIC_OPS(ROW)                                                                       \
  ROW(identity,          1, a)                                                                \
  ROW(negate,            1, -a)                                                               \
  ROW(norm_root,         1, sqrt(a))                       /* Its derivative at 0 is 0. */    \
  ROW(add,               2, a + b)                                                            \
  ROW(subtract,          2, a - b)                                                            \
  ROW(multiply,          2, a * b)                                                            \
  ROW(multiply_or_zero,  2, a == 0 || b == 0 ? 0 : a * b)  /* 0 cancels NaN and infinity. */  \
  ROW(divide,            2, a / b)                                                            \
  ROW(pow,               2, pow(a, b))                                                        \
  ROW(less,              2, a < b ? 1 : 0)                                                    \
  ROW(less_equal,        2, a <= b ? 1 : 0)                                                   \
  ROW(polygamma,         2, T(polygamma(int(b), a)))                                          \
  ROW(attains,           2, b != b ? b : a == b ? 1 : 0)                                      \
  ROW(gate,              2, a > 0 || b == 0 ? b : a)                                          \
  ROW(sigmoid_slope,     2, b * (a > 5 ? b * exp(-a) : 1 - b))                                \
  ROW(tanh_slope,        2, fabs(a) > 3 ? 1 / cosh(a) / cosh(a) : 1 - b * b)                  \
  ROW(select,            3, a == 0 ? c : b)                                                   \
  ROW(random,            3, counter_random(seed, a, b, c))                                    \
  ROW(multiply_add,      3, fma(a, b, c))                                                     \
  ROW(multiply_subtract, 3, fma(a, b, -c))                                                    \
  ROW(subtract_product,  3, fma(-a, b, c))

/// The rest have loops of their own. finish_distances takes (‖b‖² − 2a·b, ‖a‖², a, b), and gives the sum of the
/// first two, or ‖a − b‖² term by term where that sum cancels.
#define TANML_OTHER_OPS(ROW)                                                                       \
  ROW(input) ROW(constant) ROW(stop_gradient)                                                      \
  ROW(sum) ROW(max) ROW(min)                                                                       \
  ROW(matmul) ROW(finish_distances) ROW(cholesky) ROW(solve_triangular)                            \
  ROW(reshape) ROW(broadcast) ROW(transpose) ROW(slice) ROW(concatenate) ROW(gather) ROW(scatter)  \
  ROW(per_task) ROW(sum_tasks) ROW(stack_tasks) ROW(unstack_tasks)                                 \
  ROW(custom) ROW(debug_print) ROW(host_call) ROW(loop) ROW(loop_variable) ROW(loop_result)
// clang-format on

namespace tanml::autodiff::backend {

#define TANML_ELEMENTWISE_NAME(name, arity, formula) name,
#define TANML_OTHER_NAME(name) name,
enum class Op : std::uint8_t {
  TANML_ELEMENTWISE_OPS(TANML_ELEMENTWISE_NAME) TANML_OTHER_OPS(TANML_OTHER_NAME)
};

struct OpRow {
  std::string_view name;
  std::size_t arity = 0;       ///< 0 unless it is elementwise.
  std::string_view formula{};  ///< As source text.
};

#define TANML_ELEMENTWISE_ROW(name, arity, formula) OpRow{#name, arity, #formula},
#define TANML_OTHER_ROW(name) OpRow{#name},
/// In the order of Op, so the elementwise operations come first.
inline constexpr std::array op_rows{TANML_ELEMENTWISE_OPS(TANML_ELEMENTWISE_ROW)
                                        TANML_OTHER_OPS(TANML_OTHER_ROW)};

constexpr std::size_t elementwise_op_count = static_cast<std::size_t>(Op::input);

constexpr std::string_view name_of(Op op) { return op_rows[static_cast<std::size_t>(op)].name; }
constexpr std::size_t arity(Op op) { return op_rows[static_cast<std::size_t>(op)].arity; }
constexpr bool is_elementwise(Op op) { return arity(op) > 0; }

/// The elementwise operation that joins the terms of a reduction or a product.
constexpr Op combiner(Op op) { return op == Op::max ? Op::maximum : op == Op::min ? Op::minimum : Op::add; }

}  // namespace tanml::autodiff::backend
