// The table of likelihood families as the host sees it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/families/link.hpp"

namespace calibrant::kernels {

struct FamilyInfo {
  std::string_view name;     // as brms spells it
  std::string_view support;  // the responses it allows, in words
  std::vector<FamilyParameter>
      parameters;                   // mu first, then in brms's order; only mu unless the kind is plain
  std::vector<LinkFunction> links;  // that mu may have
  FamilyTraits traits;
  bool (*allows)(double response, double trials);
  double (*rough)(double response, double trials);  // a finite guess at mu, on its working scale
  bool uses_second = false;                         // of the two numbers in a response's working form
};

// A family's index here is the number that model descriptions carry.
const std::vector<FamilyInfo>& likelihood_families();

std::string_view link_name(LinkFunction link);
std::optional<LinkFunction> find_link(std::string_view name);

// The parameter that has this linear predictor, on its working scale; and back.
double to_working_scale(LinkFunction link, WorkingScale scale, double predictor);
double from_working_scale(LinkFunction link, WorkingScale scale, double working);

// One row's distribution in a plain family.
struct RowDistribution {
  int family = 0;
  std::span<const double> parameters;  // on their working scales
  double trials = 1;

  [[nodiscard]] double mean() const;
  [[nodiscard]] double log_density(double response) const;
  // Of Y <= response. Only for a family that has tails.
  [[nodiscard]] double log_odds_below(double response) const;
  // Fills `out`. Each (seed, stream, substream) has its own random numbers.
  void draw(std::uint64_t seed, std::int64_t stream, int substream, std::span<double> out) const;
};

}  // namespace calibrant::kernels
