#include "codegen/instructions.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "codegen/scalars.hpp"

namespace tanml::gpu::detail {
namespace {

using fmt::arg;

/// The text of locate(variable, extent, strides).
std::string position(const std::string& variable, const Shape& extent, const Strides& strides) {
  std::string sum = "0";
  std::size_t inner = 1;
  for (std::size_t end = extent.size(); end > 0;) {
    // Loops that the strides step through evenly count as one.
    const std::size_t stride = strides[end - 1];
    std::size_t length = extent[--end];
    while (end > 0 && (extent[end - 1] == 1 || strides[end - 1] == stride * length)) length *= extent[--end];
    std::string index = inner == 1 ? variable : fmt::format("{} / {}", variable, inner);
    if (end > 0) index += fmt::format(" % {}", length);
    if (length > 1) sum = plus(times(index, stride), sum);
    inner *= length;
  }
  return sum;
}

/// Runs a body for each of the thread's items. Whole warps enter it together if `items` is whole warps.
std::string for_items(std::string_view variable, std::size_t items, std::size_t threads,
                      std::string_view body, std::size_t unrolled = 1) {
  if (items <= threads)
    return fmt::format("if (const Index {0} = thread; {0} < {1}) {{{2}}}\n", variable, items, body);
  return fmt::format("#pragma unroll {4}\nfor (Index {0} = thread; {0} < {1}; {0} += {2}) {{{3}}}\n",
                     variable, items, threads, body, unrolled);
}

/// Leaves in each of `ways` neighbouring threads the combination of their totals.
std::string combine_totals(Op op, std::size_t ways) {
  return fmt::format(R"(
  for (int apart = {}; apart > 0; apart /= 2) {{
    const T other = __shfl_xor_sync(whole_warp, total, apart);
    total = {};
  }})",
                     ways / 2, expression(op, {"total", "other"}));
}

class Writer {
 public:
  Writer(const Division& division, std::size_t threads, const Places& places)
      : division_(division),
        in_(division.instruction.inputs),
        out_(division.instruction.out),
        threads_(threads),
        places_(places) {}

  std::string source() const {
    // clang-format off
    switch (division_.instruction.kind) {
      case Kind::map: return elementwise(map());
      case Kind::reduce:
      case Kind::product: return reduction();
      case Kind::finish_distances: return finish_distances();
      case Kind::cholesky: return cholesky();
      case Kind::solve_triangular: return solve_triangular();
      case Kind::gather: return gather();
      case Kind::scatter: return scatter();
      case Kind::put: return put();
      // A tile is one task, so its sum is a copy.
      case Kind::stack:
      case Kind::sum_tile: return elementwise(assign(task_row(out_), item(in_[0])));
      case Kind::unstack: return elementwise(assign(item(out_), task_row(in_[0])));
    }
    // clang-format on
    throw std::logic_error("unknown kind of instruction");
  }

  /// The statement for item i.
  std::string map() const {
    std::vector<std::string> operands;
    operands.reserve(in_.size());
    for (const Operand& input : in_) operands.push_back(item(input));
    return assign((places_.is_variable(out_) ? "const T " : "") + item(out_),
                  expression(division_.instruction.op, operands, division_.instruction.argument));
  }

 private:
  static std::string assign(const std::string& to, const std::string& value) {
    return fmt::format(" {} = {}; ", to, value);
  }

  /// The element that a result has or needs, at position `k` of the reduced loop.
  std::string item(const Operand& operand, const std::string& result = "i",
                   const std::string& k = "0") const {
    const std::string first = position(result, division_.parallel, operand.strides);
    return places_.element(operand, plus(first, times(k, operand.strides.back())));
  }

  std::string entry(const Operand& matrix, const std::string& row, const std::string& column) const {
    return places_.element(matrix, plus(times(row, matrix.strides[0]), times(column, matrix.strides[1])));
  }

  std::string task_row(const Operand& rows) const {
    return places_.element(rows, plus(times("task", division_.instruction.argument), "i"));
  }

  std::string for_each(std::string_view variable, std::string_view body) const {
    return for_items(variable, division_.items, threads_, body);
  }

