#include "data/minimise.hpp"

#include <nlopt.h>

#include <algorithm>
#include <exception>
#include <memory>

namespace tanml::meta::detail {

std::pair<double, Numbers> minimise(const std::function<double(const Numbers&)>& function, Numbers start,
                                    const Search& search) {
  const std::unique_ptr<nlopt_opt_s, decltype(&nlopt_destroy)> method(
      nlopt_create(NLOPT_LN_BOBYQA, static_cast<unsigned>(start.size())), nlopt_destroy);
  if (!method) throw std::bad_alloc();
  std::pair best{function(start), start};
  // No exception may pass through NLopt.
  std::exception_ptr thrown;
  auto trial = [&, point = start](const double* moved) mutable {
    try {
      std::copy_n(moved, point.size(), point.begin());
      const double value = function(point);
      if (value < best.first) best = {value, point};
      return value;
    } catch (...) {
      thrown = std::current_exception();
      nlopt_force_stop(method.get());
      return best.first;
    }
  };
  const auto objective = [](unsigned /*size*/, const double* point, double* /*gradient*/,
                            void* data) noexcept { return (*static_cast<decltype(trial)*>(data))(point); };
  nlopt_set_min_objective(method.get(), objective, &trial);
  nlopt_set_lower_bounds1(method.get(), search.low);
  nlopt_set_upper_bounds1(method.get(), search.high);
  nlopt_set_initial_step1(method.get(), search.first_step);
  nlopt_set_xtol_abs1(method.get(), search.last_step);
  nlopt_set_maxeval(method.get(), search.most_evaluations);
  // However the search ends, on its budget or on rounding errors, the best point that it saw is the answer.
  double last = 0;
  nlopt_optimize(method.get(), start.data(), &last);
  if (thrown) std::rethrow_exception(thrown);
  return best;
}

}  // namespace tanml::meta::detail
