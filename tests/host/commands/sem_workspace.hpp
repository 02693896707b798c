// A folder with data for structural equation models.
#pragma once

#include <nlohmann/json.hpp>

#include "host/report/reports.hpp"
#include "tests/host/commands/workspace.hpp"

namespace calibrant {

// One factor f behind y1 to y3 and a rating, in 40 clusters of two schools. Line 5 lacks y2, line 7 the
// rating, line 9 every response, and line 11 the school. The clusters' z is given in their first rows, but
// not the last's.
class SemWorkspace : public Workspace {
 protected:
  static constexpr int kSemRows = 160;

  SemWorkspace() {
    std::mt19937_64 random(1);
    std::normal_distribution<> normal;
    std::string csv = "remark,school,class,x,z,y1,y2,y3,rating\n";
    double shared = 0;
    for (int row = 0; row < kSemRows; ++row) {
      const int line = row + 2;
      if (row % 4 == 0) shared = normal(random);
      const double x = normal(random);
      const double f = factors.emplace_back(0.5 * x + shared + normal(random));
      csv += "\"=a, " + std::to_string(line) + (line == 11 ? "\",," : (row < 80 ? "\",north," : "\",south,"));
      csv += "c" + std::to_string(row / 4) + "," + number_text(x) + ",";
      if (row % 4 == 0 && row < kSemRows - 4) csv += number_text(shared + normal(random));
      for (int item = 1; item <= 3; ++item)
        csv +=
            line == 9 || (line == 5 && item == 2) ? "," : "," + number_text(item + f + 0.6 * normal(random));
      const double rating = f + normal(random);
      csv += line == 7 || line == 9 ? ",NA\n" : (rating < -1 ? ",-2\n" : (rating < 1 ? ",0\n" : ",10\n"));
    }
    write_file(root / "d.csv", csv);
  }

  template <class Result>
  static nlohmann::json json_of(const Result& result) {
    return nlohmann::json::parse(to_json(result));
  }

  std::vector<double> factors;  // by row
};

}  // namespace calibrant
