#include "common/command.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <csignal>
#include <cstdio>
#include <iostream>
#include <new>
#include <utility>

#include "tanml/meta/io.hpp"

namespace tanml::apps {
namespace {

enum ExitStatus { done = 0, failed = 1, misused = 2 };

// CLI11's own conversions would take -1 for 2^64 - 1, and 010 for 8.
template <class T>
T read_value(const std::string& text) {
  if (const auto number = meta::parse_decimal<T>(text)) return *number;
  throw Error(fmt::format("{:?} is not {}", text,
                          std::is_integral_v<T> ? "a whole number of 0 or more" : "a number"));
}

/// Hands each of an option's values to `read`, and names the option if that fails.
CLI::Option& add_option(CLI::App& app, const std::string& names, const std::string& help,
                        std::function<void(const CLI::results_t&)> read) {
  const std::string name = names.substr(names.rfind(',') + 1);
  const auto read_or_refuse = [name, read = std::move(read)](const CLI::results_t& texts) {
    try {
      read(texts);
    } catch (const Error& error) {
      throw CLI::ValidationError(name, error.what());
    }
    return true;
  };
  return *app.add_option(names, CLI::callback_t(read_or_refuse), help);
}

CLI::Option& as_list(CLI::Option& option) {
  if (option.get_positional()) option.expected(1, -1)->allow_extra_args();
  return *option.delimiter(',')->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

/// Puts an option's default after its help, where CLI11 would run it into the value's name.
class HelpFormatter : public CLI::Formatter {
 public:
  HelpFormatter() {
    label("SUBCOMMAND", "COMMAND");
    // Newer versions of CLI11 would refill the example's lines, which could then not be pasted.
    [](auto& formatter) {
      if constexpr (requires { formatter.enable_footer_formatting(false); })
        formatter.enable_footer_formatting(false);
    }(*this);
  }

  std::string make_option_opts(const CLI::Option* option) const override {
    const bool takes_value = option->get_items_expected_max() > 0;
    return takes_value && option->nonpositional() ? " " + option->get_type_name() : "";
  }

  std::string make_option_desc(const CLI::Option* option) const override {
    const std::string remark = option->get_required() ? "required" : option->get_default_str();
    return option->get_description() + (remark.empty() ? "" : " [" + remark + "]");
  }
};

void describe(CLI::App& app, const About& about) {
  app.name(about.name);
  app.description(about.summary);
  app.footer("Example:\n  " + CLI::detail::find_and_replace(about.example, "\n", "\n  "));
}

/// For example "tanml data icu".
std::string chosen_command(const CLI::App& app) {
  const auto chosen = app.get_subcommands();
  return chosen.empty() ? app.get_name() : app.get_name() + " " + chosen_command(*chosen.front());
}

int report_failure(const CLI::App& app, std::string_view message) {
  // In one piece, since several ranks may fail at once.
  std::cerr << app.get_name() + ": " + std::string(message) + '\n';
  return failed;
}

int report_misuse(const CLI::App& app, std::string_view message) {
  report_failure(app, message);
  std::cerr << "See '" << chosen_command(app) << " --help'.\n";
  return misused;
}

template <class Number>
CLI::Option& add_numbers(CLI::App& app, const std::string& names, std::vector<Number>& values,
                         const std::string& help) {
  const auto read = [&values](const CLI::results_t& texts) {
    values.clear();
    for (const std::string& text : texts) values.push_back(read_value<Number>(text));
  };
  return *as_list(add_option(app, names, help, read)).default_str(fmt::format("{}", fmt::join(values, ",")));
}

}  // namespace

Option& Option::required() {
  option_->required();
  return *this;
}

Option& Option::one_of(const std::vector<std::string>& choices) {
  option_->check([choices](const std::string& text) -> std::string {
    if (std::ranges::count(choices, text) > 0) return {};
    return fmt::format("{:?} is not one of {}", text, fmt::join(choices, ", "));
  });
  return value_name(fmt::format("{}", fmt::join(choices, "|")));
}

Option& Option::within(double low, double high) {
  option_->check([low, high](const std::string& text) -> std::string {
    const auto number = meta::parse_decimal<double>(text);
    if (number && *number >= low && *number <= high) return {};
    return fmt::format("{:?} is not a number from {} to {}", text, low, high);
  });
  return *this;
}

Option& Option::needs(const Option& other) {
  option_->needs(other.option_);
  return *this;
}

Option& Option::value_name(const std::string& name) {
  option_->type_name(name);
  return *this;
}

Option& Option::heading(const std::string& heading) {
  option_->group(heading);
  return *this;
}

Option Command::option(const std::string& names, std::string& value, const std::string& help) {
  const auto read = [&value](const CLI::results_t& texts) {
    if (texts.front().empty()) throw Error("the value is empty");
    value = texts.front();
  };
  return Option(*add_option(*app_, names, help, read).type_name("TEXT")->default_str(value));
}

Option Command::option(const std::string& names, std::size_t& value, const std::string& help) {
  const auto read = [&value](const CLI::results_t& texts) { value = read_value<std::size_t>(texts.front()); };
  return Option(*add_option(*app_, names, help, read).type_name("N")->default_str(fmt::to_string(value)));
}

Option Command::option(const std::string& names, double& value, const std::string& help) {
  const auto read = [&value](const CLI::results_t& texts) { value = read_value<double>(texts.front()); };
  return Option(*add_option(*app_, names, help, read).type_name("X")->default_str(fmt::to_string(value)));
}

Option Command::option(const std::string& names, std::vector<std::string>& values, const std::string& help) {
  const auto read = [&values](const CLI::results_t& texts) { values = texts; };
  CLI::Option& option = as_list(add_option(*app_, names, help, read));
  return Option(*option.type_name("TEXT,...")->default_str(fmt::format("{}", fmt::join(values, ","))));
}

Option Command::option(const std::string& names, std::vector<std::size_t>& values, const std::string& help) {
  return Option(*add_numbers(*app_, names, values, help).type_name("N,..."));
}

Option Command::option(const std::string& names, std::vector<double>& values, const std::string& help) {
  return Option(*add_numbers(*app_, names, values, help).type_name("X,..."));
}

Option Command::option(const std::string& names, Reader read, const std::string& help) {
  const auto read_one = [read = std::move(read)](const CLI::results_t& texts) { read(texts.front()); };
  return Option(add_option(*app_, names, help, read_one));
}

Option Command::repeated(const std::string& names, Reader read, const std::string& help) {
  const auto read_latest = [read = std::move(read)](const CLI::results_t& texts) { read(texts.back()); };
  return Option(*add_option(*app_, names, help, read_latest).take_all()->trigger_on_parse());
}

Option Command::files(const std::string& name, std::vector<std::string>& paths, const std::string& help) {
  const auto read = [&paths](const CLI::results_t& texts) {
    if (std::ranges::any_of(texts, &std::string::empty)) throw Error("the value is empty");
    paths = texts;
  };
  return Option(*as_list(add_option(*app_, name, help, read)).delimiter('\0')->allow_extra_args());
}

Option Command::flag(const std::string& names, bool& value, const std::string& help) {
  return flag(names, std::function([&value] { value = true; }), help);
}

Option Command::flag(const std::string& names, std::function<void()> set, const std::string& help) {
  return Option(*app_->add_flag_callback(names, std::move(set), help));
}

Command Command::subcommand(const About& about) {
  auto child = std::make_shared<CLI::App>();
  describe(*child, about);
  child->formatter(app_->get_formatter());
  child->group("Commands");
  app_->add_subcommand(child);
  app_->require_subcommand(0, 1);
  // Checked last, so that a misspelt command is reported as such.
  on_run([&parent = *app_] {
    if (parent.get_subcommands().empty()) throw UsageError("a command is required");
  });
  return Command(child);
}

void Command::on_run(std::function<void()> action) { app_->callback(std::move(action)); }

Program::Program(const About& about) : Command(std::make_shared<CLI::App>()) {
  describe(app(), about);
  app().set_version_flag("--version", about.name + " " TANML_VERSION);
  app().formatter(std::make_shared<HelpFormatter>());
}

int Program::run(int argc, const char* const* argv) {
  // So that a write past the limit on file size fails with a message, as on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    app().parse(argc, argv);
  } catch (const CLI::Success& request) {
    app().exit(request);
  } catch (const CLI::ParseError& error) {
    return report_misuse(app(), error.what());
  } catch (const UsageError& error) {
    return report_misuse(app(), error.what());
  } catch (const std::bad_alloc&) {
    return report_failure(app(), "out of memory");
  } catch (const std::exception& error) {
    return report_failure(app(), error.what());
  }
  if (!std::cout.flush() || std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    return report_failure(app(), "cannot write the result to standard output");
  }
  return done;
}

}  // namespace tanml::apps
