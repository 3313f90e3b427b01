#include "codegen/passes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <stdexcept>
#include <utility>

#include "codegen/scalars.hpp"
#include "mapping/division.hpp"

namespace tanml::gpu::detail {
namespace {

/// The text of a + b, either of which may be "0".
std::string plus(const std::string& a, const std::string& b) {
  return a == "0" ? b : b == "0" ? a : a + " + " + b;
}

/// The text of a · factor. `a` binds at least as tightly as a product.
std::string times(const std::string& a, std::size_t factor) {
  if (factor == 0) return "0";
  return factor == 1 ? a : fmt::format("{} * {}", a, factor);
}

/// The text of where an operand's element for result `i` lies.
std::string position(const Instruction& instruction, const Strides& strides) {
  const Shape& extent = instruction.extent;
  std::string sum = "0";
  std::size_t inner = 1;
  for (std::size_t end = instruction.result_loops(); end > 0;) {
    // Loops that the strides step through evenly count as one.
    const std::size_t stride = strides[end - 1];
    std::size_t length = extent[--end];
    while (end > 0 && (extent[end - 1] == 1 || strides[end - 1] == stride * length)) length *= extent[--end];
    std::string index = inner == 1 ? "i" : fmt::format("i / {}", inner);
    if (end > 0) index += fmt::format(" % {}", length);
    if (length > 1) sum = plus(times(index, stride), sum);
    inner *= length;
  }
  return sum;
}

std::string element(const Instruction& instruction, const Operand& operand, const Scope& scope) {
  const auto [memory, start, task_step] = scope.strand.scratch.find(scope.program, instruction, operand);
  std::string base = scope.usage.changed.contains(operand.buffer) ? "memory" : "settled";
  if (scope.usage.arrays.contains(operand.buffer)) base = array_name(operand.buffer);
  if (memory != Memory::global) base = memory == Memory::shared ? "scratch" : "spill";
  return fmt::format(
      "{}[{}]", base,
      plus(plus(std::to_string(start), times("task", task_step)), position(instruction, operand.strides)));
}

std::string matrix_source(const Instruction& instruction, const Scope& scope) {
  const auto matrix = [&](const Operand& operand) {
    return fmt::format("{{&{}, {}, {}}}", element(instruction, operand, scope), operand.strides[0],
                       operand.strides[1]);
  };
  const Kind kind = instruction.kind;
  return fmt::format("{}({{{}, {}, {}, {}, {}, {}, thread, {}}});\n",
                     kind == Kind::cholesky  ? "cholesky"
                     : kind == Kind::scatter ? "scatter"
                                             : "solve_triangular",
                     matrix(instruction.out), matrix(instruction.inputs.front()),
                     matrix(instruction.inputs.back()), instruction.extent[0], instruction.extent[1],
                     instruction.argument, scope.strand.team);
}

/// Within a pass, results go from one instruction to the next in registers. All are stored at its end, so
/// that no load waits for a store, and only if something else reads them.
class LoopWriter {
 public:
  LoopWriter(const Pass& pass, const Scope& scope)
      : pass_(pass),
        scope_(scope),
        results_(pass.code.front().results()),
        has_helpers_(pass.parts > results_) {}

  std::string source() {
    for (const Instruction& instruction : pass_.code) add(instruction);
    std::string stores;
    for (const Value& value : values_) {
      const BufferId buffer = value.writer->out.buffer;
      if (scope_.program.buffers[buffer].home == Home::store || forwarded_[buffer] < scope_.readers[buffer])
        stores += fmt::format(" {} = {};", element(*value.writer, value.writer->out, scope_), value.name);
    }
    // Threads past the last result repeat its sum.
    const std::string head = has_helpers_ ? fmt::format(
                                                "  const Index i = part < {0} ? part / {1} : {2};\n"
                                                "  const bool owns = part < {0} && part % {1} == 0;\n",
                                                results_ * pass_.ways, pass_.ways, results_ - 1)
                                          : "";
    const std::string body = fmt::format("{}{}  {}{{{} }}\n", head, body_, if_owner(), stores);
    const std::string_view part = has_helpers_ ? "part" : "i";
    if (pass_.parts <= scope_.strand.team)
      return fmt::format("if (const Index {0} = thread; {0} < {1}) {{\n{2}}}\n", part, pass_.parts, body);
    return fmt::format("#pragma unroll {4}\nfor (Index {0} = thread; {0} < {1}; {0} += {2}) {{\n{3}}}\n",
                       part, pass_.parts, scope_.strand.team, body,
                       has_loops_              ? 1
                       : pass_.code.size() > 2 ? 2
                                               : 4);
  }

 private:
  struct Value {
    const Instruction* writer;
    std::string name;
  };

  std::string_view if_owner() const { return has_helpers_ ? "if (owns) " : ""; }
  std::string for_owner(const std::string& value) const {
    return has_helpers_ ? fmt::format("(owns ? {} : 0)", value) : value;
  }

