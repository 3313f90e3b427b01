// Executables that keep, between replays, what they have made of arrays that do not change.
#include <algorithm>
#include <set>
#include <utility>

#include "compiler/passes.hpp"

namespace tanml::autodiff::detail {
namespace {

struct StoreUse {
  std::set<Array*> assigned;
  std::set<Array*> only_read;
};

StoreUse store_use(const Draft& draft) {
  StoreUse use;
  const auto note = [&](const Operand& operand, std::set<Array*>& arrays) {
    const Buffer& buffer = draft.buffer_of(operand);
    if (buffer.home == Home::store) arrays.insert(draft.program.arrays[buffer.address].get());
  };
  for (const Instruction& instruction : draft.code) {
    note(instruction.out, use.assigned);
    for (const Operand& input : instruction.inputs) note(input, use.only_read);
  }
  for (Array* array : use.assigned) use.only_read.erase(array);
  return use;
}

/// Replays the rest, after one run of the prologue if any array that this reads has changed since the last.
class WithPrologue final : public Executable {
 public:
  WithPrologue(std::optional<Draft> invariants, Draft rest,
               const std::function<std::unique_ptr<Executable>(Draft)>& load)
      : assigned_(store_use(rest).assigned), rest_(load(std::move(rest))) {
    if (!invariants) return;
    const StoreUse use = store_use(*invariants);
    sources_ = use.only_read;
    for (const Array* kept : use.assigned)
      kept_bytes_ += element_count(kept->type().full_shape()) * scalar_bytes(kept->type().precision);
    prologue_ = load(std::move(*invariants));
  }

  void run(std::size_t replays) override {
    begin();
    rest_->run(replays);
  }

  void wait() override { rest_->wait(); }

  std::string profile(std::size_t replays) override {
    begin();
    return framed_prologue() + rest_->profile(replays);
  }

  std::string listing() const override { return framed_prologue() + rest_->listing(); }

  /// That of a replay, with the memory of both.
  PlanSummary summary() const override {
    PlanSummary summary = rest_->summary();
    if (prologue_) summary.working_bytes += prologue_->summary().working_bytes + kept_bytes_;
    return summary;
  }

 private:
  void begin() {
    std::uint64_t changes = 0;
    for (const Array* source : sources_) changes += source->changes();
    if (prologue_ && changes != changes_seen_) prologue_->run(1);
    changes_seen_ = changes;
    for (Array* array : assigned_) array->note_change();
  }

  std::string framed_prologue() const {
    if (!prologue_) return {};
    return "once, and after a change to what it reads:\n" + prologue_->listing() + "in each replay:\n";
  }

  std::set<Array*> assigned_;
  std::unique_ptr<Executable> rest_;
  std::set<Array*> sources_;
  std::unique_ptr<Executable> prologue_;
  std::size_t kept_bytes_ = 0;
  std::uint64_t changes_seen_ = UINT64_MAX;
};

}  // namespace
}  // namespace tanml::autodiff::detail

namespace tanml::autodiff::backend {

std::unique_ptr<Executable> compile_executable(const Computation& computation, Precision precision,
                                               const Target& target, const Backend& backend,
                                               const LoadProgram& load, const AdaptDraft& adapt) {
  Draft rest = detail::draft_program(computation, precision, target);
  std::optional<Draft> invariants = detail::hoist_invariants(rest, backend);
  return std::make_unique<detail::WithPrologue>(std::move(invariants), std::move(rest), [&](Draft draft) {
    return load(detail::finish_program(std::move(draft), adapt));
  });
}

}  // namespace tanml::autodiff::backend
