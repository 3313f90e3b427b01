#include "numerics/points.hpp"

#include <fmt/format.h>

#include <cmath>

namespace tanml::kernels::detail {

Matrix checked_points(const autodiff::Tensor& points, std::string_view name) {
  const autodiff::Shape& shape = points.shape();
  if (shape.size() != 2 || shape[1] == 0) {
    throw Error(fmt::format("{} has shape {}, but needs a row for each point and at least one column", name,
                            autodiff::to_string(shape)));
  }
  Matrix matrix(shape[0], shape[1]);
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (!std::isfinite(points[i]))
      throw Error(fmt::format("row {} of {} holds {}", i / shape[1], name, points[i]));
    matrix.values()[i] = points[i];
  }
  return matrix;
}

void check_values(Values values, std::size_t count, std::string_view name) {
  if (values.size() != count)
    throw Error(fmt::format("{} has {} values, but needs {}", name, values.size(), count));
  for (std::size_t i = 0; i < count; ++i) {
    if (!std::isfinite(values[i])) throw Error(fmt::format("value {} of {} is {}", i, name, values[i]));
  }
}

autodiff::Tensor to_tensor(const Matrix& matrix) {
  return {{matrix.rows(), matrix.columns()}, std::vector(matrix.values().begin(), matrix.values().end())};
}

}  // namespace tanml::kernels::detail
