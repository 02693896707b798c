// From a collapsed regression's responses to the statistics of its strata.
#pragma once

#include "kernels/models/model.hpp"
#include "kernels/models/regression/strata.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// Takes the stratum's projections out of a padded vector over its units. They are stored `step` apart.
template <class Team>
CALIBRANT_HD void project_out(const Team& team, const CollapsedRegressionDescription& model,
                              const Stratum& stratum, double* units, double* projections, int step) {
  for (int axis = 0; axis < stratum.axes; ++axis) {
    const double* basis = model.bases.data + stratum.first_basis + offset(axis, padded(stratum.units));
    const double length = dot(team, basis, units, stratum.units);
    for_strips(team, stratum.units,
               [&](auto strip) { strip.store(units, strip.load(units) - length * strip.load(basis)); });
    once(team, [&] { projections[offset(axis, step)] = length; });
  }
}

// Writes the normal responses, less any offset and over any errors, and returns the likelihood's constant.
template <class Team>
CALIBRANT_HD double standardise_rows(const Team& team, const CollapsedRegressionDescription& model,
                                     const double* y, double* out) {
  const bool logarithmic = model.components[0].traits.logarithmic;
  const int errors = model.responses[0].errors;
  double constant = 0;
  for_each(team, model.stride(), [&](int row) {
    out[row] = 0;
    if (row >= model.shape.rows) return;
    const double working = logarithmic ? log(y[row]) : y[row];
    out[row] = working - model.known_or(model.predictors[0].offset, row, 0);
    if (logarithmic) constant -= working;
    if (errors < 0) return;
    out[row] /= model.known_row(errors)[row];
    constant -= log(model.known_row(errors)[row]);
  });
  return team.total(constant) - 0.5 * kLogTwoPi * model.shape.rows;
}

// `spare` has room for the rows, and for each effect's padded row of levels. False if rounding has wiped out
// the noise.
template <class Team>
CALIBRANT_OUTLINE bool summarise_strata(const Team& team, const CollapsedRegressionDescription& model,
                                        const double* y, double* spare, const StrataStatistics<double>& out) {
  const int size = model.size;
  const double constant = standardise_rows(team, model, y, spare);
  const double squares = dot(team, spare, spare, model.shape.rows);
  for_each(team, size > 0 ? model.terms[0].levels.count : 0, [&](int level) {
    const Range members = model.members_of(model.terms[0], level);
    for (int i = 0; i < size; ++i) {
      const auto basis = [&](int member) { return model.level_bases[offset(member, size) + i]; };
      const double length = series(members.first, members.end(),
                                   [&](int member) { return basis(member) * spare[model.members[member]]; });
      for (int member = members.first; member < members.end(); ++member)
        spare[model.members[member]] -= length * basis(member);
      out.levels[level * size + i] = length;
    }
  });
  project_out(team, model, model.within, spare, out.projections, 1);
  const double remainder = dot(team, spare, spare, model.shape.rows);
  once(team, [&] {
    *out.constant = constant;
    *out.within_remainder = remainder;
  });
  for (int index = 0; index < model.strata.count(); ++index) {
    const Stratum& stratum = model.strata[index];
    const Matrix<double> units{spare, padded(stratum.units)};
    const Matrix<double> left{out.remainders + offset(index, size * size), size};
    for (int i = 0; i < size; ++i) {
      for_each(team, units.stride, [&](int unit) {
        units[i][unit] =
            unit < stratum.units ? out.levels[model.stratum_levels[stratum.first_unit + unit] * size + i] : 0;
      });
      project_out(team, model, stratum, units[i], out.projections + stratum.first_line + i, size);
      for (int j = 0; j <= i; ++j) {
        const double product = dot(team, units[i], units[j], stratum.units);
        once(team, [&] { left[i][j] = left[j][i] = product; });
      }
    }
  }
  return model.sigma < 0 || model.within_degrees <= model.predictors[0].columns.count ||
         remainder > square(kFinestNoise) * squares;
}

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
