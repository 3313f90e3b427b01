#include "plan/control.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <functional>
#include <utility>

#include "tape/graph.hpp"

namespace tanml::autodiff::detail {
namespace {

class Sequence final : public Executable {
 public:
  Sequence(std::vector<std::unique_ptr<Executable>> parts, std::size_t bytes)
      : parts_(std::move(parts)), bytes_(bytes) {}

  void run(std::size_t replays) override {
    for (; replays > 0; --replays) {
      for (const auto& part : parts_) part->run(1);
    }
  }

  void wait() override {
    for (const auto& part : parts_) part->wait();
  }

  /// The parts must take turns, so only the last replay is timed.
  std::string profile(std::size_t replays) override {
    run(replays - 1);
    std::string text;
    for (const auto& part : parts_) text += part->profile(1);
    return text;
  }

  std::string listing() const override {
    std::string text;
    for (const auto& part : parts_) text += part->listing();
    return text;
  }

  PlanSummary summary() const override {
    PlanSummary total{.working_bytes = bytes_};
    for (const auto& part : parts_) {
      const PlanSummary own = part->summary();
      total.stages += own.stages;
      total.instructions += own.instructions;
      total.working_bytes += own.working_bytes;
      total.flop += own.flop;
    }
    return total;
  }

 private:
  std::vector<std::unique_ptr<Executable>> parts_;
  std::size_t bytes_;
};

/// A Sequence runs it, once at a time, after the piece that sets its carries.
class Repetition final : public Executable {
 public:
  Repetition(std::unique_ptr<Executable> body, Repeats repeats)
      : body_(std::move(body)), repeats_(std::move(repeats)) {}

  void run(std::size_t /*replays*/) override {
    repeat([&](std::size_t steps) { body_->run(steps); });
  }

  void wait() override { body_->wait(); }

  std::string profile(std::size_t /*replays*/) override {
    std::string text;
    repeat([&](std::size_t steps) { text.empty() ? void(text = body_->profile(steps)) : body_->run(steps); });
    return framed(text);
  }

  std::string listing() const override { return framed(body_->listing()); }

  PlanSummary summary() const override {
    PlanSummary summary = body_->summary();
    summary.flop *= static_cast<double>(repeats_.most);
    return summary;
  }

 private:
  template <class Take>
  void repeat(Take take) {
    const std::size_t steps =
        repeats_.count ? static_cast<std::size_t>(repeats_.count->read().item()) : repeats_.most;
    if (!repeats_.proceed && steps > 0) return take(steps);
    for (std::size_t step = 0; step < steps && repeats_.proceed->read().item() != 0; ++step) take(1);
  }

  std::string framed(const std::string& body) const {
    return fmt::format("loop of {}{} steps, each:\n{}end of loop\n",
                       repeats_.count || repeats_.proceed ? "at most " : "", repeats_.most, body);
  }

  std::unique_ptr<Executable> body_;
  Repeats repeats_;
};

class HostStep final : public Executable {
 public:
  HostStep(std::string title, std::function<void()> work)
      : title_(std::move(title)), work_(std::move(work)) {}

  void run(std::size_t /*replays*/) override { work_(); }
  std::string profile(std::size_t replays) override {
    run(replays);
    return listing();
  }
  std::string listing() const override { return fmt::format("on the host: {}\n", title_); }
  PlanSummary summary() const override { return {.stages = 1, .instructions = 1}; }

 private:
  std::string title_;
  std::function<void()> work_;
};

void call_for_each_task(const std::string& name, const HostFunction& f,
                        const std::vector<std::shared_ptr<Array>>& arguments, Array& result) {
  std::vector<Tensor> all;
  all.reserve(arguments.size());
  for (const auto& argument : arguments) all.push_back(argument->read().to(Precision::float64));
  std::vector<Tensor> own = all;
  std::vector<double> numbers;
  for (std::size_t task = 0; task < std::max<std::size_t>(result.type().tasks, 1); ++task) {
    for (std::size_t i = 0; i < all.size(); ++i) {
      const ArrayType& type = arguments[i]->type();
      if (type.tasks == 0) continue;
      const auto row =
          all[i].values<double>().subspan(task * element_count(type.shape), element_count(type.shape));
      own[i] = Tensor(type.shape, std::vector(row.begin(), row.end()));
    }
    const Tensor value = f(own).to(Precision::float64);
    if (value.shape() != result.type().shape) {
      throw Error(fmt::format("the host function \"{}\" returned shape {}, but was declared with shape {}",
                              name, to_string(value.shape()), to_string(result.type().shape)));
    }
    std::ranges::copy(value.values<double>(), std::back_inserter(numbers));
  }
  result.note_change();
  result.write(Tensor(result.type().full_shape(), std::move(numbers)).to(result.type().precision));
}

}  // namespace

std::unique_ptr<Executable> in_sequence(std::vector<std::unique_ptr<Executable>> parts, std::size_t bytes) {
  // A lone piece does many replays in one call, with its threads awake.
  if (parts.size() == 1) return std::move(parts.front());
  return std::make_unique<Sequence>(std::move(parts), bytes);
}

std::unique_ptr<Executable> repeating(std::unique_ptr<Executable> body, Repeats repeats) {
  return std::make_unique<Repetition>(std::move(body), std::move(repeats));
}

std::unique_ptr<Executable> calling(const std::string& name, HostFunction f,
                                    std::vector<std::shared_ptr<Array>> arguments,
                                    std::shared_ptr<Array> result) {
  return std::make_unique<HostStep>(
      fmt::format("call \"{}\"", name),
      [name, f = std::move(f), arguments = std::move(arguments), result = std::move(result)] {
        call_for_each_task(name, f, arguments, *result);
      });
}

std::unique_ptr<Executable> printing(const std::string& label, std::shared_ptr<Array> value) {
  return std::make_unique<HostStep>(fmt::format("print \"{}\"", label), [label, value = std::move(value)] {
    fmt::print(stderr, "{}: {}\n", label, to_string(value->read()));
  });
}

}  // namespace tanml::autodiff::detail
