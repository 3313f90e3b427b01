#include "cpu/contention.hpp"

#include <algorithm>
#include <map>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "compiler/passes.hpp"
#include "cpu/pieces.hpp"

namespace tanml::autodiff::detail::cpu {
namespace {

#if defined(__x86_64__)
bool can_evict() {
  std::array<unsigned, 4> words{};
  auto& [a, b, c, d] = words;
  return __get_cpuid_count(7, 0, &a, &b, &c, &d) != 0 && (b & bit_CLFLUSHOPT) != 0;
}
void evict(const std::byte* address) { asm volatile("clflushopt %0" : : "m"(*address)); }
#else
bool can_evict() { return false; }
void evict(const std::byte* /*address*/) {}
#endif

/// Who touches a buffer.
enum class Users : std::uint8_t { none, first_worker, each_its_share, all };

Users users_of(const Program& program, const Stage& stage, const Instruction& instruction,
               const Operand& operand) {
  if (stage.domain != Domain::wide && stage.tiles == 1) return Users::first_worker;
  const Kind kind = instruction.kind;
  const bool keeps_to_share =
      stage.domain == Domain::tasks
          ? program.buffers[operand.buffer].tasks > 0 || kind == Kind::stack || kind == Kind::unstack ||
                kind == Kind::sum_tile
          : keeps_to_rows(program, instruction, operand) &&
                !(stage.domain == Domain::wide && kind == Kind::product && is_broad(program, instruction));
  return keeps_to_share ? Users::each_its_share : Users::all;
}

}  // namespace

std::vector<bool> contended_buffers(const Program& program) {
  static const bool possible = can_evict();
  std::vector<bool> contended(program.buffers.size());
  if (!possible) return contended;
  std::vector<Users> users(program.buffers.size());
  std::map<std::size_t, std::vector<BufferId>> tenants;  // Of each address in the arena, in turn.
  for (const Stage& stage : program.stages) {
    for (const Instruction& instruction : stage.instructions) {
      const BufferId out = instruction.out.buffer;
      if (program.buffers[out].home == Home::arena && users[out] == Users::none)
        tenants[program.buffers[out].address].push_back(out);
      const auto note = [&](const Operand& operand) {
        const Users own = users_of(program, stage, instruction, operand);
        Users& all = users[operand.buffer];
        all = all == Users::none || all == own ? own : Users::all;
      };
      note(instruction.out);
      std::ranges::for_each(instruction.inputs, note);
    }
  }
  // A few lines are quicker to ask for than to evict.
  const auto is_large = [&](BufferId id) { return program.buffers[id].size >= 32 * program.target.lanes; };
  for (BufferId id = 0; id < users.size(); ++id)
    contended[id] = program.buffers[id].home == Home::store && users[id] == Users::all && is_large(id);
  for (const auto& [address, ids] : tenants) {
    for (std::size_t turn = 0; turn < ids.size(); ++turn)
      contended[ids[turn]] =
          users[ids[(turn + ids.size() - 1) % ids.size()]] == Users::all && is_large(ids[turn]);
  }
  return contended;
}

void evict_rows(const Step& step, Place place) {
  std::size_t rows = step.extent[1];
  if (step.tasks > 0) rows = std::min(rows, step.tasks - place.tile * rows);
  const std::size_t bytes = rows * step.argument;
  for (std::size_t run = 0; run < step.extent[0]; ++run) {
    const std::byte* start = step.out.at<std::byte>(place) + run * step.out.strides[0];
    for (std::size_t offset = 0; offset < bytes; offset += line_bytes) evict(start + offset);
  }
}

}  // namespace tanml::autodiff::detail::cpu
