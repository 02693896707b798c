// Chooses the rows of a structural equation model, and sorts them into groups and clusters.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "host/data/cells.hpp"
#include "host/data/variable.hpp"
#include "host/model/builders.hpp"
#include "host/model/sem/column_names.hpp"
#include "host/model/sem/steps.hpp"
#include "host/support/error.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

constexpr std::size_t kMostGroups = 100;

class RowReader {
 public:
  explicit RowReader(SemDraft& draft)
      : draft_(&draft), study_(&draft.model->frozen), table_(&draft.model->table) {}

  std::set<std::string> read(const PriorBook& book) && {
    check_keys();
    choose_columns();
    drop_unplaced_rows();
    number_clusters();
    if (!study_->cluster.empty()) fill_clusters();
    std::set<std::string> incomplete = drop_empty_rows(book);
    number_groups();
    number_clusters();
    assign_blocks();
    draft_->spec.rows = static_cast<int>(table_->rows());
    return incomplete;
  }

 private:
  void check_keys() const {
    const Study& study = *study_;
    const auto refuse = [&](bool faulty, std::string_view cause) {
      if (faulty) draft_->fail(cause);
    };
    refuse(study.data.empty() ? !study.rows.empty() && !study.sample_cov.empty()
                              : !study.rows.empty() || !study.sample_cov.empty(),
           "give only one of data, sample_cov and rows");
    refuse(study.sample_cov.empty() &&
               study.sample_nobs.size() + study.sample_mean.size() + study.sample_mean_values.size() > 0,
           "sample_mean and sample_nobs go with sample_cov");
    refuse(study.cluster_size && study.rows.empty(), "cluster_size goes with rows");
    refuse(draft_->outline.levels == 1 && (!study.cluster.empty() || study.cluster_size),
           "clusters are for a two-level model. Put its statements under level: 1 and level: 2");
    refuse(draft_->outline.levels > 1 && study.cluster.empty() && !study.data.empty(),
           "a two-level model needs cluster, the column that says which rows belong together");
  }

  // `what` is the key that names the column.
  void add_column(const Table& whole, const std::string& name, const std::string& place,
                  std::string_view what) {
    if (whole.find(name) == nullptr) {
      throw InputError(fmt::format("{}: {} names {}, but {} has no such column.{}", place, what,
                                   in_quotes(name), whole.source, suggest_names(name, whole.names())));
    }
    if (std::ranges::count(columns_, name) > 0 || draft_->outline.is_factor(name)) {
      throw InputError(
          fmt::format("{}: {} names {}, which the model already uses.", place, what, in_quotes(name)));
    }
    columns_.push_back(name);
  }

  void choose_columns() {
    Table& whole = *table_;
    if (!study_->data.empty()) whole = read_csv(study_->data);
    if (!study_->rows.empty()) whole = planned_table(*draft_);
    if (!study_->sample_cov.empty()) whole = moments_table(*draft_);
    columns_ = require_observed(draft_->outline, whole);
    note_shadowed_columns(*draft_, whole);
    require_observations(whole);
    for (const SourceText& name : study_->auxiliary) {
      add_column(whole, name.text, name.place(), "auxiliary");
      draft_->auxiliary.push_back(name.text);
    }
    const auto measured = std::ssize(columns_);
    if (!study_->group.empty()) add_column(whole, study_->group, study_->source, "group");
    if (!study_->cluster.empty()) add_column(whole, study_->cluster, study_->source, "cluster");
    std::ranges::rotate(columns_, columns_.begin() + measured);
    for (const SourceText& name : study_->ordered) {
      if (name.text == "true" || name.text == "false" || whole.find(name.text) != nullptr) continue;
      name.fail(0, fmt::format("there is no variable {}.{}", in_quotes(name.text),
                               suggest_names(name.text, whole.names())));
    }
    std::vector<Column> used;
    used.reserve(columns_.size());
    for (const std::string& name : columns_) used.push_back(std::exchange(column(name), Column("")));
    whole.columns = std::move(used);
  }

  Column& column(const std::string& name) { return *std::ranges::find(table_->columns, name, &Column::name); }

  void drop(const std::vector<bool>& dropped, std::string_view why) {
    const auto count = static_cast<std::size_t>(std::count(dropped.begin(), dropped.end(), true));
    if (count == 0) return;
    if (count == table_->rows()) throw InputError(fmt::format("{}: every row has {}.", table_->source, why));
    draft_->note(fmt::format("Dropped {} of {} rows of {}, which have {}.", count, table_->rows(),
                             table_->source, why));
    *table_ = without_rows(*table_, columns_, dropped);
  }

