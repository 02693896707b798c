// Some rows of one group, in whole clusters, taken through every posterior draw.
#pragma once

#include <span>
#include <vector>

#include "host/model/analysis/cluster_batch.hpp"
#include "host/model/analysis/draw_log.hpp"
#include "host/model/analysis/row_batch.hpp"

namespace calibrant {

class RowBlock {
 public:
  // `units` are clusters' rows, or single rows, and `patterns` numbers each row's pattern of missing cells.
  RowBlock(const SemSpec& spec, std::span<const std::vector<int>> units, std::span<const int> patterns,
           int draws);
  RowBlock(const RowBlock&) = delete;
  RowBlock& operator=(const RowBlock&) = delete;

  void add_draw(std::span<const double> values, Noise& noise);
  [[nodiscard]] std::vector<Prediction> row_predictions(std::span<const int> imputed) const;
  [[nodiscard]] std::vector<Prediction> cluster_predictions() const;

 private:
  struct Rows {
    RowBatch batch;
    std::vector<int> units;  // of each row
    DrawLog log;
  };
  struct Clusters {
    ClusterBatch batch;
    std::vector<int> units;
    std::vector<int> sizes;  // a cluster's count of rows in each of `rows_`
    DrawLog log;
  };

  void batch_clusters(std::span<const std::vector<int>> units, int draws);
  // The clusters' parts of the responses, a row for each unit.
  Dense draw_clusters(std::span<const double> values, Noise& noise);

  Equations within_;
  Equations between_;
  int units_;
  std::vector<Rows> rows_;
  std::vector<Clusters> clusters_;
};

}  // namespace calibrant
