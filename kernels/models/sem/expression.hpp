// Defined parameters.
#pragma once

#include <array>

#include "kernels/core/real.hpp"
#include "kernels/models/sem/rules.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

CALIBRANT_HD inline double apply_unary(Operation operation, double x) {
  switch (operation) {
    case Operation::abs:
      return abs(x);
    case Operation::exp:
      return exp(x);
    case Operation::log:
      return log(x);
    case Operation::sqrt:
      return sqrt(x);
    case Operation::normal_cdf:
      return 0.5 * std::erfc(-x / std::numbers::sqrt2);
    case Operation::logistic_cdf:
      return 1 / (1 + exp(-x));
    default:
      return -x;
  }
}

CALIBRANT_HD inline double apply_binary(Operation operation, double x, double y) {
  switch (operation) {
    case Operation::add:
      return x + y;
    case Operation::subtract:
      return x - y;
    case Operation::multiply:
      return x * y;
    case Operation::divide:
      return x / y;
    default:
      return std::pow(x, y);
  }
}

CALIBRANT_OUTLINE inline double evaluate_expression(Span<Instruction> expression, const double* values) {
  std::array<double, kDeepestExpression> operands{};
  std::size_t waiting = 0;
  for (const Instruction& step : expression) {
    if (step.operation <= Operation::value) {
      operands[waiting++] = step.operation == Operation::value ? values[step.value] : step.number;
    } else if (step.operation <= Operation::power) {
      --waiting;
      operands[waiting - 1] = apply_binary(step.operation, operands[waiting - 1], operands[waiting]);
    } else {
      operands[waiting - 1] = apply_unary(step.operation, operands[waiting - 1]);
    }
  }
  return operands[0];
}

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
