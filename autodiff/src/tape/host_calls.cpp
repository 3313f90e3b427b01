#include <fmt/format.h>

#include <utility>

#include "tanml/autodiff/ops.hpp"
#include "tape/graph.hpp"

namespace tanml::autodiff {

using detail::Op;

Var host_call(const std::string& name, HostFunction f, const std::vector<Var>& arguments,
              const Shape& shape) {
  if (!f) throw Error(fmt::format("host_call: \"{}\" has no function", name));
  return detail::record({.op = Op::host_call,
                         .shape = shape,
                         .name = name,
                         .payload = std::make_shared<const detail::Payload>(std::move(f))},
                        arguments);
}

Var debug_print(const std::string& label, const Var& x) {
  return detail::record({.op = Op::debug_print, .shape = x.shape(), .name = label}, {x});
}

}  // namespace tanml::autodiff
