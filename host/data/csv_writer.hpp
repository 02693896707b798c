// Tables as CSV text, with commas between cells and a line feed after each row.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/data/table.hpp"

namespace calibrant {

// Whether a spreadsheet would compute with this text, so that it is written behind an apostrophe. Levels
// such as - and +ve call nothing, and keep their spelling for the programs that read them.
bool reads_as_formula(std::string_view text);

// `text` as one field, quoted where it needs to be.
std::string csv_field(std::string_view text);

// A table's text with some columns left blank, to be filled with one set of numbers after another.
class CsvTemplate {
 public:
  // A blank column that has `labels` is filled with numbers of labels, from 0.
  CsvTemplate(const Table& table, std::span<const std::string> blank_columns,
              std::vector<std::vector<std::string>> labels = {});

  // `numbers` holds the blank columns one after another, in the order they were named. NaN is written NA.
  [[nodiscard]] std::string fill(std::span<const double> numbers) const;

 private:
  struct Blank {
    std::size_t offset;  // in the text
    std::size_t column;
    std::size_t row;
  };

  std::string text_;
  std::vector<Blank> blanks_;
  std::vector<std::vector<std::string>> labels_;
  std::size_t rows_;
};

inline std::string to_csv(const Table& table) { return CsvTemplate(table, {}).fill({}); }

}  // namespace calibrant
