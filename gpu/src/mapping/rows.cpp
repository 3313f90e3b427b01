#include "mapping/rows.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "mapping/adapt.hpp"
#include "mapping/division.hpp"

namespace tanml::gpu::detail {
namespace {

using autodiff::TaskAxis;

/// For each buffer, whether a per-task instruction reads it, or anything made from it.
std::vector<bool> reaches_tasks(const Draft& draft) {
  std::vector<bool> reaches(draft.program.buffers.size());
  for (auto instruction = draft.code.rbegin(); instruction != draft.code.rend(); ++instruction) {
    const bool passes = draft.is_temporary(instruction->out) && reaches[instruction->out.buffer];
    if (instruction->tasks.shared() && !passes) continue;
    for (const Operand& input : instruction->inputs) reaches[input.buffer] = true;
  }
  return reaches;
}

std::size_t last_element(const Shape& extent, const Operand& operand) {
  return operand.offset + locate(element_count(extent) - 1, extent, operand.strides);
}

class RowRewriter {
 public:
  RowRewriter(Draft& draft, const Tuning& tuning)
      : draft_(draft), tuning_(tuning), wanted_(reaches_tasks(draft)), writers_(wanted_.size()) {
    for (const Instruction& instruction : draft.code) ++writers_[instruction.out.buffer];
  }

  void run() {
    for (Instruction& instruction : std::exchange(draft_.code, {})) {
      for (Operand& input : instruction.inputs) {
        if (const auto same = renamed_.find(input.buffer); same != renamed_.end())
          input = within(same->second, input);
      }
      if (instruction.kind == Kind::unstack && take_own_row(instruction)) continue;
      if (instruction.tasks.shared() && divide_by_rows(instruction)) continue;
      emit(std::move(instruction));
    }
  }

 private:
  /// A shared buffer with a row for each task, and the per-task value that it was stacked from, if that
  /// lasts.
  struct Rows {
    TaskAxis tasks;
    std::size_t length = 0;
    std::optional<Operand> own;
  };

  static Operand within(const Operand& start, const Operand& operand) {
    return {start.buffer, start.offset + operand.offset, operand.strides};
  }

  /// Whether an instruction writes all of a temporary, which nothing else writes.
  bool fills(const Instruction& instruction, std::size_t elements) const {
    const Operand& out = instruction.out;
    return draft_.is_temporary(out) && writers_[out.buffer] == 1 && draft_.buffer_of(out).size == elements;
  }

  void emit(Instruction instruction) {
    const std::size_t length = instruction.argument;
    if (instruction.kind == Kind::stack && instruction.results() == length &&
        fills(instruction, length * instruction.tasks.size())) {
      Rows& rows = rows_[instruction.out.buffer] = {.tasks = instruction.tasks, .length = length};
      if (draft_.is_temporary(instruction.inputs[0])) rows.own = instruction.inputs[0];
    }
    draft_.code.push_back(std::move(instruction));
  }

  /// The per-task operand with the same numbers, if each task reads its own row alone.
  std::optional<Operand> own_row(const Instruction& reader, const Operand& input,
                                 std::size_t task_step) const {
    const auto found = rows_.find(input.buffer);
    if (found == rows_.end()) return std::nullopt;
    const auto& [tasks, length, own] = found->second;
    if (!own || tasks != reader.tasks || task_step != length || last_element(reader.extent, input) >= length)
      return std::nullopt;
    return within(*own, input);
  }

  bool take_own_row(const Instruction& unstack) {
    const std::optional<Operand> own = own_row(unstack, unstack.inputs[0], unstack.argument);
    if (!own) return false;
    if (fills(unstack, unstack.results())) {
      renamed_[unstack.out.buffer] = *own;
    } else {
      emit({.extent = unstack.extent, .out = unstack.out, .inputs = {*own}, .tasks = unstack.tasks});
    }
    return true;
  }

  /// Copies what a task reads of a shared buffer to a temporary of its own.
  Operand fetch(const Instruction& reader, const Operand& input, std::size_t task_step) {
    Shape extent = reader.extent;
    for (std::size_t loop = 0; loop < extent.size(); ++loop)
      extent[loop] = input.strides[loop] == 0 ? 1 : extent[loop];
    Operand own{.buffer = draft_.add_buffer({.size = element_count(extent), .tasks = reader.tasks.size()}),
                .strides = row_major(extent)};
    Instruction unstack{.kind = Kind::unstack,
                        .extent = extent,
                        .out = own,
                        .inputs = {input},
                        .argument = task_step,
                        .tasks = reader.tasks};
    merge_loops(unstack, extent.size());
    draft_.code.push_back(std::move(unstack));
    return own;
  }

