// Tables of text cells, and the CSV files they come from.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace calibrant {

// A named column of cells, packed into one buffer.
class Column {
 public:
  explicit Column(std::string name) : name_(std::move(name)) {}
  // Each number is written in the fewest digits that read back exactly, and NaN as NA.
  Column(std::string name, std::span<const double> numbers);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::size_t size() const { return ends_.size(); }
  std::string_view operator[](std::size_t row) const {
    const std::uint32_t start = row == 0 ? 0 : ends_[row - 1];
    return {text_.data() + start, ends_[row] - start};
  }
  void push_back(std::string_view cell) {
    text_ += cell;
    ends_.push_back(static_cast<std::uint32_t>(text_.size()));
  }
  bool operator==(const Column&) const = default;

 private:
  std::string name_;
  std::string text_;
  std::vector<std::uint32_t> ends_;
};

// The marks that some number in a file shows to be decimal, as 0,5 does and 1,500 does not.
struct DecimalMarks {
  bool point = false;
  bool comma = false;
};

struct Table {
  std::string source;  // the file's name, for messages
  char delimiter = ',';
  std::vector<Column> columns;
  std::vector<int> lines;  // where each row starts in the file
  DecimalMarks marks{};    // of the whole file, so they outlast the choice of rows and columns

  [[nodiscard]] std::size_t rows() const { return columns.empty() ? 0 : columns.front().size(); }
  [[nodiscard]] std::vector<std::string> names() const;
  // Null if there is no such column.
  [[nodiscard]] const Column* find(std::string_view name) const;
  // Throws InputError, with the nearest names, if there is no such column.
  [[nodiscard]] const Column& at(std::string_view name) const;
  // `data.csv, line 7, column 'age'`: how a message about a cell starts.
  [[nodiscard]] std::string place(const Column& column, std::size_t row) const;
};

enum class CsvKind : std::uint8_t {
  data,    // as people save it
  draws,   // as samplers write it: lines that start with # are comments, and inf and nan are numbers
  matrix,  // rows may stop short, as a triangle's do, and row names are kept, in a column named ""
};

// These throw InputError. A column with no name, such as R's row names, is left out.
Table read_csv(const std::filesystem::path& file, CsvKind kind = CsvKind::data);
Table parse_csv(std::string_view text, std::string source, CsvKind kind = CsvKind::data);

// A column's numbers, with NaN for missing cells. Throws InputError at the first cell that is neither.
std::vector<double> read_numbers(const Table& table, const Column& column, CsvKind kind = CsvKind::data);

}  // namespace calibrant
