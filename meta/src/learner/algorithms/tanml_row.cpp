// TANML in the table of algorithms. Its form is the paper's, the default recipe's normalised one, or none.
#include "learner/algorithms/table.hpp"
#include "learner/parts.hpp"
#include "tanml/kernels/m_kernel.hpp"

namespace tanml::meta::detail {
namespace {

void add_paper_form(Settings& settings) {
  const bool gaussian = settings.kernel == KernelKind::gaussian;
  const bool mix = settings.kernel == KernelKind::mix;
  settings.regularizer = Regularizer::rkhs;
  if (gaussian || mix) settings.sigma2 = settings.ways ? 3 : 1;
  if (settings.ways) {
    // With no step to follow it, the regression has to span the output layer by itself.
    settings.landmarks = 256;
    settings.mu = 1e-4;
    settings.adaptation_rate = gaussian || mix ? 0.01 : 1e-3;
  } else {
    // The paper has rates for the Gaussian and cosine kernels. The others take the cosine's.
    settings.landmarks = 0;
    settings.mu = 0.01;
    settings.learning_rate = gaussian ? 1e-3 : 5e-4;
    settings.adaptation_rate = gaussian ? 5e-5 : 1e-5;
  }
  if (mix) settings.kernel_rate = settings.ways ? 0.02 : *settings.learning_rate;
}

void add_tanml_defaults(const Settings& chosen, Settings& settings) {
  const bool paper = settings.recipe == Recipe::paper;
  const bool default_for_tables = !paper && !settings.ways;
  if (default_for_tables && !settings.has(Part::gradient_similarity)) return;
  settings.kernel = chosen.kernel.value_or(default_for_tables ? KernelKind::gaussian : KernelKind::cosine);
  settings.whole_theta = false;
  if (settings.kernel == KernelKind::exponential || settings.kernel == KernelKind::sinh) settings.nu = 0.1;
  if (settings.kernel == KernelKind::polynomial) settings.degree = 2;
  if (paper) return add_paper_form(settings);
  settings.landmarks = settings.ways ? 64 : 32;
  settings.adaptation_rate = settings.ways ? 1e-3 : 0.01;
  settings.kernel_rate = settings.ways ? 0.02 : 0.05;
}

Constants tanml_constants(const Settings& settings) {
  Constants constants = copy_settings(
      settings, {"kernel", "sigma2", "nu", "degree", "mu", "regularizer", "whole-theta", "landmarks"});
  constants["form"] = !settings.kernel ? "none" : settings.recipe == Recipe::paper ? "paper" : "normalised";
  constants.emplace("sigma2", "1");  // The normalised form learns the scale of the descriptors.
  return constants;
}

kernels::KernelPtr make_kernel(const Constants& constants) {
  using namespace kernels;
  const auto number = [&](const char* name) { return constant<double>(constants, name); };
  switch (constant<KernelKind>(constants, "kernel")) {
    case KernelKind::gaussian:
      return gaussian_kernel(number("sigma2"));
    case KernelKind::cosine:
      return cosine_kernel();
    case KernelKind::linear:
      return linear_kernel();
    case KernelKind::polynomial:
      return free_kernel(
          {.family = MKernel::Family::polynomial, .degree = constant<std::size_t>(constants, "degree")});
    case KernelKind::exponential:
      return free_kernel({.family = MKernel::Family::exponential, .nu = number("nu")});
    case KernelKind::sinh:
      return free_kernel({.family = MKernel::Family::sinh, .nu = number("nu")});
    case KernelKind::mix:
      return kernel_mix({gaussian_kernel(number("sigma2")), cosine_kernel(), linear_kernel()});
  }
  throw Error("the kernel is not one of KernelKind's");
}

AlgorithmPtr make_tanml_form(const Constants& constants) {
  const auto form = constant<std::string>(constants, "form");
  if (form == "none") return make_maml({.steps = 0});  // θ = θ0
  const kernels::KernelPtr kernel = make_kernel(constants);
  const bool per_layer = !constant<bool>(constants, "whole-theta");
  const auto landmarks = constant<std::size_t>(constants, "landmarks");
  if (form == "normalised") {
    return make_normalised_tanml(
        {.kernel = kernel, .per_layer = per_layer, .most_references = landmarks == 0 ? SIZE_MAX : landmarks});
  }
  if (form != "paper") throw unknown_part("form of TANML", form);
  return make_tanml({.kernel = kernel,
                     .mu = constant<double>(constants, "mu"),
                     .regularizer = constant<Regularizer>(constants, "regularizer"),
                     .per_layer = per_layer});
}

}  // namespace

extern const AlgorithmRow tanml_row{add_tanml_defaults, tanml_constants, make_tanml_form};

}  // namespace tanml::meta::detail
