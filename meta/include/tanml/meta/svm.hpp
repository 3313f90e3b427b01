// The p-norm support vector machine of tanml/kernels/svm.hpp, from a table to predictions in the table's
// units.
#pragma once

#include "tanml/kernels/svm.hpp"
#include "tanml/meta/model.hpp"

namespace tanml::meta {

namespace detail {
struct SvmData;
}

struct SvmSettings {
  kernels::MKernel::Family kernel = kernels::MKernel{}.family;
  std::size_t q = 1;
  /// Left unset, ridge for numbers and hinge for classes.
  std::optional<kernels::Risk> risk{};
  /// Each of these that is left unset is chosen on held-out rows.
  std::optional<double> c{};
  std::optional<double> nu{};
  std::optional<std::size_t> degree{};
  std::size_t folds = 5;
  std::uint64_t seed = 0;
  /// A problem that needs more than this, or than the process can have, is refused before any work.
  std::size_t max_bytes = kernels::SvmOptions{}.max_bytes;

  /// Throws if ν or the degree is set for a kernel that has none.
  void check() const;
};

/// Of a Score, classes have only the accuracy, and numbers only the RMSE and the MAE.
struct SvmEvaluation {
  std::size_t rows = 0;
  Score model{};
  Score training_mean{};
};

struct SvmWeight {
  /// For example "dose^2 * age".
  std::string term;
  /// In the target's units, for inputs scaled to [−1, 1].
  double value = 0;
};

/// A machine for one target of numbers or of two classes, with its columns and scaling. It never changes, and
/// its copies share their memory. Of RunOptions it uses only the notes and the progress callback.
class SvmModel {
 public:
  /// Leaves out open rows and, with a note, those with a mistyped number. It takes no notice of tasks.
  static SvmModel train(const Table& table, const SvmSettings& settings = {}, const RunOptions& run = {});

  static SvmModel load(const std::filesystem::path& path);
  /// The file holds the training rows' inputs. It is replaced whole or not at all.
  void save(const std::filesystem::path& path) const;

  /// The open rows, for Table::write_predictions. Classes get a score, not probabilities. It notes each
  /// number that lies far outside those of training.
  TargetPrediction predict(const Table& table, const RunOptions& run = {}) const;
  /// On the other rows. Throws if there are none.
  SvmEvaluation evaluate(const Table& table, const RunOptions& run = {}) const;
  /// The largest first. Empty if the kernel has no explicit weights.
  std::vector<SvmWeight> weights() const;

  const Columns& columns() const;
  /// It works on scaled inputs and targets.
  const kernels::Machine& machine() const;
  /// What it was trained with, and the held-out error in the target's units. `points` is 0 if nothing had to
  /// be chosen, or the model was loaded.
  const kernels::SvmChoice& choice() const;

 private:
  explicit SvmModel(detail::SvmData data);

  std::shared_ptr<const detail::SvmData> data_;
};

}  // namespace tanml::meta
