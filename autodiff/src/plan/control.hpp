// The parts of a plan that the host runs, whatever the back end.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tanml/autodiff/backend/backend.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::autodiff::detail {

using backend::Array;
using backend::Executable;

/// `bytes` is the size of the arrays in which the parts pass values.
std::unique_ptr<Executable> in_sequence(std::vector<std::unique_ptr<Executable>> parts, std::size_t bytes);

struct Repeats {
  std::size_t most = 0;
  std::shared_ptr<Array> count{};    ///< If not null, holds a number of steps to take instead.
  std::shared_ptr<Array> proceed{};  ///< If not null, is read before each step, and 0 ends the loop.
};

std::unique_ptr<Executable> repeating(std::unique_ptr<Executable> body, Repeats repeats);

std::unique_ptr<Executable> calling(const std::string& name, HostFunction f,
                                    std::vector<std::shared_ptr<Array>> arguments,
                                    std::shared_ptr<Array> result);

std::unique_ptr<Executable> printing(const std::string& label, std::shared_ptr<Array> value);

}  // namespace tanml::autodiff::detail
