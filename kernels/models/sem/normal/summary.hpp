// Writes the records of continuous data.
#pragma once

#include "kernels/models/model.hpp"
#include "kernels/models/sem/normal/records.hpp"
#include "kernels/models/sem/row_patterns.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// Complete rows come first, since they can share their algebra.
CALIBRANT_OUTLINE inline void write_cluster(const GroupData& data, Range members,
                                            const ClusterRecord<double>& out) {
  const int size = out.sizes.size;
  const int within = data.model.paths.within;
  const auto is_complete = [&](int member) {
    int v = 0;
    while (v < within && !is_gap(data(member, v))) ++v;
    return v == within;
  };
  int complete = 0;
  for (int member = members.first; member < members.end(); ++member) complete += is_complete(member) ? 1 : 0;
  *out.start = members.count;
  for (int v = 0; v < size; ++v) {
    out.seen_within()[v] = 0;
    out.seen()[v] = v >= within && !is_gap(data(members.first, v)) ? 1 : 0;
  }
  int next_complete = 0;
  int next_other = complete;
  for (int member = members.first; member < members.end(); ++member) {
    const int row = is_complete(member) ? next_complete++ : next_other++;
    out.run(row) = row < complete ? complete - row : 1;
    for (int term = 0; term < out.sizes.width; ++term) {
      const double cell = data(member, term);
      out.cells(row)[term] = is_gap(cell) ? 0 : cell;
      if (term < size) out.mask(row)[term] = term < within && !is_gap(cell) ? 1 : 0;
      if (term < within && !is_gap(cell)) out.seen_within()[term] = out.seen()[term] = 1;
    }
  }
}

class NormalSummary {
 public:
  CALIBRANT_HD NormalSummary(Arena& arena, const SemDescription& model)
      : model_(model),
        sizes_{model.paths.visible.count(), model.paths.width()},
        patterns_(arena, model.rows.has_missing ? model.shape.rows : 0),
        terms_(take_matrix<double>(arena, sizes_.width, model.shape.rows + kPadding)),
        root_(take_matrix<double>(arena, sizes_.width, sizes_.width)),
        cluster_means_(take_matrix<double>(arena, model.shape.clusters, sizes_.width)),
        complete_(arena.take<int>(model.shape.clusters)) {}

  // False if the data have more missing cells than the model made room for.
  template <class Team>
  CALIBRANT_OUTLINE bool write(const Team& team, Responses responses, double* statistics) {
    const GroupData data{model_, responses};
    next_ = statistics;
    end_ = statistics + model_.likelihood_statistics;
    fits_ = true;
    for (const SemGroup& group : model_.rows.groups) {
      if (model_.rows.levels == 1) {
        write_rows(team, data, group.members);
      } else {
        write_levels(team, data, group);
      }
    }
    return fits_;
  }

 private:
  [[nodiscard]] CALIBRANT_INLINE bool has_room(std::ptrdiff_t numbers) {
    fits_ = fits_ && numbers <= end_ - next_;
    return fits_;
  }

  template <class Team>
  CALIBRANT_OUTLINE void write_rows(const Team& team, const GroupData& data, Range members) {
    const bool sorted = model_.rows.has_missing;
    const auto lacks = [&](int row, int v) { return is_gap(data(members.first + row, v)) ? 1 : 0; };
    const int patterns = sorted ? patterns_.find(team, members.count, sizes_.size, lacks) : 0;
    for (int term = 0; term < sizes_.width; ++term) {
      for_each(team, members.count, [&](int place) {
        terms_[term][place] = data(members.first + (sorted ? patterns_.row(place) : place), term);
      });
    }
    const StratumRecord<double> stratum{next_, sizes_};
    write_stratum(team, sizes_, members.count, members.count, sorted);
    int incomplete = 0;
    for (int pattern = 0; pattern < patterns; ++pattern) {
      const int row = patterns_.row(patterns_.start(pattern));
      int missing = 0;
      for (int v = 0; v < sizes_.size; ++v) missing += lacks(row, v);
      const PatternRecord<double> record{next_, sizes_, patterns_.size(pattern), missing};
      if (missing == 0 || !has_room(record.end() - next_)) continue;
      write_pattern(team, record, {terms_.data + patterns_.start(pattern), terms_.stride},
                    [&](int v) { return lacks(row, v) == 1; });
      next_ = record.end();
      ++incomplete;
    }
    if (fits_) once(team, [&] { stratum.patterns() = incomplete; });
  }

