// The values of a formula's variables in a table.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "host/data/variable.hpp"
#include "host/language/expression.hpp"

namespace calibrant {

// What the fitted rows settle for all others, by the text of a column or a call.
struct Learned {
  std::map<std::string, std::vector<std::string>> levels;  // of predictors; none for a column of numbers
  std::map<std::string, std::vector<std::string>> groups;
  std::map<std::string, std::vector<double>> numbers;  // centres, scales and polynomial bases
};

enum class RowUse : std::uint8_t { fitted, other };

// Methods throw InputError. A missing value is NaN, or the code -1.
class Frame {
 public:
  // Both must outlive the frame. Fitted rows fill `learned`.
  Frame(const Table& table, Learned& learned, RowUse use)
      : table_(&table), learned_(&learned), is_fitted_(use == RowUse::fitted) {}

  [[nodiscard]] const Table& table() const { return *table_; }
  [[nodiscard]] std::size_t rows() const { return table_->lines.size(); }
  [[nodiscard]] bool is_fitted() const { return is_fitted_; }

  const Variable& column(const std::string& name);
  // The fitted levels come first. In other rows, each missing cell is a level of its own.
  Variable grouping(const std::string& name);

  // These are missing only where a column that they read is.
  Variable evaluate(const Expression& expression, const SourceText& source);
  std::vector<double> numbers(const Expression& expression, const SourceText& source,
                              bool may_be_infinite = false);
  // The columns of a call of poly().
  std::vector<std::vector<double>> polynomial(const Expression& call, const SourceText& source);

  // What `learn` gave for the fitted rows.
  const std::vector<double>& remember(const Expression& call,
                                      const std::function<std::vector<double>()>& learn);
  // Recodes a factor that a call made to the fitted levels.
  Variable remember_levels(Variable factor);

  // `data.csv, line 7: 'log(x)' ` and the cause.
  [[noreturn]] void fail(const Expression& expression, std::size_t row, std::string_view cause) const;

  // Gives the columns that were read as numbers plain decimal points.
  void tidy(Table& table) const;

 private:
  [[nodiscard]] bool lacks_input(const Expression& expression, std::size_t row) const;
  void check_numbers(const Expression& expression, std::span<const double> numbers,
                     bool may_be_infinite) const;
  void refuse_unseen(const Variable& variable, std::size_t known) const;

  const Table* table_;
  Learned* learned_;
  bool is_fitted_;
  std::map<std::string, Variable> columns_;
};

// The value of R's operators and functions, unchecked.
Variable compute(const Expression& expression, const SourceText& source, Frame& frame);

// Numbers as they are, and logicals as 0 and 1. Throws InputError, at `expression`, for other categories.
std::vector<double> as_numbers(Variable variable, const Expression& expression, const SourceText& source);

}  // namespace calibrant
