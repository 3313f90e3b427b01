// An ensemble as named tensors.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/format/model_file.hpp"

namespace tanml::meta::detail {
namespace {

/// Visits each group of numbers with the name of its tensor: several single ones, a list, or rows.
template <class Reading, class Visit>
void visit_reading(Reading& reading, const std::string& prefix, Visit& visit) {
  auto& [view, regression, regressors] = reading;
  visit(prefix + "view", view.level, view.level_deviation, view.noise, view.noise_power, view.least_size,
        view.most_size, view.unexplained);
  visit(prefix + "shift", view.shift);
  visit(prefix + "slopes", view.slopes);
  visit(prefix + "season", view.season);
  visit(prefix + "knots", view.curve.knots);
  visit(prefix + "curve", view.curve.values);
  visit(prefix + "presence", view.curve.presence);
  visit(prefix + "sizes", regression.unit, regression.dimensions, regression.landmarks);
  visit(prefix + "centres", regression.centres);
  visit(prefix + "factors", regression.factors);
  visit(prefix + "term_factors", regression.term_factors);
  visit(prefix + "bases", regression.bases);
  visit(prefix + "weights", regression.weights);
}

template <class Whole, class Visit>
void visit_ensemble(Whole& ensemble, Visit& visit) {
  auto& [screen, domain, times, history, blend, first_blend, forecast_blend, distribution] = ensemble;
  visit("screen", screen.range.low, screen.range.high, screen.distance, screen.relative_distance,
        screen.limit);
  visit("domain", domain.least, domain.most, domain.whole, domain.amount, domain.zeros);
  visit("times", times.low, times.high);
  for (const auto& [prefix, own] :
       {std::pair{"", &blend}, {"first_", &first_blend}, {"forecast_", &forecast_blend}}) {
    visit(fmt::format("{}weights", prefix), own->weights);
    visit(fmt::format("{}factors", prefix), own->mean, own->below, own->above, own->tilt.power,
          own->tilt.centre, own->tilt.most);
  }
  visit("distribution", distribution.shape, distribution.own_share);
  visit("levels", distribution.levels);
  auto& frame = history.frame;
  visit("frame", frame.step, frame.period, frame.span, frame.mean_weight, frame.varying);
  visit("inputs", frame.inputs);
  for (std::size_t i = 0; i < history.readings.size(); ++i)
    visit_reading(history.readings[i], fmt::format("reading{}.", i), visit);
}

struct TensorWriter {
  Tensors tensors;

  template <class... Number>
  requires(sizeof...(Number) > 1) void operator()(const std::string& name, Number... numbers) {
    (*this)(name, Numbers{static_cast<double>(numbers)...});
  }
  void operator()(const std::string& name, std::optional<double> number) {
    (*this)(name, number ? Numbers{*number} : Numbers{});
  }
  template <class Number>
  void operator()(const std::string& name, const std::vector<Number>& list) {
    tensors[name] = Tensor({list.size()}, Numbers(list.begin(), list.end()));
  }
  void operator()(const std::string& name, const std::vector<Numbers>& rows) {
    Numbers values;
    for (const Numbers& row : rows) values.insert(values.end(), row.begin(), row.end());
    tensors[name] = Tensor({rows.size(), rows.front().size()}, std::move(values));
  }
};

class TensorReader {
 public:
  explicit TensorReader(const Tensors& tensors) : tensors_(tensors) {}

  template <class... Number>
  requires(sizeof...(Number) > 1) void operator()(const std::string& name, Number&... numbers) const {
    const std::span<const double> values = find(name, 1).template values<double>();
    if (values.size() != sizeof...(Number)) refuse(name);
    auto value = values.begin();
    ((numbers = converted<Number>(name, *value++)), ...);
  }
  void operator()(const std::string& name, std::optional<double>& number) const {
    if (const Tensor& tensor = find(name, 1); tensor.size() > 0) number = tensor[0];
  }
  template <class Number>
  void operator()(const std::string& name, std::vector<Number>& list) const {
    for (const double value : find(name, 1).template values<double>())
      list.push_back(converted<Number>(name, value));
  }
  void operator()(const std::string& name, std::vector<Numbers>& rows) const {
    const Tensor& matrix = find(name, 2);
    for (std::size_t i = 0; i < matrix.size(); ++i)
      (i % matrix.shape()[1] == 0 ? rows.emplace_back() : rows.back()).push_back(matrix[i]);
  }

 private:
  [[noreturn]] static void refuse(const std::string& name) {
    throw Error(fmt::format("the ensemble's tensor {:?} is absent, or has impossible numbers", name));
  }

  const Tensor& find(const std::string& name, std::size_t rank) const {
    const auto found = tensors_.find(name);
    if (found == tensors_.end() || found->second.shape().size() != rank ||
        found->second.precision() != autodiff::Precision::float64 ||
        !std::ranges::all_of(found->second.values<double>(),
                             [](double value) { return std::isfinite(value); })) {
      refuse(name);
    }
    return found->second;
  }

  template <class Number>
  static Number converted(const std::string& name, double value) {
    if (std::is_integral_v<Number> && (value < 0 || value > 1e7)) refuse(name);
    return static_cast<Number>(value);
  }

  const Tensors& tensors_;
};

}  // namespace

Tensors to_tensors(const Ensemble& ensemble) {
  TensorWriter writer;
  visit_ensemble(ensemble, writer);
  return std::move(writer.tensors);
}

Ensemble to_ensemble(const Tensors& tensors, Family family, const DataShape& shape) {
  Ensemble ensemble{.distribution = {family}};
  std::vector<History::Reading>& readings = ensemble.history.readings;
  while (tensors.contains(fmt::format("reading{}.view", readings.size()))) readings.emplace_back();
  const TensorReader reader(tensors);
  visit_ensemble(ensemble, reader);

  const Frame& frame = ensemble.history.frame;
  const auto is_blend = [&](const Blend& blend) {
    return blend.weights.size() == ensemble.members() && std::ranges::min(blend.weights) >= 0 &&
           std::ranges::max(blend.weights) > 0;
  };
  bool fits = readings.size() <= 2 && ensemble.distribution.has_valid_levels() && is_blend(ensemble.blend) &&
              is_blend(ensemble.first_blend) && is_blend(ensemble.forecast_blend) && shape.classes <= 2 &&
              ensemble.domain.least <= ensemble.domain.most && frame.period > 0 &&
              frame.period <= Frame::most_period &&
              frame.varying <= std::min(frame.inputs.size(), Frame::most_inputs) && frame.mean_weight > 0 &&
              (frame.span == 0 || (frame.step > 0 && shape.time_input)) &&
              (readings.empty() || (frame.step > 0) == shape.time_input.has_value()) &&
              std::ranges::all_of(frame.inputs, [&](std::size_t input) { return input < shape.inputs; });
  for (const auto& [view, regression, regressors] : readings) {
    regression.check();
    const Curve& curve = view.curve;
    fits &= view.slopes.size() == frame.varying &&
            view.season.size() == (frame.period > 1 ? frame.period : 0) &&
            curve.values.size() == curve.knots.size() && curve.presence.size() == curve.knots.size() &&
            std::ranges::adjacent_find(curve.knots, std::greater_equal()) == curve.knots.end();
  }
  if (!fits) throw Error("the ensemble does not fit the columns");
  return ensemble;
}

}  // namespace tanml::meta::detail
