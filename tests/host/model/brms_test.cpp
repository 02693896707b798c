// Names and design matrices against brms's own, which brms_answers.R recorded.
#include <cmath>
#include <sstream>

#include "host/support/text.hpp"
#include "kernels/families/catalogue.hpp"
#include "tests/host/model/regression_fixture.hpp"

namespace calibrant {
namespace {

using Words = std::vector<std::string>;
using Answers = std::map<std::string, Words>;

Words words_of(const std::vector<double>& values, double shift = 0) {
  Words words;
  for (const double value : values)
    words.push_back(number_text(std::isnan(value) ? HUGE_VAL : value + shift));
  return words;
}

void add_sole_response(const RegressionSpec& spec, Answers& answers) {
  const RegressionResponse& response = spec.responses[0];
  const kernels::FamilyTraits& traits = kernels::likelihood_families()[response.components[0].family].traits;
  const auto add = [&](const char* name, const std::vector<double>& values, double shift = 0) {
    if (!values.empty()) answers[name] = words_of(values, shift);
  };
  add("Y", response.values, traits.kind == kernels::FamilyKind::plain ? 0 : 1);
  add("trials", response.trials);
  add("se", response.errors);
  add("weights", response.weights);
  add("cens", response.censoring);
  add("lb", response.lower, traits.discrete ? 1 : 0);
  add("ub", response.upper);
  add("offsets", spec.predictors[0].offset);
}

Answers answers_of(const RegressionSpec& spec) {
  Answers answers;
  for (const auto& [name, prior] : spec_priors(spec)) answers[name];
  const Words ones(spec.rows, "1");
  for (const LinearPredictor& predictor : spec.predictors) {
    if (predictor.intercept) answers[predictor.intercept->name] = ones;
    for (const Coefficient& each : predictor.coefficients) {
      if (each.imputed < 0) answers[each.name] = words_of(each.column);
    }
  }
  for (const GroupTerm& term : spec.terms) {
    for (const GroupEffect& effect : term.effects)
      answers[effect.sd.name] = effect.column.empty() ? ones : words_of(effect.column);
    for (const std::string& name : term.correlation_names) answers[name];
    for (int number = 1; const Membership& membership : term.memberships) {
      const std::string key = term.effects[0].sd.name.substr(3) + " " + std::to_string(number++);
      for (const int level : membership.row_levels) answers["levels " + key].push_back(term.levels[level]);
      if (!membership.weights.empty()) answers["weights " + key] = words_of(membership.weights);
    }
  }
  for (const RegressionResponse& response : spec.responses) {
    for (const std::string& name : response.imputed_names) answers[name];
  }
  if (spec.responses.size() == 1) add_sole_response(spec, answers);
  return answers;
}

Words keys_of(const Answers& answers) {
  Words keys;
  for (const auto& [key, words] : answers) keys.push_back(key);
  return keys;
}

void expect_equal(const Answers& ours, const Answers& theirs) {
  ASSERT_EQ(keys_of(ours), keys_of(theirs));
  for (const auto& [name, words] : theirs) {
    ASSERT_EQ(ours.at(name).size(), words.size()) << name;
    for (std::size_t row = 0; row < words.size(); ++row) {
      const std::string& own = ours.at(name)[row];
      const double expected = parse_number(words[row]).value_or(NAN);
      if (own == words[row] || parse_number(own) == expected) continue;
      ASSERT_NEAR(parse_number(own).value_or(NAN), expected, 1e-12 + (1e-8 * std::abs(expected)))
          << name << " " << row;
    }
  }
}

TEST(Brms, HasTheSameNamesAndDesignMatrices) {
  const std::string folder = CALIBRANT_SOURCE_DIR "/tests/host/model/";
  const Table table = read_csv(folder + "brms_answers.csv");
  const Column& names = table.at("name");
  const Column& values = table.at("values");
  int models = 0;
  for (std::size_t row = 0; row < table.rows(); ++models) {
    const std::vector<StudyFlag> flags{{"data", folder + "brms_data.csv"},
                                       {"formula", std::string(values[row])},
                                       {"family", std::string(values[row + 1])}};
    SCOPED_TRACE(values[row]);
    Answers theirs;
    for (row += 2; row < table.rows() && names[row] != "formula"; ++row) {
      std::istringstream text{std::string(values[row])};
      theirs[std::string(names[row])] = {std::istream_iterator<std::string>(text), {}};
    }
    EXPECT_EQ(refusal([&] { expect_equal(answers_of(spec_of(specified(load_study({}, flags)))), theirs); }),
              "(accepted)");
  }
  EXPECT_EQ(models, 63);
}

}  // namespace
}  // namespace calibrant
