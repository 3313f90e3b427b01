// The algorithms, on tasks that are given as arrays.
#include <mutex>

#include "job.hpp"
#include "tanml/meta/adapter.hpp"

namespace tanml::python {
namespace {

using Arrays = std::vector<ArrayIn<double>>;

/// Any list but the first may be empty.
std::vector<meta::Task> tasks_of(const Arrays& x, const Arrays& y, const Arrays& query_x,
                                 const Arrays& query_y) {
  std::vector<meta::Task> tasks(x.size());
  const auto tensor = [](const Arrays& arrays, std::size_t i) {
    return arrays.empty() ? meta::Tensor() : tensor_of(arrays.at(i));
  };
  for (std::size_t i = 0; i < tasks.size(); ++i)
    tasks[i] = {{tensor(x, i), tensor(y, i)}, {tensor(query_x, i), tensor(query_y, i)}};
  return tasks;
}

nb::list arrays_of(const std::vector<meta::Tensor>& tensors) {
  nb::list arrays;
  for (const meta::Tensor& tensor : tensors) arrays.append(array_of(tensor));
  return arrays;
}

nb::dict train_learner(Job& job, const meta::Settings& settings, std::size_t inputs, std::size_t classes,
                       const Arrays& x, const Arrays& y, const Arrays& query_x, const Arrays& query_y) {
  const std::vector<meta::Task> tasks = tasks_of(x, y, query_x, query_y);
  const meta::Parameters parameters = job.run([&](const meta::RunOptions& run) {
    meta::Training training = make_training(settings, inputs, classes);
    training.options.device = run.device;
    training.options.note = run.note;
    return meta::Trainer(training.learner, tasks, {}, training.options)
        .train([&](const meta::Progress& progress) {
          return run.phase({"training", progress.iteration, progress.iterations});
        });
  });
  job.rethrow_interruption();
  nb::dict arrays;
  for (const auto& [name, value] : parameters) arrays[name.c_str()] = array_of(value);
  return arrays;
}

/// An Adapter that threads may share.
class SharedAdapter {
 public:
  SharedAdapter(const meta::Settings& settings, std::size_t inputs, std::size_t classes,
                const std::map<std::string, ArrayIn<double>>& arrays, const autodiff::Device& device)
      : adapter_(make_adapter(make_training(settings, inputs, classes), arrays, device)) {}

  /// Calls work(adapter, tasks), which gives tensors.
  template <class Work>
  nb::list use(const Arrays& x, const Arrays& y, const Arrays& query_x, const Work& work) {
    const std::vector<meta::Task> tasks = tasks_of(x, y, query_x, {});
    std::vector<meta::Tensor> results;
    {
      const nb::gil_scoped_release unlocked;
      const std::lock_guard lock(mutex_);
      results = work(adapter_, tasks);
    }
    return arrays_of(results);
  }

 private:
  static meta::Adapter make_adapter(const meta::Training& training,
                                    const std::map<std::string, ArrayIn<double>>& arrays,
                                    const autodiff::Device& device) {
    meta::Parameters parameters;
    for (const auto& [name, array] : arrays) parameters[name] = tensor_of(array);
    return {training.learner, parameters, device, training.options.precision};
  }

  meta::Adapter adapter_;
  std::mutex mutex_;
};

std::vector<meta::Tensor> predicted_means(meta::Adapter& adapter, std::span<const meta::Task> tasks) {
  std::vector<meta::Tensor> means;
  for (meta::Prediction& prediction : adapter.predict(tasks)) means.push_back(std::move(prediction.mean));
  return means;
}

}  // namespace

void bind_learners(nb::module_& module) {
  module.def("train_learner", train_learner);
  nb::class_<SharedAdapter>(module, "Adapter")
      .def(nb::init<const meta::Settings&, std::size_t, std::size_t,
                    const std::map<std::string, ArrayIn<double>>&, const autodiff::Device&>())
      .def("predict", [](SharedAdapter& shared, const Arrays& x, const Arrays& y,
                         const Arrays& query_x) { return shared.use(x, y, query_x, predicted_means); })
      .def("adapt",
           [](SharedAdapter& shared, const Arrays& x, const Arrays& y) {
             return shared.use(x, y, {}, [](meta::Adapter& adapter, const auto& tasks) {
               return adapter.adapt_all(tasks);
             });
           })
      .def("similarity", [](SharedAdapter& shared, const Arrays& x, const Arrays& y) {
        return shared.use(
            x, y, {}, [](meta::Adapter& adapter, const auto& tasks) { return adapter.similarity(tasks); });
      });
}

}  // namespace tanml::python
