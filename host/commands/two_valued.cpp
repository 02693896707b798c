#include "host/commands/two_valued.hpp"

#include <algorithm>
#include <cmath>

#include "host/model/analysis/standardiser.hpp"
#include "host/support/normal.hpp"

namespace calibrant {

std::map<std::string, TwoValues> two_valued_covariates(const Model& model, const SemSpec& spec) {
  struct Occurrences {
    std::size_t first_row = 0;
    double count = 0;
  };
  std::map<std::string, TwoValues> found;
  for (int response = 0; response < spec.first_factor(); ++response) {
    const auto explains = [&](const SemCell& cell) {
      return cell.is_path() && cell.outcome() == response && !is_background(cell);
    };
    if (spec.responses[response].categories > 0 || std::ranges::any_of(spec.cells, explains)) continue;
    const auto cells = std::span(spec.data).subspan(kernels::offset(response, spec.rows), spec.rows);
    std::map<double, Occurrences> values;
    for (std::size_t row = 0; row < cells.size() && values.size() <= 2; ++row) {
      if (!std::isnan(cells[row])) ++values.try_emplace(cells[row], Occurrences{row}).first->second.count;
    }
    if (values.size() != 2) continue;
    const auto& [low, lows] = *values.begin();
    const auto& [high, highs] = *values.rbegin();
    const double share = highs.count / (lows.count + highs.count);
    const Column& column = model.table.at(spec.responses[response].name);
    found[column.name()] = {
        std::string(column[lows.first_row]), std::string(column[highs.first_row]),
        low + ((high - low) * (share - (probit(share) * std::sqrt(share * (1 - share)))))};
  }
  return found;
}

}  // namespace calibrant
