// Numbers the variables of a structural equation model, and reads their values.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "host/data/categories.hpp"
#include "host/data/variable.hpp"
#include "host/model/builders.hpp"
#include "host/model/sem/ordinal.hpp"
#include "host/model/sem/steps.hpp"
#include "host/support/error.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

constexpr std::size_t kMostProducts = 250;
constexpr MeanAndSd kUnitScale{.mean = 0, .sd = 1};

class VariableReader {
 public:
  VariableReader(SemDraft& draft, const std::set<std::string>& incomplete)
      : draft_(&draft),
        outline_(&draft.outline),
        model_(draft.model),
        spec_(&draft.spec),
        incomplete_(&incomplete),
        ordinal_(ordinal_responses(draft)) {}

  void read() && {
    note_covariates();
    model_->frozen.categories.clear();
    for (const Mention& variable : outline_->observed) {
      if (!is_fixed(variable.name)) add_response(variable);
    }
    for (const std::string& name : draft_->auxiliary) add_response({name, 0});
    for (const Mention& factor : outline_->factors) {
      spec_->factors.push_back(factor.name);
      number(factor);
    }
    add_covariates();
    for (const Relation* relation : interactions(false)) add_product(*relation);
  }

 private:
  [[nodiscard]] bool is_fixed(const std::string& name) const {
    return outline_->covariates.contains(name) && !incomplete_->contains(name);
  }

  [[nodiscard]] bool multiplies_covariates(const Relation& relation) const {
    return !relation.multiplied.empty() && is_fixed(relation.multiplied[0].name) &&
           is_fixed(relation.multiplied[1].name);
  }

  [[nodiscard]] std::vector<const Relation*> interactions(bool of_covariates) const {
    std::vector<const Relation*> found;
    for (const WrittenBlock& block : outline_->blocks) {
      for (const Relation& relation : block.relations) {
        if (!relation.multiplied.empty() && multiplies_covariates(relation) == of_covariates)
          found.push_back(&relation);
      }
    }
    return found;
  }

  void note_covariates() const {
    std::vector<std::string> names(incomplete_->size());
    std::ranges::transform(*incomplete_, names.begin(), in_quotes);
    if (!names.empty()) {
      draft_->note(fmt::format(
          "So that missing cells cost no row, these covariates are modelled as normal given the others: {}.",
          fmt::join(names, ", ")));
    }
    for (const SourceText& name : draft_->study().ordered) {
      if (!outline_->covariates.contains(name.text) && std::ranges::count(draft_->auxiliary, name.text) == 0)
        continue;
      draft_->note(
          fmt::format("{} is ordered, but the model does not explain it, so it is taken as a number.",
                      in_quotes(name.text)));
    }
  }

  void number(const Mention& variable) {
    draft_->numbers[variable.name] = static_cast<int>(draft_->variables.size());
    draft_->variables.push_back(variable);
  }

  [[noreturn]] void fail(const std::string& name, std::string_view cause) const {
    throw InputError(fmt::format("{}: column {} {}.", model_->table.source, in_quotes(name), cause));
  }

  Column& column(const std::string& name) {
    return *std::ranges::find(model_->table.columns, name, &Column::name);
  }

