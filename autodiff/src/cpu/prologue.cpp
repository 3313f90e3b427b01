#include "cpu/prologue.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace tanml::autodiff::detail::cpu {
namespace {

template <class Visit>
void for_each_instruction(const Program& program, const Visit& visit) {
  for (const Stage& stage : program.stages) std::ranges::for_each(stage.instructions, visit);
}

void note_array(const Program& program, const Operand& operand, std::set<HostArray*>& arrays) {
  const Buffer& buffer = program.buffers[operand.buffer];
  if (buffer.home == Home::store)
    arrays.insert(static_cast<HostArray*>(program.arrays[buffer.address].get()));
}

/// Those that the program reads, and does not assign.
std::vector<HostArray*> source_arrays(const Program& program) {
  std::set<HostArray*> arrays;
  for_each_instruction(program, [&](const Instruction& own) {
    for (const Operand& input : own.inputs) note_array(program, input, arrays);
  });
  for (HostArray* assigned : assigned_arrays(program)) arrays.erase(assigned);
  return {arrays.begin(), arrays.end()};
}

class WithPrologue final : public Executable {
 public:
  WithPrologue(const Program& program, std::unique_ptr<Executable> prologue, std::unique_ptr<Executable> rest)
      : prologue_(std::move(prologue)), sources_(source_arrays(program)), rest_(std::move(rest)) {
    for (const HostArray* kept : assigned_arrays(program))
      kept_bytes_ += element_count(kept->type().full_shape()) * scalar_bytes(program.precision);
  }

  void run(std::size_t replays) override {
    catch_up();
    rest_->run(replays);
  }

  std::string profile(std::size_t replays) override {
    catch_up();
    return framed_prologue() + rest_->profile(replays);
  }

  std::string listing() const override { return framed_prologue() + rest_->listing(); }

  /// That of a replay, with the memory of both.
  PlanSummary summary() const override {
    PlanSummary summary = rest_->summary();
    summary.working_bytes += prologue_->summary().working_bytes + kept_bytes_;
    return summary;
  }

 private:
  void catch_up() {
    std::uint64_t changes = 0;
    for (const HostArray* source : sources_) changes += source->changes();
    if (std::exchange(changes_seen_, changes) != changes) prologue_->run(1);
  }

  std::string framed_prologue() const {
    return "once, and after a change to what it reads:\n" + prologue_->listing() + "in each replay:\n";
  }

  std::unique_ptr<Executable> prologue_;
  std::vector<HostArray*> sources_;
  std::unique_ptr<Executable> rest_;
  std::size_t kept_bytes_ = 0;
  std::uint64_t changes_seen_ = UINT64_MAX;
};

}  // namespace

std::vector<HostArray*> assigned_arrays(const Program& program) {
  std::set<HostArray*> arrays;
  for_each_instruction(program, [&](const Instruction& own) { note_array(program, own.out, arrays); });
  return {arrays.begin(), arrays.end()};
}

std::unique_ptr<Executable> with_prologue(const Program& program, std::unique_ptr<Executable> prologue,
                                          std::unique_ptr<Executable> rest) {
  return std::make_unique<WithPrologue>(program, std::move(prologue), std::move(rest));
}

}  // namespace tanml::autodiff::detail::cpu
