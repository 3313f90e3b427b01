// Several runs that the user sees as one.
#pragma once

#include <memory>
#include <set>

#include "data/steps.hpp"
#include "tanml/meta/model.hpp"

namespace tanml::meta::detail {

/// For a run that takes `count` of so many equal parts, after `done` of them.
inline ProgressCallback part_of(const ProgressCallback& whole, std::size_t done, std::size_t parts,
                                std::size_t count = 1) {
  if (!whole) return {};
  return [=](Progress progress) {
    constexpr std::size_t steps = 1000;
    progress.iteration = steps * done + steps * count * progress.iteration / progress.iterations;
    progress.iterations = steps * parts;
    return whole(progress);
  };
}

/// Throws Stopped if the callback says to stop.
inline void report_progress(const ProgressCallback& callback, std::size_t done, std::size_t total) {
  if (callback && !callback({.iteration = done, .iterations = total})) throw Stopped("the run was stopped");
}

/// Passes on each note the first time that it comes.
inline NoteCallback once_each(NoteCallback note) {
  return [note = std::move(note), told = std::make_shared<std::set<std::string>>()](const std::string& text) {
    if (told->insert(text).second) note(text);
  };
}

}  // namespace tanml::meta::detail
