// Elementary functions of vectors. Highway includes this once for each instruction set.
#if defined(TANML_CPU_KERNELS_FUNCTIONS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TANML_CPU_KERNELS_FUNCTIONS_INL
#undef TANML_CPU_KERNELS_FUNCTIONS_INL
#else
#define TANML_CPU_KERNELS_FUNCTIONS_INL
#endif

#include <hwy/contrib/math/math-inl.h>

#include <limits>
#include <numbers>

#include "cpu/kernels/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tanml::autodiff::detail::cpu::HWY_NAMESPACE {

/// The coefficients start with the constant.
template <class T, std::size_t Count>
HWY_INLINE Vector<T> polynomial(Vector<T> x, const std::array<double, Count>& coefficients) {
  auto total = hn::Set(Tag<T>(), static_cast<T>(coefficients.back()));
  TANML_UNROLL
  for (std::size_t k = Count - 1; k > 0; --k)
    total = hn::MulAdd(total, x, hn::Set(Tag<T>(), static_cast<T>(coefficients[k - 1])));
  return total;
}

/// exp x = 2ⁿ exp r, with |r| at most half of log 2, where a short Taylor series is exact. It takes two
/// thirds of the time of Highway's, because results below the least normal number may be 0.
template <class T>
HWY_INLINE Vector<T> full_exp(Vector<T> x) {
  using Limits = std::numeric_limits<T>;
  constexpr int fraction_bits = Limits::digits - 1;
  constexpr int terms = sizeof(T) == 4 ? 7 : 13;
  constexpr double log2 = std::numbers::ln2;
  // The first part of log 2 has so few bits that n times it is exact.
  constexpr double log2_high = 0.693145751953125;
  constexpr double log2_low = 1.42860682030941723212e-6;
  const Tag<T> d;
  const auto number = [&](double value) HWY_ATTR { return hn::Set(d, static_cast<T>(value)); };

  const auto lowest = number((Limits::min_exponent - 1) * log2);
  const auto highest = number((Limits::max_exponent + 0.25) * log2);
  x = hn::IfThenElse(hn::Lt(x, lowest), lowest, hn::IfThenElse(hn::Gt(x, highest), highest, x));
  // This sum rounds to a whole number, and leaves the exponent field of 2ⁿ⁻¹ in its lowest bits.
  const auto shift =
      number(1.5 * static_cast<double>(std::uint64_t{1} << fraction_bits) + Limits::max_exponent - 2);
  const auto shifted = hn::MulAdd(x, number(1 / log2), shift);
  const auto n = hn::Sub(shifted, shift);
  const auto r = hn::NegMulAdd(n, number(log2_low), hn::NegMulAdd(n, number(log2_high), x));

  constexpr auto coefficients = [] {
    std::array<double, terms + 1> twice{2};
    for (int k = 1; k <= terms; ++k) twice[k] = twice[k - 1] / k;
    return twice;
  }();
  const auto power = hn::ShiftLeft<fraction_bits>(hn::BitCast(hn::RebindToUnsigned<Tag<T>>(), shifted));
  return hn::Mul(polynomial<T>(r, coefficients), hn::BitCast(d, power));
}

/// exp(x²) erfc x from x = 1 to where erf x rounds to 1, which is 4 or 6: a polynomial in t = (x − 2)/(x + 2)
/// that is exact at Chebyshev's nodes. It errs by 5e-8 or 9e-17 at most.
template <class T>
HWY_INLINE Vector<T> scaled_erfc(Vector<T> x) {
  const auto two = hn::Set(Tag<T>(), 2);
  const auto t = hn::Div(hn::Sub(x, two), hn::Add(x, two));
  constexpr std::array for_float{0.25539564,    -0.427185888, 0.241664025,
                                 -0.0789719523, 0.0035926707, 0.00683736679};
  constexpr std::array for_double{0.25539567631050575,     -0.4271858474139579,    0.24165819424246987,
                                  -0.07897858101585253,    0.00373289240349224,    0.006997461747753573,
                                  -0.0008471431980760424,  -0.0009819773208131022, 4.3554202452705896e-05,
                                  0.00017436697232946864,  2.754312818566672e-05,  -2.7647305443610053e-05,
                                  -1.4067532694582058e-05, 1.820143195975009e-06,  3.917059299925389e-06};
  return sizeof(T) == 4 ? polynomial<T>(t, for_float) : polynomial<T>(t, for_double);
}

