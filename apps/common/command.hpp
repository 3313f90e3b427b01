// The command line of every program. CLI11 does the work, but stays out of this header: it adds many seconds
// to each file that includes it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tanml/autodiff/error.hpp"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace tanml::apps {

/// A fault in the command line, rather than in the input or the run.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// Calls `check`, and reports any Error that it throws as a UsageError.
template <class Check>
auto blaming_flags(const Check& check) try {
  return check();
} catch (const Error& error) {
  throw UsageError(error.what());
}

/// What --help says of a program or a subcommand.
struct About {
  std::string name;
  std::string summary;
  std::string example;
};

/// An option of a command, to be refined.
class Option {
 public:
  explicit Option(CLI::Option& option) : option_(&option) {}

  Option& required();
  Option& one_of(const std::vector<std::string>& choices);
  /// Both ends are allowed. In a list, this applies to each number.
  Option& within(double low, double high);
  Option& needs(const Option& other);
  /// What --help calls the value, such as "FILE".
  Option& value_name(const std::string& name);
  /// The part of --help that lists the option.
  Option& heading(const std::string& heading);

 private:
  CLI::Option* option_;
};

/// A program or one of its subcommands. The variables that options are bound to must outlive Program::run.
class Command {
 public:
  /// Takes the text of an option's value. An Error that it throws is reported as a fault in the command line.
  using Reader = std::function<void(const std::string&)>;

  /// `names` is "--seed", "-o,--output", or "DATA" for a positional argument. The variable's present value is
  /// the default. Lists are separated by commas.
  Option option(const std::string& names, std::string& value, const std::string& help);
  Option option(const std::string& names, std::size_t& value, const std::string& help);
  Option option(const std::string& names, double& value, const std::string& help);
  Option option(const std::string& names, std::vector<std::string>& values, const std::string& help);
  Option option(const std::string& names, std::vector<std::size_t>& values, const std::string& help);
  Option option(const std::string& names, std::vector<double>& values, const std::string& help);
  Option option(const std::string& names, Reader read, const std::string& help);
  /// May be given many times. Such options are read in the order of the command line.
  Option repeated(const std::string& names, Reader read, const std::string& help);

  /// One of some named values. It is for `help` to say which is the default.
  template <class T>
  Option choice(const std::string& names, T& value, const std::vector<std::pair<std::string, T>>& choices,
                const std::string& help) {
    std::vector<std::string> texts(choices.size());
    std::ranges::transform(choices, texts.begin(), &std::pair<std::string, T>::first);
    const auto read = [=, &value](const std::string& text) {
      value = choices.at(std::ranges::find(texts, text) - texts.begin()).second;
    };
    return option(names, read, help).one_of(texts);
  }

  /// Positional arguments or a repeated option, which unlike a list's may hold commas.
  Option files(const std::string& name, std::vector<std::string>& paths, const std::string& help);
  Option flag(const std::string& names, bool& value, const std::string& help);
  Option flag(const std::string& names, std::function<void()> set, const std::string& help);

  /// A command that has subcommands requires one of them.
  Command subcommand(const About& about);

  /// Sets what the command does once the whole command line is read.
  void on_run(std::function<void()> action);
  /// The same for an action with flags. The command keeps them, and returns them for its options to be bound
  /// to.
  template <class Flags>
  Flags& on_run(void (*action)(const Flags&)) {
    const auto flags = std::make_shared<Flags>();
    on_run([=] { action(*flags); });
    return *flags;
  }

 protected:
  explicit Command(std::shared_ptr<CLI::App> app) : app_(std::move(app)) {}

  CLI::App& app() const { return *app_; }

 private:
  std::shared_ptr<CLI::App> app_;
};

class Program : public Command {
 public:
  explicit Program(const About& about);

  /// Reads the command line, runs the chosen command and reports any failure on standard error. Returns the
  /// exit status: 0 if done, 1 if the input or the run failed, 2 if the command line is wrong.
  int run(int argc, const char* const* argv);
};

}  // namespace tanml::apps
