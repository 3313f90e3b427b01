#include "tanml/meta/settings.hpp"

#include "models/recipe.hpp"
#include "support/messages.hpp"

namespace tanml::meta {
namespace {

using Entries = std::vector<std::pair<std::string, std::string>>;

Settings complete(const Entries& entries) {
  Settings settings;
  for (const auto& [name, value] : entries) settings.set(name, value);
  return settings.completed();
}

TEST_CASE("the paper's recipe has the hyperparameters of its appendix E") {
  const Settings maml = complete({{"recipe", "paper"}, {"algorithm", "maml"}});
  CHECK(maml.hidden == std::vector<std::size_t>{8, 8});
  CHECK(maml.activation == Activation::relu);
  CHECK(maml.iterations == 60'000);
  CHECK(maml.inner_rate == 1e-3);
  CHECK(maml.learning_rate == 5e-3);

  for (const char* algorithm : {"meta-sgd", "generalized-meta-sgd"}) {
    const Settings meta_sgd = complete({{"recipe", "paper"}, {"algorithm", algorithm}});
    CHECK(meta_sgd.learning_rate == 5e-3);
    CHECK(meta_sgd.adaptation_rate == 1e-5);
  }

  const Settings gaussian = complete({{"recipe", "paper"}, {"kernel", "gaussian"}});
  CHECK(gaussian.learning_rate == 1e-3);
  CHECK(gaussian.adaptation_rate == 5e-5);
  CHECK(gaussian.mu == 0.01);
  CHECK(gaussian.sigma2 == 1);

  const Settings cosine = complete({{"recipe", "paper"}, {"kernel", "cosine"}});
  CHECK(cosine.learning_rate == 5e-4);
  CHECK(cosine.adaptation_rate == 1e-5);
  CHECK(cosine.mu == 0.01);
}

TEST_CASE("the default clips the gradient only when an algorithm is asked for") {
  CHECK_FALSE(complete({}).has(Part::clipping));
  CHECK_FALSE(complete({{"without", "clipping"}}).has(Part::clipping));
  CHECK(complete({{"algorithm", "tanml"}}).has(Part::clipping));
}

TEST_CASE("a setting that is given wins over the recipe's") {
  const Settings settings =
      complete({{"recipe", "paper"}, {"hidden", "4,16"}, {"mu", "0"}, {"seed", "18446744073709551615"}});
  CHECK(settings.hidden == std::vector<std::size_t>{4, 16});
  CHECK(settings.mu == 0);
  CHECK(settings.seed == UINT64_MAX);
}

TEST_CASE("each learning rate reaches its group of parameters") {
  const Settings settings = complete({{"recipe", "paper"},
                                      {"kernel", "mix"},
                                      {"learning-rate", "0.1"},
                                      {"adaptation-rate", "0.2"},
                                      {"kernel-rate", "0.3"}});
  const detail::ModelSpec spec = detail::resolve_for_table(settings, {});
  const std::map<std::string, double> rates =
      detail::make_train_options(spec, {.inputs = 1}, {}).adam.group_rates;
  CHECK(rates == std::map<std::string, double>{{"theta0", 0.1}, {"psi", 0.2}, {"kernel", 0.3}});
}

TEST_CASE("the table of settings has the name of every field and how to give it a value") {
  std::map<std::string, std::string> values;
  for (const SettingInfo& info : setting_table()) values[info.name] = info.value;
  for (const auto& [name, value] : Settings().completed().entries()) CHECK(values.contains(name));
  CHECK(values.at("inner-steps") == "N");
  CHECK(values.at("activation") == "relu|tanh|gelu");
  CHECK(values.at("hessian-free").empty());
  for (const char* name : detail::names_of(AlgorithmKind{}))
    CHECK(complete({{"algorithm", name}, {"ways", "5"}}).entries()[1].second == name);
}

TEST_CASE("completed settings survive their text form") {
  for (const Entries& chosen :
       {Entries{{"algorithm", "maml"}, {"hidden", "none"}, {"hessian-free", "true"}},
        Entries{{"without", "warp,fit-similarity"}},
        Entries{
            {"recipe", "paper"}, {"kernel", "mix"}, {"frozen", "0,1"}, {"sigma2", "0.30000000000000004"}}}) {
    const Settings settings = complete(chosen);
    CHECK(complete(settings.entries()) == settings);
  }
}

TEST_CASE("a setting that would have no effect is refused") {
  CHECK_FAILS(complete({{"algorithm", "maml"}, {"kernel", "cosine"}}), "kernel does not apply to maml");
  CHECK_FAILS(complete({{"algorithm", "meta-sgd"}, {"mu", "1"}}), "mu does not apply to meta-sgd");
  CHECK_FAILS(complete({{"inner-steps", "2"}}), "inner-steps does not apply to tanml");
  CHECK_FAILS(complete({{"recipe", "paper"}, {"sigma2", "2"}}),
              "sigma2 does not apply to tanml with the cosine kernel");
  CHECK_FAILS(complete({{"mu", "1"}}), "under the default recipe");
  CHECK_FAILS(complete({{"recipe", "paper"}, {"without", "warp"}}), "under the paper recipe");
  CHECK_FAILS(complete({{"without", "fit-similarity"}, {"prototypes", "3"}}), "prototypes does not apply");
  CHECK_FAILS(complete({{"hidden", "none"}, {"activation", "tanh"}}), "on a linear predictor");
}

TEST_CASE("an impossible setting is refused with its value and the constraint") {
  CHECK_FAILS(complete({{"recipe", "paper"}, {"kernel", "gaussian"}, {"sigma2", "0"}}),
              "sigma2 is 0, but must be above 0");
  CHECK_FAILS(complete({{"learning-rate", "-1"}}), "learning-rate is -1, but must be 0 or more");
  CHECK_FAILS(complete({{"iterations", "0"}}), "iterations is 0, but must be from 1 to 16000000");
  CHECK_FAILS(complete({{"validation", "1"}}), "validation is 1, but must be 0 or more, and below 1");
  CHECK_FAILS(complete({{"hidden", "8,5000"}}), "a hidden width is 5000, but must be from 1 to 4096");
  CHECK_FAILS(complete({{"frozen", "3"}}), "frozen names layer 3, but the layers are 0 to 2");
  CHECK_FAILS(complete({{"frozen", "0,1,2"}}), "leaves none to adapt");
}

TEST_CASE("text that is not a setting's value is refused") {
  CHECK_FAILS(complete({{"algorithm", "leo"}}), "\"leo\" is not one of maml, meta-sgd");
  CHECK_FAILS(complete({{"iterations", "-5"}}), "\"-5\" is not a whole number");
  CHECK_FAILS(complete({{"hidden", "8,"}}), "\"\" is not a whole number");
  CHECK_FAILS(complete({{"mu", "nan"}}), "\"nan\" is not a number");
  CHECK_FAILS(complete({{"colour", "red"}}), "there is no setting \"colour\"");
}

}  // namespace
}  // namespace tanml::meta