  // A row whose value is not that of an earlier row of its cluster, and that row.
  [[nodiscard]] std::optional<std::pair<std::size_t, std::size_t>> change_within_cluster(
      const std::vector<double>& values) const {
    std::vector<std::size_t> firsts(values.size(), values.size());
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (std::isnan(values[row])) continue;
      std::size_t& first = firsts[spec_->row_clusters[row]];
      first = std::min(first, row);
      if (values[first] != values[row]) return std::pair(row, first);
    }
    return std::nullopt;
  }

  void check_levels(const std::string& name, const std::vector<double>& values) {
    const auto change = change_within_cluster(values);
    const bool is_between = draft_->is_between_only(name);
    if (change && is_between) {
      throw InputError(
          fmt::format("{}: the value differs from that on line {}, in the same cluster. The model has this "
                      "variable only on level 2: add it to level 1 too.",
                      model_->table.place(column(name), change->first), model_->table.lines[change->second]));
    }
    if (!change && !is_between && !is_fixed(name)) {
      fail(name, "is the same within each cluster, so the model can have it only on level 2");
    }
  }

  // Numbers; or, for a variable that only predicts, two words as 0 and 1.
  std::vector<double> read_continuous(const std::string& name) {
    const Table& table = model_->table;
    Column& cells = column(name);
    const bool only_predicts = outline_->covariates.contains(name) || !outline_->is_observed(name);
    if (only_predicts && starts_with_word(cells)) {
      if (const std::vector<std::string> codes = find_categories(table, cells); !are_numbers(codes)) {
        if (codes.size() > 2) {
          fail(name,
               fmt::format("has {} categories, such as {}, {} and {}. Give each but one a column of 0 and 1",
                           codes.size(), in_quotes(codes[0]), in_quotes(codes[1]), in_quotes(codes[2])));
        }
        draft_->note(fmt::format("Column {} counts as 0 for {} and 1 for {}.", in_quotes(name),
                                 in_quotes(codes.front()), in_quotes(codes.back())));
        return read_categories(table, cells, codes);
      }
    }
    std::vector<double> values = read_measurements(table, cells);
    use_decimal_points(cells, values);
    return values;
  }

  std::vector<double> read_values(const std::string& name) {
    std::vector<double> values = read_continuous(name);
    std::vector<double> present = values;
    std::erase_if(present, [](double value) { return std::isnan(value); });
    if (present.empty()) fail(name, "has no values");
    const MeanAndSd moments = moments_of(present);
    if (moments.sd == 0) fail(name, "is the same in every row");
    draft_->moments[name] = model_->origin == RowOrigin::plan ? kUnitScale : moments;
    if (outline_->levels > 1) check_levels(name, values);
    return values;
  }

  std::vector<double> read_ordinal(const std::string& name, std::vector<std::string>& codes) {
    Column& cells = column(name);
    if (codes.empty()) {
      codes = find_categories(model_->table, cells);
      if (codes.size() < 2) fail(name, "is ordered, but has fewer than two categories");
      if (codes.size() > kMostCategories) {
        fail(name, fmt::format("is ordered, but has {} categories, more than the limit of {}", codes.size(),
                               kMostCategories));
      }
      if (codes.size() > 2 && !are_numbers(codes)) {
        fail(name,
             fmt::format(
                 "is ordered, but words have no order of their own. Put them in order in categories = \"{}\"",
                 categories_entry(name, codes)));
      }
      if (!are_numbers(codes))
        draft_->note(fmt::format("In column {}, {} is below {}.", in_quotes(name), in_quotes(codes[0]),
                                 in_quotes(codes[1])));
    }
    // A simulated data set may lack a category, and must still give this model.
    model_->frozen.categories.push_back({categories_entry(name, codes), "categories"});
    draft_->moments[name] = kUnitScale;
    std::vector<double> places = read_categories(model_->table, cells, codes);
    if (are_numbers(codes)) use_decimal_points(cells, read_numbers(model_->table, cells));
    return places;
  }

  void add_response(const Mention& variable) {
    const auto ordinal = ordinal_.find(variable.name);
    const bool is_ordinal = ordinal != ordinal_.end();
    const std::vector<double> values =
        is_ordinal ? read_ordinal(variable.name, ordinal->second) : read_values(variable.name);
    spec_->data.insert(spec_->data.end(), values.begin(), values.end());
    model_->responses.push_back(variable.name);
    model_->categories.push_back(is_ordinal ? ordinal->second : std::vector<std::string>());
    spec_->responses.push_back({variable.name, static_cast<int>(model_->categories.back().size())});
    number(variable);
  }

  void add_covariate(const Mention& variable, const std::vector<double>& values) {
    spec_->covariates.push_back(variable.name);
    spec_->covariate_data.insert(spec_->covariate_data.end(), values.begin(), values.end());
    number(variable);
  }

  // False if the product already has a number, under either spelling.
  bool is_new_product(const Relation& relation) {
    const auto swapped =
        draft_->numbers.find(relation.multiplied[1].name + ":" + relation.multiplied[0].name);
    if (swapped != draft_->numbers.end()) draft_->numbers[relation.right] = swapped->second;
    if (draft_->numbers.contains(relation.right)) return false;
    if (++products_ > kMostProducts)
      outline_->source.fail(relation.right_offset,
                            fmt::format("more than the limit of {} interactions.", kMostProducts));
    return true;
  }

  void add_covariates() {
    std::set<std::string> used;  // otherwise than in a product of covariates
    for (const WrittenBlock& block : outline_->blocks) {
      for (const Relation& relation : block.relations) {
        if (multiplies_covariates(relation)) continue;
        used.insert(relation.right);
        for (const Mention& term : relation.multiplied) used.insert(term.name);
      }
    }
    std::map<std::string, std::vector<double>> values;
    for (const Mention& variable : outline_->observed) {
      if (!is_fixed(variable.name)) continue;
      values[variable.name] = read_values(variable.name);
      if (used.contains(variable.name)) add_covariate(variable, values[variable.name]);
    }
    for (const Relation* relation : interactions(true)) {
      if (!is_new_product(*relation)) continue;
      const std::string& first = relation->multiplied[0].name;
      const std::string& second = relation->multiplied[1].name;
      std::vector<double> product(values[first].size());
      std::ranges::transform(values[first], values[second], product.begin(), std::multiplies{});
      const MeanAndSd moments = moments_of(product);
      if (moments.sd == 0)
        outline_->source.fail(relation->right_offset, "this product is the same in every row.");
      draft_->moments[relation->right] = {moments.mean,
                                          draft_->moments[first].sd * draft_->moments[second].sd};
      add_covariate({relation->right, relation->right_offset}, product);
    }
  }

  void add_product(const Relation& relation) {
    if (!is_new_product(relation)) return;
    spec_->products.push_back(
        {draft_->numbers.at(relation.multiplied[0].name), draft_->numbers.at(relation.multiplied[1].name)});
    number({relation.right, relation.right_offset});
  }

  SemDraft* draft_;
  const Outline* outline_;
  Model* model_;
  SemSpec* spec_;
  const std::set<std::string>* incomplete_;
  std::map<std::string, std::vector<std::string>> ordinal_;
  std::size_t products_ = 0;
};

}  // namespace

void read_variables(SemDraft& draft, const std::set<std::string>& incomplete) {
  VariableReader(draft, incomplete).read();
}

}  // namespace calibrant