  std::string read(const Instruction& instruction, const Operand& input) {
    const Program& program = scope_.program;
    const Buffer& buffer = program.buffers[input.buffer];
    // The compiler would work out part of a maths function for itself, and might round unlike the hardware. A
    // copy may feed one.
    const bool may_fold =
        std::ranges::count(std::array{Op::identity, Op::pow, Op::atan2, Op::polygamma}, instruction.op) == 0;
    if (buffer.home == Home::constants && buffer.size == 1 && may_fold)
      return literal(program.constants[buffer.address], program.precision);
    const auto made = std::ranges::find_if(values_, [&](const Value& value) {
      return value.writer->out.buffer == input.buffer && value.writer->out.offset == input.offset;
    });
    if (made == values_.end()) return element(instruction, input, scope_);
    ++forwarded_[input.buffer];
    return made->name;
  }

  std::string terms(const Instruction& instruction, std::size_t input) const {
    const Operand& operand = instruction.inputs[input];
    return fmt::format("{{&{}, {}}}", element(instruction, operand, scope_), operand.strides.back());
  }

  /// Every thread takes part in this, so it is a statement of its own.
  std::string together(const std::string& call) {
    has_loops_ = true;
    std::string name = fmt::format("total{}", values_.size());
    body_ += fmt::format("  const T {} = {};\n", name, call);
    return name;
  }

  std::string sum(const Instruction& instruction) {
    const std::string share = fmt::format("{{{}, {}, {}}}", instruction.extent.back(),
                                          pass_.ways > 1 ? fmt::format("int(part % {})", pass_.ways) : "0",
                                          std::countr_zero(pass_.ways));
    if (instruction.inputs.size() == 1)
      return together(fmt::format("{}_of({}, {})", name_of(instruction.op), terms(instruction, 0), share));
    return together(fmt::format("dot_of({}, {}, {})", terms(instruction, 0), terms(instruction, 1), share));
  }

  std::string product(const Instruction& instruction) {
    std::vector<std::string> operands{sum(instruction)};
    if (instruction.has_addend()) operands[0] += " + " + read(instruction, instruction.inputs[2]);
    if (instruction.op == Op::gate)
      operands.insert(operands.begin(), read(instruction, instruction.inputs.back()));
    return expression(instruction.op, operands);
  }

  std::string distance(const Instruction& instruction) {
    return together(fmt::format("finish_distance({}, {}, {}, {}, {}, {}, {})", has_helpers_ ? "owns" : "true",
                                for_owner(read(instruction, instruction.inputs[0])),
                                for_owner(read(instruction, instruction.inputs[1])), terms(instruction, 2),
                                terms(instruction, 3), instruction.extent[2],
                                std::countr_zero(std::min(scope_.strand.team, warp_size))));
  }

  std::string map(const Instruction& instruction) {
    std::vector<std::string> operands;
    operands.reserve(instruction.inputs.size());
    for (const Operand& input : instruction.inputs) operands.push_back(read(instruction, input));
    return expression(instruction.op, operands, instruction.argument);
  }

  void define(const Instruction& instruction, const std::string& value) {
    values_.push_back({&instruction, fmt::format("v{}", values_.size())});
    body_ += fmt::format("  const T {} = {};\n", values_.back().name, for_owner(value));
  }

  void add(const Instruction& instruction) {
    const std::vector<Operand>& in = instruction.inputs;
    switch (instruction.kind) {
      case Kind::sum_tile:
      case Kind::stack:
      case Kind::unstack:
      case Kind::map:
        return define(instruction, map(instruction));
      case Kind::reduce:
        return define(instruction, sum(instruction));
      case Kind::product:
        return define(instruction, product(instruction));
      case Kind::finish_distances:
        return define(instruction, distance(instruction));
      case Kind::gather:
        return define(instruction,
                      fmt::format("gather({{&{}, {}}}, {}u, {})", element(instruction, in[0], scope_),
                                  instruction.extent[1], instruction.argument, read(instruction, in[1])));
      case Kind::put:
        body_ += fmt::format("  {}put(&{}, {}, {}u, {}, {});\n", if_owner(),
                             element(instruction, instruction.out, scope_), instruction.extent[1],
                             instruction.argument, read(instruction, in[1]), read(instruction, in[0]));
        return;
      case Kind::cholesky:
      case Kind::solve_triangular:
      case Kind::scatter:
        throw std::logic_error("an instruction on whole matrices shares a pass");
    }
  }

  const Pass& pass_;
  const Scope& scope_;
  std::size_t results_;
  bool has_helpers_;  // Whether some threads only help others.
  bool has_loops_ = false;
  std::string body_;
  std::vector<Value> values_;
  std::map<BufferId, std::size_t> forwarded_;  // The reads that came from registers.
};

}  // namespace

std::string array_name(BufferId buffer) { return fmt::format("store{}", buffer); }

std::string pass_source(const Pass& pass, const Scope& scope) {
  const std::string barrier = pass.waits ? fmt::format("wait_for_team({});\n", scope.strand.team) : "";
  const Instruction& first = pass.code.front();
  return barrier +
         (first.result_loops() == 0 ? matrix_source(first, scope) : LoopWriter(pass, scope).source());
}

}  // namespace tanml::gpu::detail
