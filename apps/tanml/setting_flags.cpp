#include "setting_flags.hpp"

#include <functional>

namespace tanml::apps {
namespace {

/// The flag --NAME for each of the settings of images, or for each of the others.
void add_flags(Command& command, bool of_images, meta::Settings& settings) {
  for (const meta::SettingInfo& info : meta::setting_table()) {
    if ((info.heading == "Images") != of_images) continue;
    const auto set = [&settings, name = info.name](const std::string& value) { settings.set(name, value); };
    if (info.value.empty()) {
      command.flag("--" + info.name, std::bind_front(set, "true"), info.help).heading(info.heading);
    } else {
      command.option("--" + info.name, set, info.help).value_name(info.value).heading(info.heading);
    }
  }
}

}  // namespace

void add_setting_flags(Command& command, meta::Settings& settings) { add_flags(command, false, settings); }

void add_image_setting_flags(Command& command, meta::Settings& settings) {
  add_flags(command, true, settings);
}

meta::Settings complete_or_refuse(const meta::Settings& settings) {
  try {
    return settings.completed();
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
}

}  // namespace tanml::apps