  std::string elementwise(std::string_view body) const {
    return for_items("i", division_.items, threads_, body, 4);
  }

  /// What becomes of the total.
  std::string result_of_reduction() const {
    const Instruction& instruction = division_.instruction;
    if (instruction.kind == Kind::reduce) return "total";
    const std::string sum = instruction.has_addend() ? expression(Op::add, {"total", item(in_[2])}) : "total";
    if (instruction.op == Op::gate) return expression(Op::gate, {item(in_.back()), sum});
    return expression(instruction.op, {sum});
  }

  std::string reduction() const {
    const Op combine = combiner(division_.instruction.op);
    const char* start = combine == Op::add ? "0" : combine == Op::maximum ? "-infinity()" : "infinity()";
    const std::string term = item(in_[0], "i", "k");
    const std::string step = in_.size() == 1
                                 ? expression(combine, {"total", term})
                                 : expression(Op::multiply_add, {term, item(in_[1], "i", "k"), "total"});
    const char* once = " const Index k = 0; T total = {start}; total = {step}; {out} = {result}; ";
    const char* alone = R"(
  T total = {start};
#pragma unroll {unrolled}
  for (Index k = 0; k < {length}; ++k) total = {step};
  {out} = {result};
)";
    const char* together = R"(
  const Index i = part / {ways};
  T total = {start};
  if (i < {results}) {{
#pragma unroll {unrolled}
    for (Index k = part % {ways}; k < {length}; k += {ways}) total = {step};
  }}{combine}
  if (i < {results} && part % {ways} == 0) {out} = {result};
)";
    const std::size_t ways = division_.ways;
    const std::size_t length = division_.instruction.extent.back();
    return for_each(ways == 1 ? "i" : "part",
                    fmt::format(fmt::runtime(ways > 1     ? together
                                             : length > 1 ? alone
                                                          : once),
                                arg("ways", ways), arg("step", step), arg("unrolled", unrolled_terms),
                                arg("start", start), arg("length", length),
                                arg("results", element_count(division_.parallel)),
                                arg("combine", combine_totals(combine, ways)), arg("out", item(out_)),
                                arg("result", result_of_reduction())));
  }

  /// Few entries cancel, but the diagonal always does. The whole warp recomputes each in turn.
  std::string finish_distances() const {
    return for_each(
        "i", fmt::format(R"(
  T distance = 0;
  bool cancels = false;
  if (i < {results}) {{
    distance = {partial} + {norm};
    cancels = !(distance > {norm} * T({ratio:a}));
  }}
  unsigned left = __ballot_sync(whole_warp, cancels);
  for (; left != 0; left &= left - 1) {{
    const Index pair = i - i % 32 + __ffs(left) - 1;
    T total = 0;
#pragma unroll {unrolled}
    for (Index k = i % 32; k < {length}; k += 32) {{
      const T difference = {a} - {b};
      total = fma(difference, difference, total);
    }}{combine}
    if (pair == i) distance = total;
  }}
  if (i < {results}) {out} = distance;
)",
                         arg("results", element_count(division_.parallel)), arg("partial", item(in_[0])),
                         arg("unrolled", unrolled_terms), arg("norm", item(in_[1])),
                         arg("ratio", cancellation_ratio), arg("length", division_.instruction.extent[2]),
                         arg("a", item(in_[2], "pair", "k")), arg("b", item(in_[3], "pair", "k")),
                         arg("out", item(out_)), arg("combine", combine_totals(Op::add, warp_size))));
  }

  /// Column by column. Each row's thread finds the pivot for itself, which saves a barrier.
  std::string cholesky() const {
    const std::string column =
        for_each("i", fmt::format(R"(
  T pivot = {a_jj};
  T rest = {a_ij};
  for (Index k = 0; k < j; ++k) {{
    pivot = fma(-{l_jk}, {l_jk}, pivot);
    rest = fma(-{l_ik}, {l_jk}, rest);
  }}
  {l_ij} = i < j ? 0 : i == j ? sqrt(pivot) : rest / sqrt(pivot);
)",
                                  arg("a_jj", entry(in_[0], "j", "j")), arg("a_ij", entry(in_[0], "i", "j")),
                                  arg("l_jk", entry(out_, "j", "k")), arg("l_ik", entry(out_, "i", "k")),
                                  arg("l_ij", entry(out_, "i", "j"))));
    return fmt::format("#pragma unroll 1\nfor (Index j = 0; j < {}; ++j) {{\n{}__syncthreads();\n}}\n",
                       division_.instruction.extent[0], column);
  }

  /// Row by row, each thread takes the newest row of the solution off its own entries. The entries of the
  /// next row are then complete, and are divided by their pivot.
  std::string solve_triangular() const {
    const Shape& extent = division_.instruction.extent;
    const bool transposed = division_.instruction.argument != 0;
    const std::string update = for_each(
        "i",
        fmt::format(
            R"(
  const Index row = i / {columns};
  const Index column = i % {columns};
  if (row {ahead} next) {{
    const T rest = step == 0 ? {b} : fma(-{weight}, {x_newest}, {x});
    {x} = row == next ? rest / {pivot} : rest;
  }}
)",
            arg("columns", extent[1]), arg("ahead", transposed ? "<=" : ">="),
            arg("b", entry(in_[1], "row", "column")), arg("x", entry(out_, "row", "column")),
            arg("weight", transposed ? entry(in_[0], "newest", "row") : entry(in_[0], "row", "newest")),
            arg("x_newest", entry(out_, "newest", "column")), arg("pivot", entry(in_[0], "row", "row"))));
    return fmt::format(R"(#pragma unroll 1
for (Index step = 0; step < {}; ++step) {{
const Index next = {};
const Index newest = next {} 1;
{}__syncthreads();
}}
)",
                       extent[0], transposed ? fmt::format("{} - step", extent[0] - 1) : "step",
                       transposed ? '+' : '-', update);
  }

  std::string gather() const {
    const std::size_t width = division_.instruction.extent[1];
    return elementwise(
        fmt::format("\n  const unsigned row = to_word({});\n  {} = row < {}u ? {} : 0;\n", item(in_[1]),
                    item(out_), division_.instruction.argument,
                    places_.element(in_[0], fmt::format("Index(row) * {0} + i % {0}", width))));
  }

  std::string put() const {
    const std::string place = fmt::format("Index(row) * {} + i", division_.instruction.extent[1]);
    return elementwise(fmt::format("\n  const unsigned row = to_word({});\n  if (row < {}u) {} = {};\n",
                                   item(in_[1]), division_.instruction.argument, places_.element(out_, place),
                                   item(in_[0])));
  }

  /// Each element has one owner, so there are no atomics and the order of the sums is fixed.
  std::string scatter() const {
    const Shape& extent = division_.instruction.extent;
    return for_each(
        "i",
        fmt::format(R"(
  const Index owner = i / {width};
  const Index column = i % {width};
  for (Index row = owner; row < {rows}; row += {owners}) {out} = 0;
  for (Index k = 0; k < {positions}; ++k) {{
    const unsigned row = to_word({position});
    if (row < {rows}u && Index(row) % {owners} == owner) {out} += {value};
  }}
)",
                    arg("width", extent[1]), arg("positions", extent[0]),
                    arg("rows", division_.instruction.argument), arg("owners", division_.items / extent[1]),
                    arg("out", places_.element(out_, plus(times("Index(row)", extent[1]), "column"))),
                    arg("position", entry(in_[1], "k", "0")), arg("value", entry(in_[0], "k", "column"))));
  }

  const Division& division_;
  const std::vector<Operand>& in_;
  const Operand& out_;
  std::size_t threads_;
  const Places& places_;
};

}  // namespace

bool can_share_loop(const Division& a, const Division& b) {
  return a.instruction.kind == Kind::map && b.instruction.kind == Kind::map && a.items == b.items;
}

std::string instructions_source(std::span<const Division> divisions, std::size_t threads,
                                const Places& places) {
  if (divisions.size() == 1) return Writer(divisions[0], threads, places).source();
  std::string body;
  for (const Division& map : divisions) body += fmt::format("\n {}", Writer(map, threads, places).map());
  return for_items("i", divisions[0].items, threads, body + "\n", 2);
}

}  // namespace tanml::gpu::detail
