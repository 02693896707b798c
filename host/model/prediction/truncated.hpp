// A row's distribution, cut to a range.
#pragma once

#include "kernels/families/catalogue.hpp"

namespace calibrant {

class Truncated {
 public:
  // Keeps lower < y <= upper. Either may be infinite.
  Truncated(const kernels::RowDistribution& whole, double lower, double upper);

  // These are NaN if the range has no mass.
  [[nodiscard]] double mean() const;
  [[nodiscard]] double quantile(double probability) const;

 private:
  // The whole distribution's.
  [[nodiscard]] double log_odds_below(double value) const;
  // Of the mass in the range, between the points with these log odds.
  [[nodiscard]] double share_between(double low_odds, double high_odds) const;
  [[nodiscard]] double density(double value) const;
  // Over which the density changes much, near the centre.
  [[nodiscard]] double width() const;
  // The integrals of (y - centre) from the centre to one end.
  [[nodiscard]] double summed_moment(double end) const;
  [[nodiscard]] double integrated_moment(double end) const;

  kernels::RowDistribution whole_;
  kernels::FamilyTraits traits_;
  double least_;  // the whole distribution's own bounds
  double most_;
  double lower_;
  double upper_;
  double lower_odds_;
  double upper_odds_;
  double log_mass_;
  double whole_mean_;
  double centre_;  // the point of the range nearest to the whole mean
};

}  // namespace calibrant
