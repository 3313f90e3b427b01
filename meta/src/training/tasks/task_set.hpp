#pragma once

#include <span>
#include <string>
#include <vector>

#include "learner/episodes/recorded_episode.hpp"
#include "tanml/meta/trainer.hpp"

namespace tanml::meta::detail {

/// A slot for each task, numbered in order, that just fits it.
std::vector<Batches::Slot> slots_for(std::span<const Task> tasks);

/// Room for tasks in a store, in groups of like size.
class TaskSet {
 public:
  /// The tasks of one group on a tape, with an axis of their own.
  struct Group {
    PointVars support;
    PointVars query;
    /// What each task's loss counts for.
    Var weight;
    /// If the set's own tasks are the references.
    Placement placement;
    /// If others are: what `write_places` gave.
    Var place;
  };

  /// Gives the task for the slot at a position.
  using Source = std::function<Task(std::size_t position)>;

  /// `name` is for messages, and tells its arrays from other sets'. The learner must outlive the set.
  TaskSet(std::string name, const Learner& learner, std::vector<Batches::Slot> slots,
          Splits splits = Splits::fixed, std::uint64_t seed = 0);

  std::size_t size() const { return slots_.size(); }
  const std::vector<Batches::Slot>& slots() const { return slots_; }

  /// These take a task for each slot, and throw if it does not suit the learner or the slot.
  /// What `read` needs, and what `draw` needs. Given a device, its threads share the calls to the source.
  void write_as_given(autodiff::Store& store, const Source& source,
                      const autodiff::Device* device = nullptr) const;
  void write_for_drawing(autodiff::Store& store, const Source& source,
                         const autodiff::Device* device = nullptr) const;
  /// Episode::place, for the slot at each position.
  void write_places(autodiff::Store& store, const std::function<double(std::size_t position)>& place) const;

  /// With the support and query points that were given.
  std::vector<Group> read(const autodiff::Tape& tape) const;
  /// With those of an iteration of training.
  std::vector<Group> draw(const Var& iteration) const;
  /// From a per-task value of each group, the shared value with a row for each task, in the order given.
  Var stack(const std::vector<Var>& values) const;

 private:
  struct Stored {
    std::vector<std::size_t> tasks;  // Their positions in the set.
    PaddedPoints support;
    PaddedPoints query;
    PaddedPoints all;  // Both together, for fresh splits.
    std::string places_name;
  };

  Task checked(const Source& source, std::size_t position) const;
  /// A field of each of the group's slots, for each task.
  template <class Field>
  Var of_slots(const Stored& stored, Field field, const autodiff::Tape& tape, autodiff::TaskAxis axis) const;

  std::string name_;
  const Learner* learner_;
  std::vector<Batches::Slot> slots_;
  Splits splits_;
  std::uint64_t seed_;
  std::vector<Stored> groups_;
  Tensor joined_;  // For each task, its position among the groups' tasks joined together.
};

}  // namespace tanml::meta::detail
