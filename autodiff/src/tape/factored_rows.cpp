#include "tape/factored_rows.hpp"

#include <algorithm>

#include "tape/graph.hpp"

namespace tanml::autodiff::detail {
namespace {

/// For one task, narrowᵀ · wide. Both have a row for each point.
struct Factors {
  Var narrow;
  Var wide;
};

/// The numbers of a task's row, in any order.
struct RowParts {
  std::vector<Factors> products;
  std::vector<Var> others;
};

Var before_rearranging(Var x) {
  while (made_by(x, Op::reshape) || made_by(x, Op::transpose)) x = input_of(x, 0);
  return x;
}

/// The same product with orthogonal wide rows, by Gram and Schmidt. Where points are alike and their adjoints
/// opposite, the sum over pairs of them would cancel twice the digits that forming the product does. Any
/// multipliers give the same product, so they need no derivative.
Factors orthogonalised(const Factors& factors) {
  std::vector<Var> narrow;
  std::vector<Var> wide;
  for (std::size_t point = 0; point < factors.wide.shape()[0]; ++point) {
    narrow.push_back(at(factors.narrow, point));
    wide.push_back(at(factors.wide, point));
    for (std::size_t earlier = 0; earlier < point; ++earlier) {
      const Var length = matmul(wide[earlier], wide[earlier]);
      const Var multiplier = stop_gradient(matmul(wide[point], wide[earlier]) / (length + equal(length, 0)));
      wide[point] -= multiplier * wide[earlier];
      narrow[earlier] += multiplier * narrow[point];
    }
  }
  return {.narrow = stack(narrow), .wide = stack(wide)};
}

std::optional<Factors> factors_of(const Var& x) {
  if (!made_by(x, Op::matmul)) return std::nullopt;
  Factors factors{.narrow = transpose(input_of(x, 0)), .wide = input_of(x, 1)};
  if (factors.narrow.size() > factors.wide.size()) std::swap(factors.narrow, factors.wide);
  if (factors.narrow.tasks().shared() || factors.wide.tasks().shared() ||
      !made_by(before_rearranging(factors.wide), Op::input))
    return std::nullopt;
  const std::size_t points = factors.wide.shape()[0];
  const std::size_t pairs = points * points;
  constexpr std::size_t most_pairs = 256;  // Each takes a few operations to orthogonalise.
  const std::size_t width = factors.narrow.shape()[1];
  const bool is_quicker = pairs <= most_pairs && 16 * pairs <= factors.wide.shape()[1];
  const bool is_smaller = x.tasks().size() * pairs <= x.size();
  // If the data do change, their own products are then at most 4 times the work of the plain way.
  const bool is_never_dear = pairs <= 4 * width;
  return is_quicker && is_smaller && is_never_dear ? std::optional(orthogonalised(factors)) : std::nullopt;
}

void take_apart(const Var& whole, RowParts& parts) {
  const Var x = before_rearranging(whole);
  if (made_by(x, Op::concatenate)) {
    for (std::size_t index = 0; index < node_of(x).inputs.size(); ++index)
      take_apart(input_of(x, index), parts);
  } else if (const auto factors = factors_of(x)) {
    parts.products.push_back(*factors);
  } else {
    parts.others.push_back(x);
  }
}

/// The sum of `of_product` for each product in the rows, and of `of_others` for the stacked rest.
template <class OfProduct, class OfOthers>
std::optional<Var> sum_over_parts(const Var& rows, OfProduct of_product, OfOthers of_others) {
  if (!made_by(rows, Op::stack_tasks) || rows.shape().size() != 2) return std::nullopt;
  const Var own = input_of(rows, 0);
  RowParts parts;
  take_apart(own, parts);
  if (parts.products.empty()) return std::nullopt;
  Var total = 0;
  for (const Factors& factors : parts.products) total = total + of_product(factors);
  if (parts.others.empty()) return total;
  for (Var& other : parts.others) other = lifted(flatten(other), own.tape(), own.tasks());
  return total + of_others(stack_tasks(concatenate(parts.others, 0)));
}

Var gram(const Var& rows) { return matmul(rows, transpose(rows)); }

}  // namespace

std::optional<Var> gram_by_factors(const Var& rows) {
  const auto of_product = [](const Factors& factors) {
    const std::size_t tasks = factors.wide.tasks().size();
    const std::size_t points = factors.wide.shape()[0];
    const auto of_all_points = [&](const Var& x) {
      return gram(reshape(stack_tasks(x), {tasks * points, x.shape()[1]}));
    };
    const auto sum_points = [&](const Var& x) { return sum(reshape(x, {tasks, points, x.shape()[1]}), 1); };
    return sum_points(transpose(sum_points(of_all_points(factors.narrow) * of_all_points(factors.wide))));
  };
  return sum_over_parts(rows, of_product, gram);
}

std::optional<Var> squared_norms_by_factors(const Var& rows) {
  const auto of_product = [](const Factors& factors) {
    const auto of_own_points = [](const Var& x) { return stack_tasks(flatten(gram(x))); };
    const Var norms = sum(of_own_points(factors.narrow) * of_own_points(factors.wide), 1, Keep::yes);
    return norms + stop_gradient(relu(-norms));  // Rounding may leave a norm of 0 just below it.
  };
  return sum_over_parts(rows, of_product, [](const Var& rest) { return sum(square(rest), 1, Keep::yes); });
}

}  // namespace tanml::autodiff::detail
