// The free m-kernels at m = 2, on the tape.
#include <fmt/format.h>

#include <cmath>

#include "m_kernels/profile.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tanml/kernels/similarity.hpp"

namespace tanml::kernels {
namespace {

using detail::Family;

class FreeKernel final : public Kernel {
 public:
  explicit FreeKernel(const MKernel& kernel) : kernel_(kernel) {}

  Var matrix(const Comparison& descriptors, const std::vector<Var>& /*parameters*/) const override {
    if (kernel_.family != Family::squared_exponential) {
      return detail::profile(kernel_, linear_kernel()->matrix(descriptors, {}));
    }
    // The argument is −½‖z − z′‖², in which the prefix cancels. Moving the −½ into ν saves a pass over K.
    return detail::profile({.family = kernel_.family, .nu = -kernel_.nu / 2},
                           squared_distances(descriptors.batch, descriptors.reference));
  }

 private:
  MKernel kernel_;
};

}  // namespace

KernelPtr free_kernel(const MKernel& kernel) {
  detail::check(kernel);
  return kernel.family == Family::linear ? linear_kernel() : std::make_shared<FreeKernel>(kernel);
}

KernelPtr gaussian_kernel(double sigma2) {
  if (!std::isfinite(sigma2) || sigma2 <= 0) {
    throw Error(fmt::format("sigma2 is {}, but must be finite and above 0", sigma2));
  }
  return free_kernel({.family = Family::squared_exponential, .nu = 2 / sigma2});
}

}  // namespace tanml::kernels