  /// Each task's row of ABᵀ reads the whole of B, and neighbouring threads different rows of it. In a
  /// transposed copy they read one line.
  Operand transposed(const Instruction& product, const Operand& factor) {
    const std::size_t rows = product.extent[1];
    const std::size_t length = product.extent[2];
    const auto source = rows_.find(factor.buffer);
    Operand copy{.buffer = draft_.add_buffer({.size = rows * length}), .strides = {0, 1, rows}};
    if (source == rows_.end()) {
      draft_.code.push_back({.extent = {length, rows},
                             .out = Operand{copy.buffer, 0, {rows, 1}},
                             .inputs = {{factor.buffer, factor.offset, {1, factor.strides[1]}}}});
      return copy;
    }
    const auto& [tasks, apart, own] = source->second;
    if (!own || tasks.size() != rows || factor.strides[1] != apart || factor.offset + length > apart)
      return factor;
    draft_.code.push_back({.kind = Kind::stack,
                           .extent = {length},
                           .out = Operand{copy.buffer, 0, {rows}},
                           .inputs = {{own->buffer, own->offset + factor.offset, {1}}},
                           .argument = 1,
                           .tasks = tasks});
    return copy;
  }

  /// The part of a shared instruction that makes the first task's row of its result.
  std::optional<Instruction> first_row(const Instruction& whole) const {
    const auto stacked = std::ranges::find_if(
        whole.inputs, [&](const Operand& input) { return rows_.contains(input.buffer); });
    if (stacked == whole.inputs.end()) return std::nullopt;
    Instruction row = whole;
    row.tasks = rows_.at(stacked->buffer).tasks;
    if (row.extent[0] % row.tasks.size() != 0) return std::nullopt;
    row.extent[0] /= row.tasks.size();
    const auto is_own = [&](const Operand& input) {
      return own_row(row, input, input.strides[0] * row.extent[0]).has_value();
    };
    // A length that the tasks merely divide need have nothing to do with them.
    if (row.extent[0] > 1 && std::ranges::none_of(row.inputs, is_own)) return std::nullopt;
    return is_worth_spreading(row, tuning_) ? std::nullopt : std::optional(row);
  }

  bool divide_by_rows(Instruction whole) {
    const bool divisible = whole.kind != Kind::gather && whole.kind != Kind::put && whole.result_loops() > 0;
    if (!divisible || whole.external || !fills(whole, whole.results()) || !wanted_[whole.out.buffer])
      return false;
    sort_loops(whole);
    std::optional<Instruction> row = whole.goes_by_element(whole.out) ? first_row(whole) : std::nullopt;
    if (!row) return false;
    for (std::size_t index = 0; index < row->inputs.size(); ++index) {
      Operand& input = row->inputs[index];
      if (const std::size_t task_step = input.strides[0] * row->extent[0]; task_step > 0) {
        if (row->extent[0] == 1) input.strides[0] = 0;
        const std::optional<Operand> own = own_row(*row, input, task_step);
        input = own ? *own : fetch(*row, input, task_step);
      } else if (row->kind == Kind::product && index < 2 && input.strides[1] > 1 && input.strides[2] == 1) {
        input = transposed(*row, input);
      }
    }
    const std::size_t length = row->results();
    row->out.buffer = draft_.add_buffer({.size = length, .tasks = row->tasks.size()});
    draft_.code.push_back(*row);
    // If no other task reads the row, this is dead code.
    emit({.kind = Kind::stack,
          .extent = {length},
          .out = Operand{whole.out.buffer, 0, {1}},
          .inputs = {{row->out.buffer, 0, {1}}},
          .argument = length,
          .tasks = row->tasks});
    return true;
  }

  Draft& draft_;
  const Tuning& tuning_;
  // These two are for the buffers that the draft began with.
  std::vector<bool> wanted_;
  std::vector<std::size_t> writers_;
  std::map<BufferId, Rows> rows_;
  std::map<BufferId, Operand> renamed_;  // Results of `unstack` that their tasks already have.
};

}  // namespace

void give_rows_to_tasks(Draft& draft, const Tuning& tuning) { RowRewriter(draft, tuning).run(); }

}  // namespace tanml::gpu::detail
