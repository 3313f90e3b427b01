#include "tanml/autodiff/plan.hpp"

#include <fmt/format.h>

#include <utility>

#include "plan/needs.hpp"
#include "tanml/autodiff/backend/backend.hpp"
#include "tape/graph.hpp"

namespace tanml::autodiff {

Device::Device() {
  static const Device usual = cpu_device();
  backend_ = usual.backend_;
}

std::string Device::description() const { return backend_->description(); }

bool Device::is_accelerator() const { return backend_->is_accelerator(); }

std::size_t Device::threads() const { return backend_->threads(); }

void Device::run_jobs(std::size_t count, const std::function<void(std::size_t)>& job) const {
  backend_->run_jobs(count, job);
}

Plan::Plan(std::unique_ptr<backend::Executable> executable) : executable_(std::move(executable)) {}
Plan::Plan(Plan&& other) noexcept = default;
Plan& Plan::operator=(Plan&& other) noexcept = default;
Plan::~Plan() = default;

void Plan::run(std::size_t replays) {
  start(replays);
  executable_->wait();
}

void Plan::start(std::size_t replays) { executable_->run(replays); }

std::string Plan::profile(std::size_t replays) {
  if (replays == 0) throw Error("profile: needs at least one replay");
  return executable_->profile(replays);
}

std::string Plan::listing() const { return executable_->listing(); }

PlanSummary Plan::summary() const { return executable_->summary(); }

Tensor evaluate(const Var& value, const Device& device, Precision precision) {
  if (!detail::Access::graph(value)) return Tensor::full({}, detail::Access::number(value), precision);
  const detail::Graph& graph = *detail::Access::graph(value);
  if (const auto inputs = detail::find_needs(graph, {detail::Access::id(value)}).given; !inputs.empty()) {
    throw Error(
        fmt::format("evaluate: the value depends on the input \"{}\", which has numbers only when a plan "
                    "runs; to see them, use debug_print",
                    graph[*inputs.begin()].name));
  }
  Store store(device, precision);
  store.compile({{"result", value}}).run();
  return store.get("result");
}

}  // namespace tanml::autodiff
