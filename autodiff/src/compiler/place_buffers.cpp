#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "compiler/passes.hpp"

namespace tanml::autodiff::detail {
namespace {

/// Hands out ranges of a region that grows as needed, lowest address first, which keeps the region warm.
class Region {
 public:
  std::size_t size() const { return size_; }

  std::size_t take(std::size_t length) {
    auto gap =
        std::find_if(gaps_.begin(), gaps_.end(), [&](const auto& entry) { return entry.second >= length; });
    const auto [address, room] = *gap;
    gaps_.erase(gap);
    if (room > length) gaps_[address + length] = room - length;
    size_ = std::max(size_, address + length);
    return address;
  }

  void give_back(std::size_t address, std::size_t length) {
    auto gap = gaps_.emplace(address, length).first;
    if (const auto next = std::next(gap); next->first == address + length) {
      gap->second += next->second;
      gaps_.erase(next);
    }
    if (gap == gaps_.begin()) return;
    if (const auto previous = std::prev(gap); previous->first + previous->second == address) {
      previous->second += gap->second;
      gaps_.erase(gap);
    }
  }

 private:
  // From address to length. The last gap is endless.
  std::map<std::size_t, std::size_t> gaps_{{0, std::numeric_limits<std::size_t>::max()}};
  std::size_t size_ = 0;
};

struct Lifetime {
  const Stage* first_stage = nullptr;
  const Stage* last_stage = nullptr;
  const Instruction* first = nullptr;
  const Instruction* last = nullptr;
  /// Whether each tile touches only a part of its own, so that one tile's worth of memory is enough.
  bool tiled = true;
  std::size_t last_users = 0;  ///< The instructions that touch it in its last phase.
};

class Placement {
 public:
  explicit Placement(Program& program) : program_(program), lifetimes_(program.buffers.size()) {}

  void run() {
    for (const Stage& stage : program_.stages) {
      for (const Instruction& instruction : stage.instructions) {
        note_use(stage, instruction, instruction.out);
        for (const Operand& input : instruction.inputs) note_use(stage, instruction, input);
      }
    }
    for (BufferId id = 0; id < lifetimes_.size(); ++id) {
      const Lifetime& life = lifetimes_[id];
      Buffer& buffer = program_.buffers[id];
      if (buffer.home == Home::arena && life.tiled && life.first_stage == life.last_stage)
        buffer.home = Home::scratch;
    }
    for (const Stage& stage : program_.stages) place_scratch(stage);
    place_arena();
  }

 private:
  void note_use(const Stage& stage, const Instruction& instruction, const Operand& operand) {
    Lifetime& life = lifetimes_[operand.buffer];
    if (life.first == nullptr) life = {.first_stage = &stage, .first = &instruction};
    if (life.last != &instruction) {
      life.last_users =
          life.last != nullptr && life.last_stage->phase == stage.phase ? life.last_users + 1 : 1;
    }
    life.last_stage = &stage;
    life.last = &instruction;
    const Buffer& buffer = program_.buffers[operand.buffer];
    if (stage.domain == Domain::wide || stage.domain == Domain::elements ||
        (stage.domain == Domain::tasks && buffer.tasks == 0) ||
        (stage.domain == Domain::chunks && !keeps_to_rows(program_, instruction, operand))) {
      life.tiled = false;
    }
  }

  std::size_t scalars(BufferId id) const {
    const Buffer& buffer = program_.buffers[id];
    const Target& target = program_.target;
    std::size_t count = buffer.size * std::max<std::size_t>(round_up(buffer.tasks, target.lanes), 1);
    if (buffer.home == Home::scratch && buffer.tasks > 0) count = buffer.size * target.lanes;
    if (const Lifetime& life = lifetimes_[id]; buffer.home == Home::scratch && life.first_stage->chunk > 0) {
      count = buffer.size / life.first->extent[0] * life.first_stage->chunk;
    }
    return round_up(count, target.alignment);
  }