  // Centres the terms that have been gathered, and writes their products.
  template <class Team>
  CALIBRANT_OUTLINE void write_stratum(const Team& team, NormalRecords sizes, int rows, int degrees,
                                       bool allow_gaps) {
    if (!has_room(sizes.stratum())) return;
    const StratumRecord<double> record{next_, sizes};
    for (int term = 0; term < sizes.width; ++term) {
      double* cells = terms_[term];
      const auto skipped = [&](int row) { return allow_gaps && is_gap(cells[row]); };
      const double seen =
          allow_gaps ? sum(team, rows, [&](int row) { return skipped(row) ? 0.0 : 1.0; }) : rows;
      const double total = sum(team, rows, [&](int row) { return skipped(row) ? 0.0 : cells[row]; });
      const double centre = term == sizes.size || seen == 0 ? 0 : total / seen;
      for_each(team, rows, [&](int row) { cells[row] = skipped(row) ? 0 : cells[row] - centre; });
      once(team, [&] { record.centres()[term] = centre; });
    }
    cross_products(team, terms_, sizes.width, rows, record.products());
    mirror_lower(team, record.products(), sizes.width);
    once(team, [&] {
      record.count() = degrees;
      record.patterns() = 0;
    });
    next_ = record.end();
  }

  // Many rows give way to the columns of their products' Cholesky factor.
  template <class Team, class Lacks>
  CALIBRANT_HD void write_pattern(const Team& team, const PatternRecord<double>& record, Matrix<double> rows,
                                  Lacks lacks) const {
    const bool factored = record.stand_in_rows() < record.rows;
    if (factored) {
      cross_products(team, rows, sizes_.width, record.rows, root_);
      cholesky(team, root_, sizes_.width);
    }
    once(team, [&] {
      record.start[0] = record.rows;
      record.start[1] = record.missing;
      int listed = 0;
      for (int term = 0; term < sizes_.width; ++term) {
        if (term < sizes_.size && lacks(term)) {
          record.variables()[listed++] = term;
        } else if (factored) {
          double* stand_in = record.stand_ins()[term - listed];
          for (int other = 0; other < sizes_.width; ++other)
            stand_in[other] = other < term ? 0 : root_[other][term];
        }
      }
      for (int row = 0; row < record.rows && !factored; ++row) {
        for (int term = 0; term < sizes_.width; ++term) record.stand_ins()[row][term] = rows[term][row];
      }
    });
  }

  // The stratum within clusters, one for each size, the number of incomplete clusters, then those.
  template <class Team>
  CALIBRANT_OUTLINE void write_levels(const Team& team, const GroupData& data, const SemGroup& group) {
    const Span<Cluster> clusters = model_.rows.clusters;
    for_each(team, group.clusters.count, [&](int index) { average(data, group.clusters.first + index); });
    write_deviations(team, data, group);
    int incomplete = group.clusters.count;
    for (const Range& alike : group.sizes.of(model_.rows.sizes)) {
      int count = 0;
      for (int cluster = alike.first; cluster < alike.end(); ++cluster) {
        if (complete_[cluster] == 0) continue;
        for_each(team, sizes_.width, [&](int term) { terms_[term][count] = cluster_means_[cluster][term]; });
        ++count;
      }
      write_stratum(team, sizes_, count, count, false);
      incomplete -= count;
    }
    if (!has_room(1)) return;
    once(team, [&] { *next_ = incomplete; });
    ++next_;
    for (int cluster = group.clusters.first; cluster < group.clusters.end(); ++cluster) {
      const ClusterRecord<double> record{next_, sizes_, clusters[cluster].members.count};
      if (complete_[cluster] == 1 || !has_room(record.end() - next_)) continue;
      once(team, [&] { write_cluster(data, clusters[cluster].members, record); });
      next_ = record.end();
    }
  }

  CALIBRANT_HD void average(const GroupData& data, int cluster) const {
    const Range members = model_.rows.clusters[cluster].members;
    complete_[cluster] = 1;
    for (int term = 0; term < sizes_.width; ++term) {
      const double mean =
          series(members.first, members.end(), [&](int member) { return data(member, term); }) /
          members.count;
      cluster_means_[cluster][term] = mean;
      if (is_gap(mean)) complete_[cluster] = 0;
    }
  }

  template <class Team>
  CALIBRANT_HD void write_deviations(const Team& team, const GroupData& data, const SemGroup& group) {
    const NormalRecords within{model_.paths.within, model_.paths.within + model_.paths.columns};
    const double degrees = sum(team, group.clusters.count, [&](int index) {
      const int cluster = group.clusters.first + index;
      const Range members = model_.rows.clusters[cluster].members;
      for (int place = 0; place < within.width; ++place) {
        const int term = place < within.size ? place : place + sizes_.size - within.size;
        for (int member = members.first; member < members.end(); ++member) {
          terms_[place][member - group.members.first] =
              complete_[cluster] == 1 ? data(member, term) - cluster_means_[cluster][term] : 0;
        }
      }
      return complete_[cluster] * (members.count - 1.0);
    });
    write_stratum(team, within, group.members.count, static_cast<int>(degrees), false);
  }

  const SemDescription& model_;
  NormalRecords sizes_;
  RowPatterns patterns_;
  Matrix<double> terms_;
  Matrix<double> root_;
  Matrix<double> cluster_means_;
  int* complete_;
  double* next_ = nullptr;
  double* end_ = nullptr;
  bool fits_ = true;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
