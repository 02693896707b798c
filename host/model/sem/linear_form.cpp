#include "host/model/sem/linear_form.hpp"

#include <algorithm>
#include <cmath>

namespace calibrant {
namespace {

double sum_or_zero(double first, double second) {
  constexpr double kRounding = 1e-11;
  return std::abs(first + second) <= kRounding * std::abs(first) ? 0 : first + second;
}

void substitute(LinearForm& form, std::size_t unknown, const LinearForm& solution) {
  if (const auto term = form.weights.extract(unknown)) form.add(solution, term.mapped());
}

}  // namespace

void LinearForm::add(const LinearForm& other, double factor) {
  constant = sum_or_zero(constant, factor * other.constant);
  for (const auto& [unknown, weight] : other.weights) {
    double& own = weights[unknown];
    own = sum_or_zero(own, factor * weight);
    if (own == 0) weights.erase(unknown);
  }
}

LinearForm LinearSystem::reduced(const LinearForm& form) const {
  LinearForm result = form;
  for (const auto& [unknown, weight] : form.weights) {
    if (const auto found = solutions_.find(unknown); found != solutions_.end())
      substitute(result, unknown, found->second);
  }
  return result;
}

void LinearSystem::solve(LinearForm form, std::size_t unknown) {
  const double weight = form.weights.at(unknown);
  form.weights.erase(unknown);
  LinearForm solution;
  solution.add(form, -1 / weight);
  for (auto& [solved, earlier] : solutions_) substitute(earlier, unknown, solution);
  solutions_.emplace(unknown, std::move(solution));
}

bool LinearSystem::add_if_independent(const LinearForm& form) {
  const LinearForm rest = reduced(form);
  if (rest.weights.empty()) return false;
  solve(rest, std::ranges::max_element(rest.weights, {}, [](const auto& term) {
                return std::abs(term.second);
              })->first);
  return true;
}

}  // namespace calibrant
