// The parts of a structural equation model that the host states just as the kernels read them.
#pragma once

#include <cstdint>

namespace calibrant::kernels {

// Operands, then functions of two, then functions of one.
enum class Operation : std::uint8_t {
  number,
  value,
  add,
  subtract,
  multiply,
  divide,
  power,
  negate,
  abs,
  exp,
  log,
  sqrt,
  normal_cdf,
  logistic_cdf,
};

// One step of a defined parameter's expression, in postfix order.
struct Instruction {
  Operation operation = Operation::number;
  int value = 0;  // which one `Operation::value` reads
  double number = 0;
};

inline constexpr int kDeepestExpression = 32;  // operands waiting at one time

// Hides cells of a simulated response, each with log odds `log_odds + slope * standardised driver`. Rules run
// in order and see only what is still observed, so the cells are missing at random.
struct MissingnessRule {
  int response = 0;
  int driver_response = -1;  // not `response`, nor one that a later rule hides
  int driver_covariate = -1;
  double log_odds = 0;
  double slope = 0;
  bool dropout = false;  // whether the cell is missing wherever its driver is
};

}  // namespace calibrant::kernels