  // By row, whether every one of these columns is missing.
  std::vector<bool> lacking(const std::vector<std::string>& names) {
    std::vector<bool> rows(table_->rows(), true);
    for (const std::string& name : names) {
      const Column& cells = column(name);
      for (std::size_t row = 0; row < rows.size(); ++row) rows[row] = rows[row] && is_missing(cells[row]);
    }
    return rows;
  }

  void drop_unplaced_rows() {
    for (const std::string& name : {study_->group, study_->cluster}) {
      if (!name.empty()) drop(lacking({name}), "a missing value in column " + in_quotes(name));
      if (!name.empty() && name == study_->group) choose_groups();
    }
  }

  void choose_groups() {
    const Variable groups = read_grouping(*table_, column(study_->group));
    std::vector<std::string>& labels = draft_->model->group_labels;
    std::vector<bool> chosen(groups.levels.size());
    const auto choose = [&](std::size_t level) {
      if (!chosen[level]) labels.push_back(groups.levels[level]);
      chosen[level] = true;
    };
    for (const SourceText& label : study_->group_label) {
      const auto level =
          static_cast<std::size_t>(std::ranges::find(groups.levels, label.text) - groups.levels.begin());
      if (level == chosen.size()) {
        label.fail(0, fmt::format("no row of {} is in a group {}.{}", table_->source, in_quotes(label.text),
                                  suggest_names(label.text, groups.levels)));
      }
      if (chosen[level]) label.fail(0, "this group is listed twice.");
      choose(level);
    }
    std::vector<bool> dropped;
    for (const int level : groups.codes) {
      if (study_->group_label.empty()) choose(level);
      dropped.push_back(!chosen[level]);
    }
    if (labels.size() > kMostGroups) {
      throw InputError(fmt::format(
          "{}: column {} has {} groups, more than the limit of {}. For many groups, write a two-level model.",
          table_->source, in_quotes(study_->group), labels.size(), kMostGroups));
    }
    drop(dropped, "a group that group_label does not list");
  }

  // One label in two groups is two clusters, as in lavaan.
  void number_clusters() {
    if (study_->cluster.empty()) return;
    std::vector<int>& clusters = draft_->spec.row_clusters;
    clusters = read_grouping(*table_, column(study_->cluster)).codes;
    const std::vector<int> groups = study_->group.empty()
                                        ? std::vector<int>(clusters.size())
                                        : read_grouping(*table_, column(study_->group)).codes;
    std::map<std::pair<int, int>, int> numbers;
    for (std::size_t row = 0; row < clusters.size(); ++row)
      clusters[row] =
          numbers.try_emplace({groups[row], clusters[row]}, static_cast<int>(numbers.size())).first->second;
    if (numbers.size() > 1 && numbers.size() < clusters.size()) return;
    throw InputError(fmt::format("{}: column {} has {}, so the two levels cannot be told apart.",
                                 table_->source, in_quotes(study_->cluster),
                                 numbers.size() == 1 ? "one cluster" : "a cluster for each row"));
  }

  // A cluster's value is often entered in only one of its rows.
  void fill_clusters() {
    const std::vector<int>& clusters = draft_->spec.row_clusters;
    for (Column& cells : table_->columns) {
      const bool is_auxiliary = std::ranges::count(draft_->auxiliary, cells.name()) > 0;
      if (!is_auxiliary && !draft_->is_between_only(cells.name())) continue;
      std::vector<std::string_view> values(clusters.size(), "NA");
      bool varies = false;
      for (std::size_t row = 0; row < cells.size(); ++row) {
        if (is_missing(cells[row])) continue;
        const std::string_view earlier = std::exchange(values[clusters[row]], cells[row]);
        varies = varies || (!is_missing(earlier) && earlier != cells[row]);
      }
      if (is_auxiliary && varies) continue;
      if (is_auxiliary) draft_->between_auxiliary.insert(cells.name());
      Column filled(cells.name());
      for (std::size_t row = 0; row < cells.size(); ++row)
        filled.push_back(is_missing(cells[row]) ? values[clusters[row]] : cells[row]);
      cells = std::move(filled);
    }
  }

