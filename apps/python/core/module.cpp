#include "bindings.hpp"
#include "tanml/meta/settings.hpp"
#include "tanml/meta/table.hpp"

namespace tanml::python {

autodiff::Tensor tensor_of(const ArrayIn<double>& array) {
  return {autodiff::Shape(array.shape_ptr(), array.shape_ptr() + array.ndim()), values_of(array)};
}

nb::object array_of(const autodiff::Tensor& tensor) {
  const autodiff::Tensor wide = tensor.to(autodiff::Precision::float64);
  return array_of(std::vector(wide.values<double>().begin(), wide.values<double>().end()), tensor.shape());
}

namespace {

void bind_error(nb::module_& module) {
  // It lasts as long as the process.
  PyObject* type = PyErr_NewExceptionWithDoc(
      "tanml.Error", "Bad input, or a run that failed. The message names the place and the cause.",
      PyExc_ValueError, nullptr);
  module.attr("Error") = nb::handle(type);
  const auto translate = [](const std::exception_ptr& failure, void* error_type) {
    try {
      std::rethrow_exception(failure);
    } catch (const Error& error) {
      // A file's name need not be UTF-8.
      const nb::object message = nb::bytes(error.what()).attr("decode")("utf-8", "replace");
      PyErr_SetObject(static_cast<PyObject*>(error_type), message.ptr());
    }
  };
  nb::register_exception_translator(translate, type);
}

void bind_settings(nb::module_& module) {
  nb::class_<meta::Settings>(module, "Settings")
      .def(nb::init<>())
      .def("set", [](meta::Settings& settings, const std::string& name, const std::string& value) {
        settings.set(name, value);
      });
  module.def("setting_table", [] {
    nb::list rows;
    for (const auto& [name, value, heading, help] : meta::setting_table())
      rows.append(nb::make_tuple(name, value, heading, help));
    return rows;
  });
}

}  // namespace
}  // namespace tanml::python

NB_MODULE(_core, module) {
  using namespace tanml::python;
  // Objects that are still alive when Python ends are no fault of the user's.
  nb::set_leak_warnings(false);
  bind_error(module);
  module.attr("version") = TANML_VERSION;
  bind_settings(module);
  bind_jobs(module);
  bind_frames(module);
  bind_models(module);
  bind_learners(module);
  bind_optimizer(module);
}
