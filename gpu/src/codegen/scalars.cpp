#include "codegen/scalars.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <span>

#include "device/sources.hpp"
#include "mapping/division.hpp"
#include "tanml/autodiff/backend/scalar.hpp"

namespace tanml::gpu::detail {
namespace {

constexpr std::string_view functions = R"(
extern __shared__ T shared[];
constexpr unsigned whole_warp = 0xffffffffu;

static __device__ T infinity() { return __int_as_float(0x7f800000); }
static __device__ T not_a_number() { return __int_as_float(0x7fc00000); }
static __device__ unsigned to_word(T x) { return x >= 0 && x < T(0x1p31) ? unsigned(x) : 0xffffffffu; }

static __device__ unsigned absorb(unsigned hash, unsigned word) {
  hash = (hash ^ word) + 0x9e3779b9u;
  hash = (hash ^ (hash >> 16)) * 0x85ebca6bu;
  hash = (hash ^ (hash >> 13)) * 0xc2b2ae35u;
  return hash ^ (hash >> 16);
}

static __device__ T counter_random(unsigned long long seed, T iteration, T task, T position) {
  const unsigned key = absorb(absorb(0, unsigned(seed)), unsigned(seed >> 32));
  return T(absorb(absorb(absorb(key, to_word(iteration)), to_word(task)), to_word(position)) >> 8) * T(0x1p-24);
}
)";

}  // namespace

std::string prelude(Precision precision, bool wide_indices) {
  // Signed indices cannot wrap, which lets the compiler fold constant offsets into its loads.
  std::string source = fmt::format("using T = {};\nusing Index = {};\n{}",
                                   precision == Precision::float32 ? "float" : "double",
                                   wide_indices ? "long long" : "int", functions);
  source += fmt::format("static __device__ {}\n", formulas::polygamma_source);
  constexpr std::string_view parameters = "T a, T b = 0, T c = 0, unsigned long long seed = 0";
  for (const auto& [name, arity, formula] : std::span(op_rows).first(elementwise_op_count))
    source +=
        fmt::format("static inline __device__ T op_{}({}) {{ return {}; }}\n", name, parameters, formula);
  return fmt::format("{}constexpr int unrolled_terms = {};\nconstexpr T cancellation_ratio = {};\n{}", source,
                     unrolled_terms, literal(cancellation_ratio, precision), routines_text);
}

std::string literal(double value, Precision precision) {
  if (precision == Precision::float32) value = static_cast<float>(value);
  if (std::isnan(value)) return "not_a_number()";
  if (std::isinf(value)) return value > 0 ? "infinity()" : "(-infinity())";
  return fmt::format("T({:a})", value);
}

std::string expression(Op op, const std::vector<std::string>& operands, std::uint64_t seed) {
  return fmt::format("op_{}({}{})", name_of(op), fmt::join(operands, ", "),
                     op == Op::random ? fmt::format(", {}ull", seed) : "");
}

}  // namespace tanml::gpu::detail
