// GradBench's protocol: each line of standard input is a message, and gets one line of standard output.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <iostream>
#include <new>

#include "common/command.hpp"
#include "common/device.hpp"
#include "common/stopwatch.hpp"
#include "gradbench/evals.hpp"
#include "tanml/autodiff/plan.hpp"

namespace tanml::apps::gradbench {
namespace {

template <class T>
const T& look_up(const std::map<std::string, T>& choices, const Field& name) {
  if (const auto found = choices.find(name.text()); found != choices.end()) return found->second;
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const auto& choice : choices) names.push_back(choice.first);
  name.refuse(fmt::format("is {:?}, but must be one of {}", name.text(), fmt::join(names, ", ")));
}

const Eval& eval_of(const Field& message) {
  static const std::map<std::string, Eval> evals{{"ba", ba_eval()},
                                                 {"det", det_eval()},
                                                 {"gmm", gmm_eval()},
                                                 {"hello", hello_eval()},
                                                 {"ht", ht_eval()},
                                                 {"kmeans", kmeans_eval()},
                                                 {"llsq", llsq_eval()},
                                                 {"lse", lse_eval()},
                                                 {"lstm", lstm_eval()},
                                                 {"ode", ode_eval()},
                                                 {"particle", particle_eval()},
                                                 {"saddle", saddle_eval()}};
  return look_up(evals, message["module"]);
}

Json timing(const std::string& name, double seconds) {
  return {{"name", name}, {"nanoseconds", std::llround(seconds * 1e9)}};
}

Json evaluate(const Field& message, const autodiff::Device& device) {
  const auto& prepare = look_up(eval_of(message), message["function"]);
  const Field input = message["input"];
  const Workload workload = prepare(input);
  const std::size_t min_runs = input.has("min_runs") ? input["min_runs"].count(0) : 1;
  const double min_seconds = input.has("min_seconds") ? input["min_seconds"].number() : 0;

  autodiff::CompiledFunction function(workload.function,
                                      {.device = device, .precision = autodiff::Precision::float64});
  Json timings = Json::array({timing("compile", seconds_of([&] { function.plan(workload.arguments); }))});
  Tensors results;
  std::vector<double> runs;
  for (double total = 0; runs.empty() || runs.size() < min_runs || total < min_seconds;
       total += runs.back()) {
    runs.push_back(seconds_of([&] { results = function(workload.arguments); }));
  }
  for (const double seconds : runs) timings.push_back(timing("evaluate", seconds));
  return {{"success", true}, {"output", workload.output(results)}, {"timings", std::move(timings)}};
}

Json act_on(const Field& message, const autodiff::Device& device) {
  const std::string kind = message["kind"].text();
  if (kind == "start") {
    return {{"tool", "tanml"}, {"config", {{"version", TANML_VERSION}, {"device", device.description()}}}};
  }
  if (kind == "define") {
    eval_of(message);
    return {{"success", true}};
  }
  return kind == "evaluate" ? evaluate(message, device) : Json::object();
}

Json failure(const std::string& error) { return {{"success", false}, {"error", error}}; }

/// The response's id is null if the line has none that can be read.
Json respond(const std::string& line, const autodiff::Device& device) {
  Json id;
  Json response;
  try {
    const Json json = Json::parse(line);
    const Field message(json);
    id = message["id"].count(0, std::size_t{1} << 53);
    response = act_on(message, device);
  } catch (const Json::exception& error) {
    response = failure(fmt::format("the message is not JSON: {}", error.what()));
  } catch (const std::bad_alloc&) {
    response = failure("out of memory");
  } catch (const std::exception& error) {
    response = failure(error.what());
  }
  response["id"] = id;
  return response;
}

void serve(const autodiff::Device& device) {
  // Otherwise a line of many megabytes is read a character at a time.
  std::ios::sync_with_stdio(false);
  for (std::string line; std::cout && std::getline(std::cin, line);) {
    // An error may quote bytes that are not UTF-8.
    std::cout << respond(line, device).dump(-1, ' ', false, Json::error_handler_t::replace) << '\n'
              << std::flush;
  }
}

}  // namespace
}  // namespace tanml::apps::gradbench

int main(int argc, char** argv) {
  using namespace tanml::apps;
  DeviceFlags device;
  Program program(
      {.name = "tanml-gradbench",
       .summary = "Answers the messages of GradBench's evals, one a line, on standard input and output.",
       .example = R"(echo '{"id":0,"kind":"evaluate","module":"hello","function":"double","input":3}' |)"
                  "\n  tanml-gradbench --threads 1"});
  device.add_to(program);
  program.on_run([&] { gradbench::serve(device.open()); });
  return program.run(argc, argv);
}
