#include "host/model/analysis/row_block.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace calibrant {

RowBlock::RowBlock(const SemSpec& spec, std::span<const std::vector<int>> units,
                   std::span<const int> patterns, int draws)
    : within_(spec, group_of(spec, units[0][0]), 0),
      between_(spec, group_of(spec, units[0][0]), 1),
      units_(static_cast<int>(units.size())) {
  std::map<int, std::pair<std::vector<int>, std::vector<int>>> rows_and_units;
  for (int unit = 0; unit < units_; ++unit) {
    for (const int row : units[unit]) {
      rows_and_units[patterns[row]].first.push_back(row);
      rows_and_units[patterns[row]].second.push_back(unit);
    }
  }
  for (auto& [pattern, members] : rows_and_units) {
    RowBatch batch(within_, std::move(members.first));
    if (batch.unknown().empty() && spec.levels() == 1) continue;
    DrawLog log(batch.unknown(), batch.rows(), draws);
    rows_.push_back({std::move(batch), std::move(members.second), std::move(log)});
  }
  if (spec.levels() == 2) batch_clusters(units, draws);
}

void RowBlock::batch_clusters(std::span<const std::vector<int>> units, int draws) {
  std::vector<std::vector<int>> sizes(units_, std::vector<int>(rows_.size()));
  for (std::size_t pattern = 0; pattern < rows_.size(); ++pattern) {
    for (const int unit : rows_[pattern].units) ++sizes[unit][pattern];
  }
  std::map<std::vector<int>, std::vector<int>> alike;
  for (int unit = 0; unit < units_; ++unit) alike[sizes[unit]].push_back(unit);
  for (const auto& [shared_sizes, places] : alike) {
    std::vector<std::vector<int>> members;
    std::vector<int> clusters;
    for (const int unit : places) {
      members.push_back(units[unit]);
      clusters.push_back(within_.spec().row_clusters[units[unit].front()]);
    }
    ClusterBatch batch(within_, between_, members);
    DrawLog log(batch.unknown(), clusters, draws);
    clusters_.push_back({std::move(batch), places, shared_sizes, std::move(log)});
  }
}

Dense RowBlock::draw_clusters(std::span<const double> values, Noise& noise) {
  const int responses = within_.spec().first_factor();
  std::vector<Dense> precisions;
  Dense pulls(units_, responses);
  for (const Rows& rows : rows_) {
    RowBatch::Evidence evidence = rows.batch.evidence();
    const Dense by_row = transposed(evidence.pulls);
    for (int row = 0; row < by_row.rows(); ++row) add_scaled(pulls.row(rows.units[row]), 1, by_row.row(row));
    precisions.push_back(std::move(evidence.precision));
  }
  const ReducedForm form = between_.reduce(values);
  Dense parts(units_, responses);
  for (Clusters& clusters : clusters_) {
    Dense precision(responses, responses);
    for (std::size_t pattern = 0; pattern < precisions.size(); ++pattern) {
      if (clusters.sizes[pattern] > 0)
        add_scaled(precision.cells(), clusters.sizes[pattern], precisions[pattern].cells());
    }
    const Drawn drawn =
        clusters.batch.draw(form, precision, transposed(select(pulls, clusters.units)), noise);
    clusters.log.add(drawn);
    for (int place = 0; place < drawn.values.columns(); ++place) {
      for (int response = 0; response < responses; ++response)
        parts(clusters.units[place], response) = drawn.values(response, place);
    }
  }
  return parts;
}

void RowBlock::add_draw(std::span<const double> values, Noise& noise) {
  const ReducedForm form = within_.reduce(values);
  for (Rows& rows : rows_) rows.batch.begin(values, form, noise);
  if (clusters_.empty()) {
    for (Rows& rows : rows_) rows.log.add(rows.batch.draw(nullptr, noise));
    return;
  }
  const Dense parts = draw_clusters(values, noise);
  for (Rows& rows : rows_) {
    const Dense own_parts = transposed(select(parts, rows.units));
    rows.log.add(rows.batch.draw(&own_parts, noise));
  }
}

std::vector<Prediction> RowBlock::row_predictions(std::span<const int> imputed) const {
  std::vector<Prediction> found;
  for (const Rows& rows : rows_) rows.log.summarise(within_.spec(), imputed, found);
  return found;
}

std::vector<Prediction> RowBlock::cluster_predictions() const {
  std::vector<Prediction> found;
  for (const Clusters& clusters : clusters_) clusters.log.summarise(within_.spec(), {}, found);
  std::erase_if(found, [&](const Prediction& part) { return part.variable < within_.spec().first_factor(); });
  return found;
}

}  // namespace calibrant
