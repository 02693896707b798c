#pragma once

#include "host/model/builders.hpp"
#include "tests/host/model/study_fixture.hpp"

namespace calibrant {

// The model as far as its spec.
inline Model specified(const Study& study) {
  Model model;
  model.frozen = study;
  build_regression(model);
  return model;
}

inline const RegressionSpec& spec_of(const Model& model) { return model.regression.value(); }

// Every parameter that has a prior, by name.
inline std::map<std::string, kernels::Parameter> spec_priors(const RegressionSpec& spec) {
  std::map<std::string, kernels::Parameter> all;
  const auto add = [&](const NamedPrior& each) {
    if (!each.name.empty()) all[each.name] = each.prior;
  };
  for (const LinearPredictor& predictor : spec.predictors) {
    if (predictor.intercept) add(*predictor.intercept);
    for (const Coefficient& coefficient : predictor.coefficients) add(coefficient);
  }
  for (const GroupTerm& term : spec.terms) {
    for (const GroupEffect& effect : term.effects) add(effect.sd);
  }
  for (const RegressionResponse& response : spec.responses) {
    for (const NamedPrior& threshold : response.thresholds) add(threshold);
    for (const Component& component : response.components) {
      for (const DistributionalParameter& parameter : component.parameters) add(parameter.unknown);
      add(component.share.unknown);
    }
  }
  return all;
}

class RegressionFixture : public StudyFixture {
 protected:
  RegressionFixture() {
    data_ =
        "y,x,a,b,g,ok,year\n"
        "1,0,lo,u,10,no,2001\n2,1,Hi,u,10,yes,2002\n3,2,lo,v w,2,no,2003\n"
        "4,4,Hi,v w,2,yes,2004\n5,5,lo,x-y,1,yes,2005\n9,6,Hi,x-y,1,yes,2006\n";
  }

  Model specify(const std::string& formula, const std::string& family = "gaussian", const Texts& given = {},
                std::vector<StudyFlag> flags = {}) const {
    flags.insert(
        flags.end(),
        {{"formula", formula}, {"family", family}, {"data", folder_.write("d.csv", data_).string()}});
    return specified(load_study({}, flags, given));
  }

  void expect_refusal(const std::string& formula, const std::string& family, const char* cause,
                      const Texts& given = {}, const std::vector<StudyFlag>& flags = {}) const {
    EXPECT_THAT(refusal([&] { specify(formula, family, given, flags); }), testing::HasSubstr(cause))
        << formula;
  }
};

}  // namespace calibrant
