#pragma once

#include <algorithm>
#include <random>

#include "host/model/builders.hpp"
#include "host/model/sem/counts.hpp"
#include "tests/host/model/study_fixture.hpp"

namespace calibrant {

class SemFixture : public StudyFixture {
 protected:
  using Flags = std::vector<StudyFlag>;
  static constexpr int kRows = 60;

  // 12 clusters `id` within 2 groups `site` and 3 groups `wave`. y and x are continuous, w is the same
  // within a cluster, u has the codes 1 to 4, and b has 0 and 1.
  SemFixture() {
    data_ = "id,site,wave,y1,y2,y3,y4,y5,y6,y7,y8,y9,x1,x2,x3,w1,w2,u1,u2,u3,u4,b1,b2\n";
    std::mt19937 random(1);
    std::normal_distribution normal;
    for (int row = 0; row < kRows; ++row) {
      const int id = row / 5;
      data_ += std::to_string(id) + (row < kRows / 2 ? ",north," : ",east,") + std::to_string(1 + (id / 4));
      for (int column = 0; column < 12; ++column) data_ += "," + std::to_string(normal(random));
      for (const int w : {id * id % 7, id % 3}) data_ += "," + std::to_string(w);
      for (int column = 0; column < 4; ++column) data_ += "," + std::to_string(1 + (random() % 4));
      for (int column = 0; column < 2; ++column) data_ += "," + std::to_string(random() % 2);
      data_ += "\n";
    }
  }

  void set_cell(std::size_t row, const std::string& name, const std::string& text) {
    Table table = parse_csv(data_, "d.csv");
    Column& column = *std::ranges::find(table.columns, name, &Column::name);
    Column changed(name);
    for (std::size_t other = 0; other < column.size(); ++other)
      changed.push_back(other == row ? text : column[other]);
    column = changed;
    data_ = to_csv(table);
  }

  // Everything but the layout for the kernels.
  static Model specify(const Study& study) {
    Model model;
    model.frozen = study;
    build_sem(model);
    return model;
  }

  Model sem(const std::string& syntax, Flags flags = {}, const Texts& given = {}) const {
    const auto is_source = [](const StudyFlag& flag) {
      return flag.key == "rows" || flag.key == "sample_cov";
    };
    if (std::ranges::none_of(flags, is_source))
      flags.push_back({"data", folder_.write("d.csv", data_).string()});
    flags.push_back({"sem", syntax});
    return specify(load_study({}, flags, given));
  }

  std::string refused(const std::string& syntax, const Flags& flags = {}, const Texts& given = {}) const {
    return refusal([&] { sem(syntax, flags, given); });
  }

  static const SemSpec& spec(const Model& model) {
    if (!model.sem) throw std::logic_error("not a sem");
    return *model.sem;
  }

  static const SemCell& cell(const Model& model, const std::string& name) {
    const std::vector<SemCell>& cells = spec(model).cells;
    return cells.at(std::ranges::find(cells, name, &SemCell::name) - cells.begin());
  }

  static const kernels::Parameter& parameter(const Model& model, const std::string& name) {
    return spec(model).parameters.at(cell(model, name).parameter);
  }

  static std::string reported(const Model& model) {
    std::string text;
    for (const SemCell& each : spec(model).cells) {
      if (each.reported) text += (text.empty() ? "" : " ") + each.name;
    }
    return text;
  }

  // "constant + weight name + ..." for a cell with no parameter.
  static std::string formula(const Model& model, const std::string& name) {
    const SemCell& own = cell(model, name);
    std::ostringstream text;
    text << (own.parameter < 0 ? "" : "a parameter + ") << own.constant;
    for (const SemTerm& term : own.terms)
      text << " + " << term.weight << " " << spec(model).cells.at(term.cell).name;
    return text.str();
  }

  const std::string two_ = "f =~ y1 + y2 + y3\ng =~ y4 + y5 + y6\n";
  const StudyFlag by_site_{"group", "site"};
  const StudyFlag by_id_{"cluster", "id"};
  const StudyFlag std_lv_{"std_lv", "true"};
};

}  // namespace calibrant
