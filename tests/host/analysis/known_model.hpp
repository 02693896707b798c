// A model at known values, stated cell by cell, with a simulator that shares nothing with the analyses.
#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include "host/model/analysis/dense.hpp"
#include "host/model/sem/spec.hpp"

namespace calibrant {

class KnownModel {
 public:
  // Each is a list of words. A product is a:b, and `cells` alternates names and values: "f=~y 0.8 y~1.l2 3".
  // The data start as waves that R can write in one line.
  KnownModel(int rows, const std::string& responses, const std::string& factors,
             const std::string& covariates, const std::string& products, const std::string& cells)
      : names_(words(responses + " " + factors + " " + covariates + " " + products)) {
    spec.rows = rows;
    for (const std::string& name : words(responses)) spec.responses.push_back({name, 0});
    spec.factors = words(factors);
    spec.covariates = words(covariates);
    for (const std::string& name : words(products))
      spec.products.push_back(
          {variable(name.substr(0, name.rfind(':'))), variable(name.substr(name.rfind(':') + 1))});
    const std::vector<std::string> stated = words(cells);
    for (std::size_t word = 0; word < stated.size(); word += 2) {
      add_cell(stated[word]);
      values.push_back(std::stod(stated[word + 1]));
    }
    for (int column = 0; column < std::ssize(spec.responses) + std::ssize(spec.covariates); ++column) {
      for (int row = 0; row < rows; ++row) {
        (column < spec.first_factor() ? spec.data : spec.covariate_data)
            .push_back(2 * std::sin(0.37 * row * row * (column + 1) + column) + 0.25 * column);
      }
    }
  }

  static std::vector<std::string> words(const std::string& text) {
    std::istringstream stream(text);
    return {std::istream_iterator<std::string>(stream), {}};
  }
  [[nodiscard]] int variable(const std::string& name) const {
    return static_cast<int>(std::ranges::find(names_, name) - names_.begin());
  }
  [[nodiscard]] int cell(const std::string& name) const {
    return static_cast<int>(std::ranges::find(spec.cells, name, &SemCell::name) - spec.cells.begin());
  }
  double& datum(const std::string& response, int row) {
    return spec.data[variable(response) * spec.rows + row];
  }

  // A posterior that is one point.
  [[nodiscard]] Dense repeated(int draws) const {
    Dense all(draws, static_cast<int>(values.size()));
    for (int draw = 0; draw < draws; ++draw) std::ranges::copy(values, all.row(draw).begin());
    return all;
  }

  // Every variable's part on one level, for a model with no feedback and no residual covariances.
  std::vector<double> draw_part(int row, int level, std::mt19937_64& random) const {
    std::vector<double> own(spec.variables());
    for (int covariate = 0; covariate < std::ssize(spec.covariates); ++covariate)
      own[spec.first_covariate() + covariate] = spec.covariate_data[covariate * spec.rows + row];
    each_cell(row, level, [&](const SemCell& cell, double value) {
      if (cell.role == SemRole::intercept) own[cell.left] += value;
      if (cell.role == SemRole::variance)
        own[cell.left] += std::sqrt(value) * std::normal_distribution<>()(random);
    });
    std::vector<double> whole = own;
    for (std::vector<double> last; last != whole;) {
      last = std::exchange(whole, own);
      for (int product = 0; product < std::ssize(spec.products); ++product)
        whole[spec.first_product() + product] =
            last[spec.products[product].first] * last[spec.products[product].second];
      each_cell(row, level, [&](const SemCell& cell, double value) {
        if (cell.is_path()) whole[cell.outcome()] += value * last[cell.predictor()];
      });
    }
    return whole;
  }

  [[nodiscard]] double as_observed(int row, int response, double latent) const {
    if (spec.responses[response].categories == 0) return latent;
    int category = 0;
    each_cell(row, 0, [&](const SemCell& cell, double value) {
      category +=
          static_cast<int>(cell.role == SemRole::threshold && cell.left == response && latent > value);
    });
    return category;
  }

  SemSpec spec;
  std::vector<double> values;

 private:
  template <class Visit>
  void each_cell(int row, int level, Visit visit) const {
    for (std::size_t index = 0; index < spec.cells.size(); ++index) {
      const SemCell& cell = spec.cells[index];
      if (cell.level == level && (spec.groups == 1 || cell.group == spec.row_groups[row]))
        visit(cell, values[index]);
    }
  }

  void add_cell(const std::string& name) {
    SemCell& cell = spec.cells.emplace_back();
    cell.name = name;
    cell.level = static_cast<int>(name.ends_with(".l2"));
    cell.group = static_cast<int>(name.ends_with(".g2"));
    const std::string bare = name.substr(0, name.find('.'));
    const std::size_t start = bare.find_first_of("=~|");
    const std::size_t end = bare.find_first_not_of("=~|", start);
    const std::string operation = bare.substr(start, end - start);
    const std::string right = bare.substr(end);
    cell.left = variable(bare.substr(0, start));
    cell.right = right == "1" ? cell.left : variable(right);
    if (operation == "|") {
      cell.role = SemRole::threshold;
      cell.right = std::stoi(right.substr(1)) - 1;
      spec.responses[cell.left].categories = cell.right + 2;
    } else if (operation == "~") {
      cell.role = right == "1" ? SemRole::intercept : SemRole::regression;
    } else if (operation == "~~") {
      cell.role = cell.left == cell.right ? SemRole::variance : SemRole::covariance;
    }
  }

  std::vector<std::string> names_;
};

// The tests hold lavaan 0.7-2's answers for these two, given the same values and data with do.fit = FALSE.
inline KnownModel feedback_model() {
  return {
      40,
      "y1 y2 y3 y4 w",
      "f g",
      "x1 x2",
      "",
      "f=~y1 1 f=~y2 0.8 g=~y3 1 g=~y4 -1.3 g=~y2 0.2 f~g 0.4 f~x1 0.7 g~f -0.5 g~x2 0.3 w~g 0.6 w~x1 0.25 "
      "y1~~y1 0.5 y2~~y2 0.7 y3~~y3 0 y4~~y4 1.1 w~~w 0.9 f~~f 1.2 g~~g 0.6 f~~g 0.2 y1~~y4 -0.15 "
      "y1~1 0.3 y2~1 -1 y4~1 2 w~1 0.5 f~1 0.1"};
}

inline KnownModel two_level_model() {
  KnownModel model(
      60, "y1 y2 y3", "fw fb", "", "",
      "fw=~y1 1 fw=~y2 0.7 fw=~y3 1.2 fw~~fw 0.9 y1~~y1 0.5 y2~~y2 0.8 y3~~y3 0.6 "
      "fb=~y1.l2 1 fb=~y2.l2 0.4 fb=~y3.l2 -0.6 fb~~fb.l2 0.7 y1~~y1.l2 0.2 y2~~y2.l2 0 y3~~y3.l2 0.3 "
      "y1~1.l2 0.1 y2~1.l2 0.2 y3~1.l2 0.6");
  for (int row = 0; row < model.spec.rows; ++row) model.spec.row_clusters.push_back(row % 11 % 7);
  return model;
}

}  // namespace calibrant
