// Hyperparameters by the error on held-out points.
#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "m_kernels/profile.hpp"
#include "numerics/points.hpp"
#include "svm/training.hpp"
#include "tanml/autodiff/random.hpp"

namespace tanml::kernels {
namespace {

using namespace detail;
using Rows = std::vector<std::size_t>;

constexpr double infinity = std::numeric_limits<double>::infinity();
/// The work of a Newton step that keeps a whole search to seconds: 500 points at q = 1 and 100 at q = 2.
constexpr double affordable_work = 4.3e7;

struct Sample {
  Matrix x;
  Vector y;
};

Sample rows_of(const Matrix& x, Values y, const Rows& rows) {
  return {x.select_rows(rows), select_values(y, rows)};
}

std::vector<MKernel> usual_kernels(Family family, std::size_t dimensions) {
  if (family == Family::linear) return {{.family = family}};
  if (family == Family::polynomial) return {{family, 1, 2}, {family, 1, 3}, {family, 1, 4}};
  // The kernels' argument grows with the dimensions, and only the squared exponential is bounded in it.
  std::vector<MKernel> kernels;
  for (int power = -2; power <= (family == Family::squared_exponential ? 7 : 4); ++power) {
    kernels.push_back({.family = family, .nu = std::ldexp(1, power) / static_cast<double>(dimensions)});
  }
  return kernels;
}

std::size_t affordable_points(const std::vector<MKernel>& kernels, std::size_t q, const Matrix& x,
                              double work) {
  std::size_t count = x.rows();
  for (const MKernel& kernel : kernels) {
    while (Cost(kernel, q, count, x.columns()).work > work && count > 20) count -= count / 100 + 1;
  }
  return count;
}

/// `count` random rows. Under hinge they are sorted by class, each with its share of the rows and at least
/// two, so that dealing them out in turn leaves both classes in every training set.
Rows draw_rows(Values y, Risk risk, std::size_t count, std::uint64_t seed) {
  Rows rows = autodiff::Random(seed).permutation(y.size());
  if (risk == Risk::ridge) {
    if (y.size() < 3)
      throw Error(
          fmt::format("choosing hyperparameters takes at least 3 points, but there are {}", y.size()));
    rows.resize(count);
    return rows;
  }
  const auto boundary =
      std::stable_partition(rows.begin(), rows.end(), [&](std::size_t row) { return y[row] < 0; });
  const auto negative = static_cast<std::size_t>(boundary - rows.begin());
  if (std::min(negative, y.size() - negative) < 2)
    throw Error("choosing hyperparameters takes at least 2 points of each class");
  const auto taken =
      static_cast<std::ptrdiff_t>(std::clamp<std::size_t>(negative * count / y.size(), 2, count - 2));
  return {boundary - taken, boundary - taken + static_cast<std::ptrdiff_t>(count)};
}

struct Score {
  double error = 0;
  /// Misclassification comes in whole points, so the hinge loss breaks its many ties.
  double loss = 0;

  void add(Risk risk, double target, double value) {
    if (!std::isfinite(value)) error = infinity;
    if (risk == Risk::ridge) {
      error += (target - value) * (target - value);
    } else {
      error += target * value > 0 ? 0 : 1;
      loss += std::max(0.0, 1 - target * value);
    }
  }

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the comparison with 0 for a pointer.
  auto operator<=>(const Score&) const = default;
};

/// Each of these gives a kernel's total score for each penalty.
std::vector<Score> leave_one_out(const Sample& sample, const MKernel& kernel, Values penalties) {
  const DualForm form(kernel, 1, sample.x);
  std::vector<Score> scores;
  for (const double penalty : penalties) {
    const std::optional<Vector> residuals = leave_one_out_residuals(form, sample.y, penalty);
    scores.push_back({residuals ? dot(*residuals, *residuals) : infinity});
  }
  return scores;
}

std::vector<Score> cross_validate(const Sample& sample, SvmOptions options, Values penalties,
                                  std::size_t folds) {
  std::vector<Score> scores(penalties.size());
  for (std::size_t fold = 0; fold < folds; ++fold) {
    Rows kept;
    Rows held_out;
    for (std::size_t row = 0; row < sample.y.size(); ++row)
      (row % folds == fold ? held_out : kept).push_back(row);
    const Sample training = rows_of(sample.x, sample.y, kept);
    const Sample test = rows_of(sample.x, sample.y, held_out);
    const DualForm form(options.kernel, options.q, training.x);
    for (std::size_t i = 0; i < penalties.size(); ++i) {
      if (scores[i].error == infinity) continue;
      options.c = penalties[i] * static_cast<double>(kept.size());
      const std::optional<Machine> machine = fit(form, training.x, training.y, options);
      const auto values =
          machine ? machine->predict(to_tensor(test.x)) : std::vector(held_out.size(), infinity);
      for (std::size_t j = 0; j < values.size(); ++j) scores[i].add(options.risk, test.y[j], values[j]);
    }
  }
  return scores;
}

SvmSearch completed(SvmSearch search, const SvmOptions& options, const Matrix& x) {
  if (search.kernels.empty()) search.kernels = usual_kernels(options.kernel.family, x.columns());
  if (search.penalties.empty()) search.penalties = {1e-2, 1e-1, 1, 1e1, 1e2, 1e3, 1e4};
  if (search.folds < 2) throw Error(fmt::format("folds is {}, but must be 2 or more", search.folds));
  for (const double penalty : search.penalties) {
    if (!(std::isfinite(penalty) && penalty > 0))
      throw Error(fmt::format("C/N is {}, but must be above 0", penalty));
  }
  for (const MKernel& kernel : search.kernels) {
    check(kernel);
    check_memory(kernel, options.q, x.rows(), x.columns(), options.max_bytes);
  }
  return search;
}

}  // namespace

SvmChoice choose_svm(const Tensor& x, std::span<const double> y, const SvmOptions& options,
                     const SvmSearch& search) {
  const Matrix points = checked_problem(x, y, options);
  const SvmSearch grid = completed(search, options, points);
  // The exact error takes one factorisation for each candidate, not one for each fold and step.
  const bool exact = options.risk == Risk::ridge && options.q == 1;
  const std::size_t count =
      affordable_points(grid.kernels, options.q, points, affordable_work * (exact ? 8 : 1));
  const Sample sample = rows_of(points, y, draw_rows(y, options.risk, count, grid.seed));

  SvmChoice choice{.options = options, .points = count, .folds = exact ? count : std::min(grid.folds, count)};
  Score best{infinity, -infinity};
  for (std::size_t k = 0; k < grid.kernels.size(); ++k) {
    if (grid.progress) grid.progress(k * grid.penalties.size(), grid.kernels.size() * grid.penalties.size());
    SvmOptions candidate = options;
    candidate.kernel = grid.kernels[k];
    const std::vector<Score> scores = exact ? leave_one_out(sample, candidate.kernel, grid.penalties)
                                            : cross_validate(sample, candidate, grid.penalties, choice.folds);
    for (std::size_t i = 0; i < scores.size(); ++i) {
      if (!(scores[i] < best)) continue;
      best = scores[i];
      choice.options = candidate;
      choice.options.c = grid.penalties[i] * static_cast<double>(y.size());
    }
  }
  if (best.error == infinity)
    throw Error("rounding errors keep every candidate from converging: lower C, nu or the degree");
  choice.error = best.error / static_cast<double>(count);
  return choice;
}

}  // namespace tanml::kernels
