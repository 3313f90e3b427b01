// Ranks that are threads, and a table of several pieces.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <barrier>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "tanml/meta/model.hpp"

namespace tanml::meta {

/// Does the work as each of so many ranks. Returns what each one threw, or "".
inline std::vector<std::string> on_ranks(std::size_t count, const std::function<void(RunOptions)>& work) {
  std::barrier meeting(static_cast<std::ptrdiff_t>(count));
  std::vector<std::vector<double>> given(count);
  std::vector<std::string> errors(count);
  const auto as_rank = [&](std::size_t rank) {
    const auto sum = [&](std::span<double> values) {
      given[rank].assign(values.begin(), values.end());
      meeting.arrive_and_wait();
      for (std::size_t other = 0; other < count; ++other) {
        const double* terms = given[other].data();
        double* sums = values.data();
        for (std::size_t i = 0, size = other == rank ? 0 : values.size(); i < size; ++i) sums[i] += terms[i];
      }
      meeting.arrive_and_wait();
    };
    try {
      work({.device = autodiff::cpu_device({.threads = 1}), .ranks = {rank, count, sum}});
    } catch (const Stopped&) {
      errors[rank] = "stopped";
    } catch (const Error& error) {
      errors[rank] = error.what();
    }
  };
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (std::size_t rank = 0; rank < count; ++rank) threads.emplace_back(as_rank, rank);
  for (std::thread& thread : threads) thread.join();
  return errors;
}

inline std::string end_to_end(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += line;
  return text;
}

/// The first row of each task, then the second of each, and so on.
inline std::vector<std::string> interleaved(const std::vector<std::string>& lines,
                                            std::size_t rows_of_a_task) {
  std::vector<std::string> mixed;
  for (std::size_t first = 0; first < rows_of_a_task; ++first) {
    for (std::size_t i = first; i < lines.size(); i += rows_of_a_task) mixed.push_back(lines[i]);
  }
  return mixed;
}

}  // namespace tanml::meta
