// Each kind of model against log-likelihoods from lavaan, or from integration on a fine grid: see
// make_values.R.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "host/model/model.hpp"
#include "kernels/engine.hpp"
#include "tests/validation/studies.hpp"

namespace calibrant {
namespace {

constexpr std::string_view kValues = "tests/host/sem_checks/values";

// A planned study is given the data of the CFA example.
Model model_with_data(const std::string& name) {
  Study study = load_study(study_file(name));
  if (!study.rows.empty()) {
    study.forget_observations();
    study.data = in_project("examples/data/cfa.csv");
  }
  return build_model(study);
}

// The constants, and `numbers` in the cells of those names. Every reported cell must be among them.
std::vector<double> values_from(const Model& model, const Column& names, std::span<const double> numbers) {
  std::map<std::string, double> stored;
  for (std::size_t row = 0; row + 1 < names.size(); ++row) stored[prior_key(names[row])] = numbers[row];
  std::vector<double> values = model.compiled.fixed_values;
  const std::vector<SemCell>& cells = model.sem.value().cells;
  for (std::size_t index = 0; index < cells.size(); ++index) {
    const auto found = stored.extract(prior_key(cells[index].name));
    if (found) values[index] = found.mapped();
    EXPECT_TRUE(found || !cells[index].reported) << "lavaan does not free " << cells[index].name;
  }
  for (const auto& [name, number] : stored) ADD_FAILURE() << "only lavaan has " << name;
  return values;
}

// Whether the rows' integrals are quasi-Monte Carlo estimates. The joint log-likelihood is then a rougher
// one, which is made only for ranking.
bool is_estimated(const SemSpec& spec) {
  const bool has_ordinal = std::ranges::any_of(spec.responses, &SemResponse::categories);
  return !spec.products.empty() || (has_ordinal && spec.factors.size() > 1);
}

class IndependentLikelihood : public ::testing::TestWithParam<std::string> {};

TEST_P(IndependentLikelihood, IsOursAtThreePoints) {
  const Model model = model_with_data(GetParam());
  const CompiledModel& compiled = model.compiled;
  const Table table = read_csv(in_project(kValues) / (GetParam() + ".csv"));
  const kernels::Execution execution{.device = kernels::Device::cpu, .threads = 1};
  const bool estimated = is_estimated(model.sem.value());
  // With 256 points a row's error is about 1 in 256, and the rows' errors are independent at worst.
  const double allowed = estimated ? 2 * std::sqrt(model.sem.value().rows) / 256 : 1e-6;
  for (const std::string_view point : {"estimate", "second", "third"}) {
    const std::vector<double> numbers = read_numbers(table, table.at(point));
    const std::vector<double> values = values_from(model, table.at("name"), numbers);
    const std::vector<double> pointwise =
        kernels::pointwise_log_likelihoods(compiled.description, compiled.data, values, execution);
    EXPECT_NEAR(std::reduce(pointwise.begin(), pointwise.end()), numbers.back(), allowed) << point;
    if (estimated) continue;
    EXPECT_NEAR(kernels::log_likelihoods(compiled.description, compiled.data, values, execution).at(0),
                numbers.back(), allowed)
        << point;
  }
}

INSTANTIATE_TEST_SUITE_P(Sem, IndependentLikelihood, ::testing::ValuesIn(names_in(kValues, ".csv")),
                         named_for_study);

}  // namespace
}  // namespace calibrant