  // Returns the covariates with missing cells in the rows that stay.
  std::set<std::string> drop_empty_rows(const PriorBook& book) {
    const Outline& outline = draft_->outline;
    std::vector<std::string> responses = draft_->auxiliary;
    for (const Mention& variable : outline.observed) {
      if (!outline.covariates.contains(variable.name)) responses.push_back(variable.name);
    }
    const std::vector<bool> empty = lacking(responses);
    std::vector<bool> unplaced(empty.size());  // for want of a covariate that is fixed
    std::vector<std::string> incomplete;
    for (const std::string& name : outline.covariates) {
      const std::vector<bool> gaps = lacking({name});
      // A frozen study has such a prior, and so keeps its model whatever cells other data lack.
      bool is_modelled =
          book.has(fmt::format("{0}~~{0}{1}", name, draft_->is_between_only(name) ? ".l2" : ""));
      for (std::size_t row = 0; row < gaps.size(); ++row)
        is_modelled = is_modelled || (gaps[row] && !empty[row]);
      if (is_modelled) incomplete.push_back(name);
      for (std::size_t row = 0; row < gaps.size() && !is_modelled; ++row)
        unplaced[row] = unplaced[row] || gaps[row];
    }
    std::vector<bool> dropped = lacking(incomplete);
    for (std::size_t row = 0; row < dropped.size(); ++row)
      dropped[row] = empty[row] && (unplaced[row] || (dropped[row] && !study_->keeps_empty_rows));
    drop(dropped, "no observed response");
    return {incomplete.begin(), incomplete.end()};
  }

  void number_groups() {
    std::vector<std::string>& labels = draft_->model->group_labels;
    if (study_->group.empty()) {
      if (study_->group_label.size() + study_->group_equal.size() + study_->group_partial.size() == 0) return;
      draft_->fail("group_equal, group_partial and group_label need group, the column that splits the rows");
    }
    const Variable groups = read_grouping(*table_, column(study_->group));
    const auto is_empty = [&](const std::string& label) {
      return std::ranges::count(groups.levels, label) == 0;
    };
    for (const SourceText& label : study_->group_label) {
      if (is_empty(label.text)) label.fail(0, "this group has no usable row.");
    }
    std::erase_if(labels, is_empty);
    std::vector<int> rows;
    rows.reserve(groups.codes.size());
    for (const int level : groups.codes)
      rows.push_back(static_cast<int>(std::ranges::find(labels, groups.levels[level]) - labels.begin()));
    std::vector<std::string> described;
    study_->group_label.clear();
    for (int group = 0; group < std::ssize(labels); ++group) {
      if (std::ranges::count(rows, group) == 1) {
        const auto row = static_cast<std::size_t>(std::ranges::find(rows, group) - rows.begin());
        throw InputError(fmt::format("{}: {} is a group of one row. Is it misspelt?",
                                     table_->place(column(study_->group), row), in_quotes(labels[group])));
      }
      study_->group_label.push_back({labels[group], "group_label"});
      described.push_back(fmt::format("{} ({}{} rows)", in_quotes(labels[group]),
                                      group == 0 ? "" : fmt::format(".g{}, ", group + 1),
                                      std::ranges::count(rows, group)));
    }
    draft_->note(fmt::format("Groups: {}.", fmt::join(described, ", ")));
    draft_->spec.groups = static_cast<int>(labels.size());
    if (labels.size() > 1) draft_->spec.row_groups = std::move(rows);
  }

  // Blocks go to the groups that their headings name or, if any names none, in order.
  void assign_blocks() {
    const Outline& outline = draft_->outline;
    const std::vector<Mention>& headings = outline.group_headings;
    const std::vector<std::string>& labels = draft_->model->group_labels;
    if (!headings.empty() && std::ssize(headings) != draft_->spec.groups) {
      outline.source.fail(headings[0].offset,
                          fmt::format("the model has statements for {} group{}, but the data have {}.{}",
                                      headings.size(), headings.size() == 1 ? "" : "s", draft_->spec.groups,
                                      labels.empty() ? " Name their column as group." : ""));
    }
    const auto place = [&](const std::string& label) {
      return std::ranges::find(headings, label, &Mention::name) - headings.begin();
    };
    const bool by_label = !labels.empty() && std::ranges::all_of(labels, [&](const std::string& label) {
      return place(label) < std::ssize(headings);
    });
    for (int group = 0; group < draft_->spec.groups; ++group) {
      const std::ptrdiff_t written = by_label ? place(labels[group]) : (headings.empty() ? 0 : group);
      if (!headings.empty() && !by_label && !labels.empty()) {
        draft_->note(fmt::format("The statements under group: {} are for {}.", headings[group].name,
                                 in_quotes(labels[group])));
      }
      for (int level = 0; level < outline.levels; ++level)
        draft_->blocks.push_back(&outline.blocks[(written * outline.levels) + level]);
    }
  }

  SemDraft* draft_;
  Study* study_;
  Table* table_;
  std::vector<std::string> columns_;
};

}  // namespace

std::set<std::string> read_rows(SemDraft& draft, const PriorBook& book) {
  return RowReader(draft).read(book);
}

}  // namespace calibrant
