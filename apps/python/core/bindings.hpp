// The parts of the module tanml._core. The package's Python checks the types of what it passes here.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <memory>
#include <utility>
#include <vector>

#include "tanml/autodiff/tensor.hpp"

namespace tanml::python {

namespace nb = nanobind;

template <class T>
using ArrayIn = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;

template <class T>
std::vector<T> values_of(const ArrayIn<T>& array) {
  return {array.data(), array.data() + array.size()};
}

autodiff::Tensor tensor_of(const ArrayIn<double>& array);

/// A NumPy array that owns the values.
template <class T>
nb::object array_of(std::vector<T> values, const autodiff::Shape& shape) {
  auto held = std::make_unique<std::vector<T>>(std::move(values));
  const nb::capsule owner(held.get(), [](void* own) noexcept { delete static_cast<std::vector<T>*>(own); });
  return nb::cast(nb::ndarray<nb::numpy, T>(held.release()->data(), shape.size(), shape.data(), owner));
}

template <class T>
nb::object array_of(std::vector<T> values) {
  const autodiff::Shape shape{values.size()};
  return array_of(std::move(values), shape);
}

/// In float64.
nb::object array_of(const autodiff::Tensor& tensor);

void bind_jobs(nb::module_& module);
void bind_frames(nb::module_& module);
void bind_models(nb::module_& module);
void bind_learners(nb::module_& module);
void bind_optimizer(nb::module_& module);

}  // namespace tanml::python
