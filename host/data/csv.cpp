#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <unordered_set>

#include "host/data/cells.hpp"
#include "host/data/csv_writer.hpp"
#include "host/data/records.hpp"
#include "host/data/table.hpp"
#include "host/support/error.hpp"
#include "host/support/files.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

constexpr std::size_t kLargestFileMib = 1024;
constexpr std::size_t kMostColumns = 100'000;
constexpr int kSampledRecords = 30;

struct Layout {
  char delimiter = '\n';
  int title_records = 0;
  int agreeing_records = 0;  // in the sample: the header, and the rows that are about as wide
  bool clean_header = true;
};

std::string_view without_apostrophe(std::string_view cell) {
  return cell.starts_with('\'') && reads_as_formula(cell) ? cell.substr(1) : cell;
}

// How the start of the text reads with this delimiter. Lines of one cell above a header are its title.
Layout try_delimiter(std::string_view text, char delimiter, bool comments) {
  RecordReader reader(text, delimiter, comments);
  Layout layout{.delimiter = delimiter};
  std::size_t width = 0;
  for (int record = 0; record < kSampledRecords && reader.next(); ++record) {
    const auto& fields = reader.fields();
    if (width > 0) {
      if (reader.fault().empty() && fields.size() >= width) ++layout.agreeing_records;
      continue;
    }
    // The wrong delimiter leaves a header's quotes in the middle of its cells.
    if (!reader.fault().empty()) break;
    layout.clean_header = layout.clean_header && !reader.has_bare_quote();
    if (std::all_of(fields.begin() + 1, fields.end(), [](auto field) { return field.empty(); })) {
      ++layout.title_records;
    } else if (record > 0 &&
               std::ranges::any_of(fields, [](auto field) { return parse_number(field).has_value(); })) {
      break;  // a row of data, so the first line was the header of a single column
    } else {
      width = fields.size();
      layout.agreeing_records = 1;
    }
  }
  return layout;
}

Layout find_layout(std::string_view text, bool comments) {
  const auto merit = [](const Layout& layout) {
    return std::pair(layout.clean_header && layout.agreeing_records > 0, layout.agreeing_records);
  };
  Layout best;
  for (const char delimiter : {'\t', ';', ','}) {
    const Layout layout = try_delimiter(text, delimiter, comments);
    if (merit(layout) > merit(best)) best = layout;
  }
  return best;
}

// Scripts often join names with commas and no quotes, which splits r_g[3,Intercept] in two.
std::vector<std::string> header_names(std::span<const std::string_view> fields, CsvKind kind) {
  std::vector<std::string> names;
  for (const std::string_view field : fields) {
    if (kind == CsvKind::draws && !names.empty() &&
        std::ranges::count(names.back(), '[') > std::ranges::count(names.back(), ']') &&
        !names.back().ends_with(']')) {
      names.back().append(",").append(field);
    } else {
      names.emplace_back(field);
    }
  }
  return names;
}

class TableReader {
 public:
  TableReader(std::string_view text, std::string source, const Layout& layout, CsvKind kind)
      : records_(text, layout.delimiter, kind == CsvKind::draws), kind_(kind) {
    table_.source = std::move(source);
    table_.delimiter = layout.delimiter;
    for (int title = 0; title < layout.title_records; ++title) next();
  }

  Table read() && {
    if (!next()) throw InputError(table_.source + ": the file is empty.");
    read_header();
    while (next()) read_row();
    table_.marks = find_decimal_marks(table_);
    return std::move(table_);
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("{}, line {}: {}.", table_.source, records_.line(), cause));
  }

  bool next() {
    if (!records_.next()) return false;
    if (!records_.fault().empty()) fail(records_.fault());
    return true;
  }

  void read_header() {
    const std::vector<std::string> names = header_names(records_.fields(), kind_);
    if (names.size() > kMostColumns) fail(fmt::format("more than the limit of {} columns", kMostColumns));
    std::unordered_set<std::string_view> seen;
    for (std::size_t field = 0; field < names.size(); ++field) {
      const std::string_view name = without_apostrophe(names[field]);
      if (name.empty() && (kind_ != CsvKind::matrix || field > 0)) continue;
      if (!seen.insert(name).second) {
        fail(fmt::format("two columns are named {}; the first line must give each its own name",
                         in_quotes(name)));
      }
      table_.columns.emplace_back(std::string(name));
      named_fields_.push_back(field);
    }
    width_ = names.size();
  }

  void read_row() {
    std::span<const std::string_view> cells = records_.fields();
    // R's write.table starts each row with a quoted name that has no cell in the header.
    if (table_.lines.empty()) {
      row_names_ = cells.size() == width_ + 1 && records_.starts_quoted() && !cells.back().empty();
    }
    if (row_names_ && kind_ == CsvKind::matrix) {
      row_names_ = false;
      table_.columns.emplace(table_.columns.begin(), "");
      for (std::size_t& field : named_fields_) ++field;
      named_fields_.insert(named_fields_.begin(), 0);
      ++width_;
    }
    if (row_names_) cells = cells.subspan(1);
    // A row may end in spare delimiters only if the first did: otherwise its cells have slipped.
    if (table_.lines.empty()) first_width_ = cells.size();
    const bool spills =
        cells.size() > width_ && (cells.size() != first_width_ ||
                                  !std::ranges::all_of(cells.subspan(width_), &std::string_view::empty));
    if (spills || (cells.size() <= named_fields_.back() && kind_ != CsvKind::matrix)) {
      fail(fmt::format("the row has {} cells, but the header has {}", cells.size(), width_));
    }
    for (std::size_t column = 0; column < named_fields_.size(); ++column) {
      const std::size_t field = named_fields_[column];
      table_.columns[column].push_back(field < cells.size() ? without_apostrophe(cells[field]) : "");
    }
    table_.lines.push_back(records_.line());
  }

  RecordReader records_;
  CsvKind kind_;
  Table table_;
  std::vector<std::size_t> named_fields_;
  std::size_t width_ = 0;
  std::size_t first_width_ = 0;
  bool row_names_ = false;
};

}  // namespace

Table parse_csv(std::string_view text, std::string source, CsvKind kind) {
  // Excel names the delimiter on a line of its own.
  const bool declared = text.starts_with("sep=") && text.find_first_of("\r\n") == 5;
  const Layout layout =
      declared ? Layout{.delimiter = text[4], .title_records = 1} : find_layout(text, kind == CsvKind::draws);
  return TableReader(text, std::move(source), layout, kind).read();
}

Table read_csv(const std::filesystem::path& file, CsvKind kind) {
  for (const char* const format : {".xlsx", ".xls", ".ods", ".sav", ".dta", ".rds", ".RData"}) {
    if (file.extension() != format) continue;
    throw InputError(
        fmt::format("{}: {} files are not supported yet. Export the data as CSV.", file.string(), format));
  }
  return parse_csv(read_text_file(file, kLargestFileMib), file.string(), kind);
}

}  // namespace calibrant
