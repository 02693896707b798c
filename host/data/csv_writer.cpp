#include "host/data/csv_writer.hpp"

#include <algorithm>
#include <cmath>

#include "host/support/text.hpp"

namespace calibrant {

bool reads_as_formula(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of('\''), text.size()));
  if (text.size() < 2) return false;
  const bool has_sign = text[0] == '+' || text[0] == '-' || text[0] == '@';
  // Functions need brackets, and links to other files and programs need a bar or an exclamation mark.
  return text[0] == '=' || (has_sign && text.find_first_of("(|!") != std::string_view::npos);
}

std::string csv_field(std::string_view text) {
  std::string field = reads_as_formula(text) ? "'" : "";
  if (text.find_first_of(",;\t\"\r\n#") == std::string_view::npos) return field.append(text);
  for (const char byte : text) field.append(byte == '"' ? 2 : 1, byte);
  return '"' + field + '"';
}

CsvTemplate::CsvTemplate(const Table& table, std::span<const std::string> blank_columns,
                         std::vector<std::vector<std::string>> labels)
    : labels_(std::move(labels)), rows_(table.rows()) {
  labels_.resize(blank_columns.size());
  for (auto& column : labels_) std::ranges::transform(column, column.begin(), csv_field);
  std::vector<std::size_t> places;  // among the blank columns
  for (const Column& column : table.columns) {
    places.push_back(std::ranges::find(blank_columns, column.name()) - blank_columns.begin());
    text_ += csv_field(column.name()) + ',';
  }
  for (std::size_t row = 0; row < table.rows(); ++row) {
    text_.back() = '\n';
    for (std::size_t column = 0; column < places.size(); ++column) {
      if (places[column] < blank_columns.size()) {
        blanks_.push_back({.offset = text_.size(), .column = places[column], .row = row});
      } else {
        text_ += csv_field(table.columns[column][row]);
      }
      text_ += ',';
    }
  }
  text_.back() = '\n';
}

std::string CsvTemplate::fill(std::span<const double> numbers) const {
  std::string filled;
  filled.reserve(text_.size() + (kLongestNumber * blanks_.size()));
  std::size_t copied = 0;
  for (const Blank& blank : blanks_) {
    filled.append(text_, copied, blank.offset - copied);
    const double number = numbers[(blank.column * rows_) + blank.row];
    if (std::isnan(number)) {
      filled += "NA";
    } else if (labels_[blank.column].empty()) {
      append_number(filled, number);
    } else {
      filled += labels_[blank.column].at(static_cast<std::size_t>(number));
    }
    copied = blank.offset;
  }
  filled.append(text_, copied);
  return filled;
}

}  // namespace calibrant
