// Models for the kernels' tests, built without files so that the tests run anywhere.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "host/model/compiled.hpp"
#include "kernels/engine.hpp"
#include "tests/kernels/support/regression_models.hpp"
#include "tests/kernels/support/sem_models.hpp"

namespace calibrant::testing {

kernels::Parameter prior(std::string_view family, std::initializer_list<double> arguments);
kernels::Parameter spread_prior(std::string_view family, std::initializer_list<double> arguments,
                                kernels::PriorScale scale = kernels::PriorScale::plain);

// Compiles the model, and gives it data drawn from its prior.
CompiledModel with_prior_data(CompiledModel model, std::uint64_t seed = 7);

struct NamedModel {
  std::string name;
  CompiledModel model;
};

// Small ones, between them taking every path through the models' kernels.
const std::vector<NamedModel>& model_zoo();

// The values that `sbc` would rank.
std::vector<int> free_values(const CompiledModel& model, bool with_effects = false);

inline const kernels::Execution kOneThread{.device = kernels::Device::cpu, .threads = 1};

}  // namespace calibrant::testing
