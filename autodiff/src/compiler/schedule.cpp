#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "compiler/passes.hpp"

namespace tanml::autodiff::detail {
namespace {

struct Dependency {
  std::size_t on;
  bool needs_barrier;
};

struct Touch {
  std::size_t instruction;
  const Operand* operand;
  /// It reaches no element outside [begin, end).
  std::size_t begin;
  std::size_t end;
};

/// Some touches of one buffer. A stack of a thousand steps has a thousand writers and as many readers, so
/// each must find the few that it overlaps without looking at all.
class Touches {
 public:
  void add(const Touch& touch) {
    by_begin_.emplace(touch.begin, touch);
    longest_ = std::max(longest_, touch.end - touch.begin);
  }

  template <class Visit>
  void for_each_overlapping(const Touch& touch, Visit visit) const {
    for (auto other = by_begin_.lower_bound(touch.begin - std::min(touch.begin, longest_));
         other != by_begin_.end() && other->first < touch.end; ++other) {
      if (other->second.end > touch.begin) visit(other->second);
    }
  }

 private:
  std::multimap<std::size_t, Touch> by_begin_;
  std::size_t longest_ = 0;
};

class Scheduler {
 public:
  explicit Scheduler(Draft& draft) : draft_(draft), code_(draft.code), entries_(code_.size()) {}

  std::vector<Stage> run() {
    const std::vector<StageKey> keys = choose_stage_keys(draft_);
    for (std::size_t index = 0; index < code_.size(); ++index) entries_[index].key = keys[index];
    find_phases();
    delay_cheap_sources();
    join_stages();
    return collect_stages();
  }

 private:
  struct Entry {
    StageKey key;
    std::vector<Dependency> dependencies;
    std::size_t phase = 0;
  };

  /// Within a stage, a tile may depend on nothing but its own part of a buffer.
  bool needs_barrier(const Touch& a, const Touch& b) const {
    const StageKey key = entries_[a.instruction].key;
    if (key != entries_[b.instruction].key) return true;
    if (key.domain == Domain::tasks) return draft_.buffer_of(*a.operand).tasks == 0;
    if (key.domain == Domain::elements) return !meet_by_element(a, b);
    const auto own = [&](const Touch& touch) {
      return keeps_to_rows(draft_.program, code_[touch.instruction], *touch.operand);
    };
    return key.domain == Domain::chunks && !(own(a) && own(b));
  }

  bool meet_by_element(const Touch& a, const Touch& b) const {
    const Instruction& first = code_[a.instruction];
    return a.operand->offset == b.operand->offset &&
           draft_.buffer_of(*a.operand).tasks == first.tasks.size() && first.goes_by_element(*a.operand) &&
           code_[b.instruction].goes_by_element(*b.operand);
  }

  Touch touch_of(std::size_t index, const Operand& operand) const {
    const Kind kind = code_[index].kind;
    // The strides of the other kinds do not tell how far they reach.
    if (kind != Kind::map && kind != Kind::reduce && kind != Kind::product)
      return {index, &operand, 0, draft_.buffer_of(operand).size};
    std::size_t last = operand.offset;
    for (std::size_t loop = 0; loop < operand.strides.size(); ++loop)
      last += (code_[index].extent[loop] - 1) * operand.strides[loop];
    return {index, &operand, operand.offset, last + 1};
  }

  /// Puts an instruction in the first phase that it can have. Each pair is an earlier touch and its own.
  void place(Entry& entry, const std::vector<std::pair<Touch, Touch>>& clashes) {
    entry.dependencies.clear();
    entry.phase = 0;
    for (const auto& [other, own] : clashes) {
      const bool waits = needs_barrier(other, own);
      entry.dependencies.push_back({other.instruction, waits});
      entry.phase = std::max(entry.phase, entries_[other.instruction].phase + (waits ? 1 : 0));
    }
  }

  /// A small map joins the elements that it reads, if that saves a phase: Adam's step after a sum over tasks.
  void follow_elements(std::size_t index, const std::vector<std::pair<Touch, Touch>>& clashes) {
    Entry& entry = entries_[index];
    const auto is_elements = [&](const Dependency& d) {
      return entries_[d.on].key.domain == Domain::elements;
    };
    if (entry.key.domain != Domain::serial || code_[index].kind != Kind::map ||
        std::ranges::none_of(entry.dependencies, is_elements))
      return;
    const Entry serial = entry;
    entry.key = StageKey::of_elements(code_[index]);
    place(entry, clashes);
    if (entry.phase >= serial.phase) entry = serial;
  }

