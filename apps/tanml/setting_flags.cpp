#include "setting_flags.hpp"

#include <fmt/format.h>

#include <array>
#include <functional>

namespace tanml::apps {
namespace {

/// The flag --NAME for one of meta::Settings. It is a switch if it has no value.
struct SettingFlag {
  const char* heading;
  const char* name;
  const char* value;
  const char* help;
};

constexpr auto setting_flags = std::to_array<SettingFlag>({
    {"Method", "recipe", "default|paper", "Supplies every setting that is not given [default]"},
    {"Method", "algorithm", "maml|meta-sgd|generalized-meta-sgd|tanml",
     "How to adapt to a task [tanml; for images, none]"},
    {"Method", "without", "PART,...", "default: parts to leave out, such as warp or fit-similarity"},
    {"Method", "prototypes", "N", "default: the kinds of task that the head can tell apart"},
    {"Method", "kernel", "gaussian|cosine|linear|polynomial|exponential|sinh|mix",
     "tanml: how tasks are compared"},
    {"Method", "sigma2", "X", "tanml: the Gaussian kernel's squared width"},
    {"Method", "nu", "X", "tanml: the rate of the exponential and sinh kernels"},
    {"Method", "degree", "N", "tanml: the polynomial kernel's degree"},
    {"Method", "regularizer", "rkhs|l1|l2", "tanml: the penalty on the regression's coefficients"},
    {"Method", "mu", "X", "tanml, generalized-meta-sgd: the weight of the penalty"},
    {"Method", "whole-theta", nullptr, "tanml, generalized-meta-sgd: one regression for all layers"},
    {"Method", "inner-rate", "X", "maml: the size of a gradient step on a task"},
    {"Method", "inner-steps", "N", "maml: the number of those steps"},
    {"Method", "hessian-free", nullptr, "maml: leave the Hessian out of the meta-gradient"},
    {"Predictor", "hidden", "N,...|none", "The widths of the hidden layers; for images, their filters"},
    {"Predictor", "activation", "relu|tanh|gelu", "What follows each hidden layer"},
    {"Predictor", "frozen", "N,...", "Layers that are the same for all tasks, counted from 0"},
    {"Training", "landmarks", "N", "tanml: the tasks that it regresses on; 0 takes all of a table's"},
    {"Training", "batch", "N", "The tasks of an iteration; for a table, 0 leaves it to the recipe"},
    {"Training", "iterations", "N", "Steps of Adam"},
    {"Training", "learning-rate", "X", "Adam's rate for the starting point, theta0"},
    {"Training", "adaptation-rate", "X", "Adam's rate for what the algorithm learns: alpha, W or psi"},
    {"Training", "kernel-rate", "X", "Adam's rate for what the kernel learns"},
    {"Training", "validation", "X", "The share of tasks held out to choose the best iteration"},
    {"Training", "precision", "float32|float64", "Of the arithmetic and the model"},
    {"Training", "seed", "N", "Decides every random draw"},
});

constexpr auto image_flags = std::to_array<SettingFlag>({
    {"Images", "ways", "N", "The classes of an episode [5]"},
    {"Images", "shots", "N", "The support images of each class [1]"},
    {"Images", "image-size", "N", "The side to which images are resized [28]"},
    {"Images", "ridge", nullptr, "Classify by the ridge head, even with an --algorithm"},
});

void add_flags(Command& command, std::span<const SettingFlag> flags, meta::Settings& settings) {
  for (const SettingFlag& flag : flags) {
    const std::string name = fmt::format("--{}", flag.name);
    const auto set = [&settings, &flag](const std::string& value) { settings.set(flag.name, value); };
    if (flag.value != nullptr) {
      command.option(name, set, flag.help).value_name(flag.value).heading(flag.heading);
    } else {
      command.flag(name, std::bind_front(set, "true"), flag.help).heading(flag.heading);
    }
  }
}

}  // namespace

void add_setting_flags(Command& command, meta::Settings& settings) {
  add_flags(command, setting_flags, settings);
}

void add_image_setting_flags(Command& command, meta::Settings& settings) {
  add_flags(command, image_flags, settings);
}

meta::Settings complete_or_refuse(const meta::Settings& settings) {
  try {
    return settings.completed();
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
}

}  // namespace tanml::apps