/// By its Taylor series below 1, and else from erfc.
template <class T>
HWY_INLINE Vector<T> full_erf(Vector<T> x) {
  constexpr auto taylor = [] {
    std::array<double, sizeof(T) == 4 ? 10 : 17> terms{};
    double of_derivative = 2 * std::numbers::inv_sqrtpi;
    for (std::size_t k = 0; k < terms.size(); ++k) {
      terms[k] = of_derivative / static_cast<double>(2 * k + 1);
      of_derivative /= -static_cast<double>(k + 1);
    }
    return terms;
  }();
  const auto one = hn::Set(Tag<T>(), 1);
  const auto size = hn::Min(hn::Abs(x), hn::Set(Tag<T>(), sizeof(T) == 4 ? 4 : 6));
  const auto square = hn::Mul(size, size);
  const auto large = hn::NegMulAdd(full_exp<T>(hn::Neg(square)), scaled_erfc<T>(size), one);
  return hn::IfThenElse(hn::Ge(hn::Abs(x), one), hn::CopySign(large, x),
                        hn::Mul(x, polynomial<T>(square, taylor)));
}

// Highway's functions are accurate within a range. These extend them to every input.

template <class T>
HWY_INLINE Vector<T> full_log(Vector<T> x) {
  const Tag<T> d;
  const auto infinity = hn::Set(d, std::numeric_limits<T>::infinity());
  const auto ordinary = hn::And(hn::Gt(x, hn::Zero(d)), hn::Lt(x, infinity));
  const auto not_a_number = hn::Set(d, std::numeric_limits<T>::quiet_NaN());
  const auto special = hn::IfThenElse(hn::Eq(x, hn::Zero(d)), hn::Neg(infinity),
                                      hn::IfThenElse(hn::Eq(x, infinity), x, not_a_number));
  return hn::IfThenElse(ordinary, hn::Log(d, hn::IfThenElse(ordinary, x, hn::Set(d, 1))), special);
}

template <class T>
HWY_INLINE Vector<T> full_log1p(Vector<T> x) {
  // Kahan's correction for the rounding of 1 + x.
  const auto one = hn::Set(Tag<T>(), 1);
  const auto rounded = hn::Add(one, x);
  const auto kept = hn::Sub(rounded, one);
  const auto correction = hn::IfThenElse(hn::Eq(kept, x), one, hn::Div(x, kept));
  return hn::IfThenElse(hn::Eq(rounded, one), x, hn::Mul(full_log<T>(rounded), correction));
}

template <class T>
HWY_INLINE Vector<T> full_tanh(Vector<T> x) {
  const auto limit = hn::Set(Tag<T>(), 20);
  return hn::IfThenElse(hn::IsNaN(x), x, hn::Tanh(Tag<T>(), hn::Min(hn::Max(x, hn::Neg(limit)), limit)));
}

// The slopes at x, given the value y. Most vectors have no lane in a tail, and are spared the exponential.

template <class T>
HWY_INLINE Vector<T> sigmoid_slope(Vector<T> x, Vector<T> y) {
  const Tag<T> d;
  const auto in_tail = hn::Gt(x, hn::Set(d, 5));
  auto complement = hn::Sub(hn::Set(d, 1), y);
  if (!hn::AllFalse(d, in_tail))
    complement = hn::IfThenElse(in_tail, hn::Mul(y, full_exp<T>(hn::Neg(x))), complement);
  return hn::Mul(y, complement);
}

template <class T>
HWY_INLINE Vector<T> tanh_slope(Vector<T> x, Vector<T> y) {
  const Tag<T> d;
  const auto in_tail = hn::Gt(hn::Abs(x), hn::Set(d, 3));
  const auto central = hn::NegMulAdd(y, y, hn::Set(d, 1));
  if (hn::AllFalse(d, in_tail)) return central;
  // 1 − |y| = (1 + |y|) exp(−2|x|)
  const auto sum = hn::Add(hn::Set(d, 1), hn::Abs(y));
  const auto decay = full_exp<T>(hn::Mul(hn::Set(d, -2), hn::Abs(x)));
  return hn::IfThenElse(in_tail, hn::Mul(hn::Mul(sum, sum), decay), central);
}

}  // namespace tanml::autodiff::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