  void find_phases() {
    std::vector<std::pair<Touch, Touch>> clashes;
    std::vector<Touches> writes(draft_.program.buffers.size());
    std::map<BufferId, Touches> store_reads;
    for (std::size_t index = 0; index < code_.size(); ++index) {
      clashes.clear();
      const auto depend = [&](const Touch& own, const Touches& earlier) {
        earlier.for_each_overlapping(own, [&](const Touch& other) { clashes.emplace_back(other, own); });
      };
      const Instruction& instruction = code_[index];
      const Touch write = touch_of(index, instruction.out);
      if (!draft_.is_temporary(instruction.out)) depend(write, store_reads[instruction.out.buffer]);
      for (const Operand& input : instruction.inputs) {
        const Touch read = touch_of(index, input);
        depend(read, writes[input.buffer]);
        if (draft_.buffer_of(input).home == Home::store) store_reads[input.buffer].add(read);
      }
      writes[instruction.out.buffer].add(write);
      place(entries_[index], clashes);
      follow_elements(index, clashes);
    }
  }

  /// Work that needs nothing from the rest of its stage moves to the stage that reads it. Done early, its
  /// result would have to wait in the arena instead of passing through the cache.
  void delay_cheap_sources() {
    std::vector<std::size_t> readers(code_.size());
    for (const Entry& entry : entries_) {
      for (const Dependency& dependency : entry.dependencies) ++readers[dependency.on];
    }
    std::vector<bool> movable(code_.size());
    for (std::size_t index = 0; index < code_.size(); ++index) {
      const Entry& entry = entries_[index];
      movable[index] =
          (code_[index].kind == Kind::map || code_[index].kind == Kind::unstack) &&
          entry.key.domain != Domain::serial &&
          std::all_of(entry.dependencies.begin(), entry.dependencies.end(), [&](const Dependency& d) {
            return d.needs_barrier || entries_[d.on].phase < entry.phase ||
                   (movable[d.on] && readers[d.on] == 1);
          });
    }
    // For each instruction, the latest phase that its readers allow, and whether one of them shares a stage
    // there.
    std::vector<std::pair<std::size_t, bool>> latest(code_.size(),
                                                     {std::numeric_limits<std::size_t>::max(), false});
    for (std::size_t index = code_.size(); index-- > 0;) {
      Entry& entry = entries_[index];
      if (movable[index] && latest[index].second) entry.phase = latest[index].first;
      for (const auto& [on, needs_barrier] : entry.dependencies) {
        const std::size_t allowed = entry.phase - (needs_barrier ? 1 : 0);
        if (allowed < latest[on].first) latest[on] = {allowed, false};
        if (allowed == latest[on].first && !needs_barrier) latest[on].second = true;
      }
    }
  }

  /// Moves a whole stage into the next one with the same tiles, if nothing needs its results sooner.
  void join_stages() {
    std::vector<std::vector<Dependency>> readers(code_.size());
    std::map<std::pair<StageKey, std::size_t>, std::vector<std::size_t>> stages;
    for (std::size_t index = 0; index < code_.size(); ++index) {
      const Entry& entry = entries_[index];
      for (const auto& [on, needs_barrier] : entry.dependencies)
        readers[on].push_back({index, needs_barrier});
      if (entry.key.domain != Domain::serial) stages[{entry.key, entry.phase}].push_back(index);
    }
    for (auto stage = stages.begin(); stage != stages.end(); ++stage) {
      const auto next = std::next(stage);
      if (next == stages.end() || next->first.first != stage->first.first) continue;
      const std::size_t phase = next->first.second;
      const auto can_wait = [&](std::size_t index) {
        return std::all_of(readers[index].begin(), readers[index].end(), [&](const Dependency& reader) {
          return !reader.needs_barrier || entries_[reader.on].phase > phase;
        });
      };
      if (!std::all_of(stage->second.begin(), stage->second.end(), can_wait)) continue;
      for (const std::size_t index : stage->second) entries_[index].phase = phase;
      next->second.insert(next->second.end(), stage->second.begin(), stage->second.end());
    }
  }

  std::vector<Stage> collect_stages() {
    const Target& target = draft_.program.target;
    std::map<std::pair<std::size_t, StageKey>, Stage> by_key;
    for (std::size_t index = 0; index < code_.size(); ++index) {
      const auto& [key, dependencies, phase] = entries_[index];
      Stage& stage = by_key[{phase, key}];
      stage.domain = key.domain;
      stage.phase = phase;
      stage.chunk = key.chunk;
      if (key.domain == Domain::tasks) stage.tiles = divide_up(code_[index].tasks.size(), target.lanes);
      if (key.domain == Domain::chunks) stage.tiles = divide_up(key.which, key.chunk);
      stage.instructions.push_back(std::move(code_[index]));
    }
    std::vector<Stage> stages;
    stages.reserve(by_key.size());
    for (auto& entry : by_key) stages.push_back(std::move(entry.second));
    return stages;
  }

  Draft& draft_;
  std::vector<Instruction>& code_;
  std::vector<Entry> entries_;
};

}  // namespace

Program schedule(Draft draft) {
  draft.program.stages = Scheduler(draft).run();
  return std::move(draft.program);
}

}  // namespace tanml::autodiff::detail