  /// An input that dies here and that a map can overwrite as it goes.
  std::optional<BufferId> overwritable(const Instruction& instruction,
                                       const std::vector<BufferId>& dying) const {
    const Buffer& out = program_.buffers[instruction.out.buffer];
    if (instruction.kind != Kind::map || out.size != instruction.work()) return std::nullopt;
    for (const BufferId id : dying) {
      const Operand same{id, 0, instruction.out.strides};
      const auto elsewhere = [&](const Operand& input) { return input.buffer == id && input != same; };
      if (id != instruction.out.buffer && program_.buffers[id].size == out.size &&
          std::none_of(instruction.inputs.begin(), instruction.inputs.end(), elsewhere)) {
        return id;
      }
    }
    return std::nullopt;
  }

  void place_scratch(const Stage& stage) {
    Region region;
    for (const Instruction& instruction : stage.instructions) {
      std::vector<BufferId> dying;
      for (const Operand& input : instruction.inputs) {
        if (program_.buffers[input.buffer].home == Home::scratch &&
            lifetimes_[input.buffer].last == &instruction &&
            std::find(dying.begin(), dying.end(), input.buffer) == dying.end()) {
          dying.push_back(input.buffer);
        }
      }
      const BufferId id = instruction.out.buffer;
      if (Buffer& out = program_.buffers[id];
          out.home == Home::scratch && lifetimes_[id].first == &instruction) {
        const auto reused = overwritable(instruction, dying);
        out.address = reused ? program_.buffers[*reused].address : region.take(scalars(id));
        if (reused) std::erase(dying, *reused);
      }
      for (const BufferId dead : dying) region.give_back(program_.buffers[dead].address, scalars(dead));
    }
    program_.scratch_size = std::max(program_.scratch_size, region.size());
  }

  /// A buffer of the arena that the map which writes this one is alone in reading, and may overwrite.
  std::optional<BufferId> forerunner_of(BufferId id) const {
    const Instruction& writer = *lifetimes_[id].first;
    std::vector<BufferId> dying;
    for (const Operand& input : writer.inputs) {
      const Lifetime& life = lifetimes_[input.buffer];
      if (program_.buffers[input.buffer].home == Home::arena && life.last == &writer &&
          life.last_users == 1 && program_.buffers[input.buffer].tasks == program_.buffers[id].tasks)
        dying.push_back(input.buffer);
    }
    return overwritable(writer, dying);
  }

  void place_arena() {
    // In each phase, everything is born before anything dies.
    std::multimap<std::size_t, BufferId> events;
    for (BufferId id = 0; id < lifetimes_.size(); ++id) {
      if (program_.buffers[id].home != Home::arena) continue;
      events.emplace(2 * lifetimes_[id].first_stage->phase, id);
      events.emplace(2 * lifetimes_[id].last_stage->phase + 1, id);
    }
    // Memory passes only between buffers of one size. Workers divide those alike, so each line stays in one
    // cache.
    std::map<std::size_t, std::vector<std::size_t>> vacant;
    std::vector<bool> bequeathed(lifetimes_.size());
    for (const auto& [time, id] : events) {
      std::size_t& address = program_.buffers[id].address;
      std::vector<std::size_t>& alike = vacant[scalars(id)];
      if (time % 2 == 1) {
        if (!bequeathed[id]) alike.push_back(address);
      } else if (const auto forerunner = forerunner_of(id)) {
        address = program_.buffers[*forerunner].address;
        bequeathed[*forerunner] = true;
      } else if (alike.empty()) {
        address = std::exchange(program_.arena_size, program_.arena_size + scalars(id));
      } else {
        address = alike.back();
        alike.pop_back();
      }
    }
  }

  Program& program_;
  std::vector<Lifetime> lifetimes_;
};

}  // namespace

void place_buffers(Program& program) { Placement(program).run(); }

}  // namespace tanml::autodiff::detail
