// Draws the responses, each after those that predict it.
#pragma once

#include "kernels/models/regression/arguments.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

template <class Team>
class RegressionSimulator {
 public:
  // `noise` is a padded row of scratch.
  CALIBRANT_HD RegressionSimulator(const Team& team, const RegressionDesign& design,
                                   const SlotArguments<double>& slots, const double* parameters,
                                   double* noise)
      : team_(team), design_(design), slots_(slots), parameters_(parameters), noise_(noise) {}

  CALIBRANT_OUTLINE void draw(Random& random, const double* effects, Responses data) const {
    const Predictors<double>& predictors = slots_.predictors();
    for (int index = 0; index < design_.responses.count(); ++index) {
      const ResponseModel& response = design_.responses[index];
      const ComponentModel& last = design_.component(response, response.components.count - 1);
      for (int slot = design_.component(response).slots.first;
           slot < larger(last.slots.end(), last.share + 1); ++slot) {
        const int predictor = design_.slots[slot].predictor;
        if (predictor < 0) continue;
        predictors.set(team_, predictor, parameters_);
        for (const TermModel& term : design_.terms) predictors.add_effects(team_, term, effects, predictor);
      }
      double* out = data[response.data_column];
      draw_rows(response, random, index, out);
      for_each(team_, design_.stride(), [&](int row) {
        if (response.imputed >= 0)
          predictors.completed(response)[row] = row < design_.shape.rows ? out[row] : 0;
        if (response.censored.lower >= 0 && row < design_.shape.rows) censor(response, row, data);
      });
    }
  }

  // Draws the missing cells that predict nothing, from the predictors as they stand. `spare` is a padded row.
  CALIBRANT_OUTLINE void fill_gaps(Random& random, double* spare, double* cells) const {
    for (int index = 0; index < design_.responses.count(); ++index) {
      const ResponseModel& response = design_.responses[index];
      if (response.imputed >= 0 || response.gaps.count == 0) continue;
      Random fresh = random.offshoot();
      draw_rows(response, fresh, index, spare);
      for_each(team_, response.gaps.count, [&](int gap) {
        cells[response.first_cell + gap] = spare[response.gaps.of(design_.gaps)[gap]];
      });
    }
  }

 private:
  using Wide = WideOf<Team>;

  static constexpr int kTries = 50;

  CALIBRANT_INLINE static double at_row(const Argument<Wide>& argument, int row) {
    return argument.by_row == nullptr ? *as_scalars(&argument.constant) : argument.by_row[row];
  }

  // A row has a stream for its component, and one for its response.
  [[nodiscard]] CALIBRANT_INLINE Random stream(const Random& random, int response, int row, int use) const {
    return random.branch((2 * response + use) * design_.shape.rows + row);
  }

  CALIBRANT_OUTLINE void draw_rows(const ResponseModel& response, Random& random, int number,
                                   double* out) const {
    const int rows = design_.shape.rows;
    const ComponentModel& first = design_.component(response);
    if (first.traits.kind != FamilyKind::plain) {
      const FamilySlot& slot = design_.slot(first);
      const Matrix<double> eta = slots_.predictors().values().from_row(slot.predictor);
      return for_each(team_, rows, [&](int row) {
        Random own = stream(random, number, row, 0);
        out[row] = first.traits.kind == FamilyKind::cumulative
                       ? draw_cumulative(slot.link, parameters_ + response.thresholds.first,
                                         response.thresholds.count, eta[0][row], own)
                       : draw_categorical(eta[0] + row, eta.stride, first.slots.count, own);
      });
    }
    // Normal noise is far cheaper in bulk.
    const bool bulk = first.traits.normal && response.components.count == 1 && response.truncation.lower < 0;
    if (bulk) random.fill_normal(team_, noise_, rows);
    if (response.components.count > 1) choose_components(response, random, number);
    for (int index = 0; index < response.components.count; ++index) {
      const ComponentModel& component = design_.component(response, index);
      const Arguments<Wide> arguments = slots_.set_all(team_, response, component, parameters_);
      for_each(team_, rows, [&](int row) {
        if (response.components.count > 1 && noise_[row] != index) return;
        const Point<double> at{at_row(arguments[0], row), at_row(arguments[1], row),
                               at_row(arguments[2], row)};
        double y = 0;
        if (bulk) {
          y = at[0] + exp(at[1]) * noise_[row];
          if (first.traits.logarithmic) y = exp(y);
        } else {
          y = draw_within_bounds(response, component, row, at, stream(random, number, row, 0));
        }
        out[row] = allows(component.family, y, design_.known_or(response.trials, row, 1)) ? y : kNaN;
      });
    }
  }

  // Leaves each row's in the noise: the one whose share is highest after Gumbel noise is added to each.
  CALIBRANT_HD void choose_components(const ResponseModel& response, const Random& random, int number) const {
    std::array<Argument<Wide>, kMostMixedComponents> shares;
    for (int k = 0; k < response.components.count; ++k) {
      shares[k] = slots_.set(team_, response, design_.component(response, k).share, parameters_);
    }
    for_each(team_, design_.shape.rows, [&](int row) {
      Random own = stream(random, number, row, 1);
      std::array<double, kMostMixedComponents> odds{};
      for (int k = 1; k < response.components.count; ++k)
        odds[k - 1] = at_row(shares[k], row) - at_row(shares[0], row);
      const double chosen = draw_categorical(odds.data(), 1, response.components.count - 1, own);
      noise_[row] = is_gap(chosen) ? 0 : chosen;
    });
  }

  [[nodiscard]] CALIBRANT_OUTLINE double draw_within_bounds(const ResponseModel& response,
                                                            const ComponentModel& component, int row,
                                                            const Point<double>& at, Random random) const {
    const double trials = design_.known_or(response.trials, row, 1);
    const double lower = design_.known_or(response.truncation.lower, row, -kInfinity);
    const double upper = design_.known_or(response.truncation.upper, row, kInfinity);
    for (int attempt = 0; attempt < kTries; ++attempt) {
      const double y = draw_response(component.family, at.data(), trials, random);
      if (!isfinite(y) || (y > lower && y <= upper)) return y;
    }
    const auto odds = [&](double y) {
      const Wide found =
          odds_below(component.family, Wide(y), Wide(trials), {Wide(at[0]), Wide(at[1]), Wide(at[2])}).value;
      return *as_scalars(&found);
    };
    const double y = bisect(odds, odds_between(odds(lower), odds(upper), random.uniform()), lower, upper);
    return component.traits.discrete ? std::floor(y) : y;
  }

  // The log odds of a chance this `share` of the way between two others, worked out in the nearer tail.
  CALIBRANT_HD static double odds_between(double low, double high, double share) {
    const double side = low > 0 ? -1 : 1;
    const auto log_tail = [&](double odds) {
      return smaller(side * odds, 0.0) - std::log1p(exp(-abs(odds)));
    };
    const double far = log_tail(side > 0 ? low : high);
    const double near = log_tail(side > 0 ? high : low);
    const double chosen = near + log(share + (1 - share) * exp(far - near));
    return side * (chosen - log(-std::expm1(chosen)));
  }

  // The least y whose odds reach the target. Halving its asinh resolves every magnitude alike.
  template <class Odds>
  CALIBRANT_HD static double bisect(Odds odds, double target, double lower, double upper) {
    constexpr double kFinest = 1e-100;
    constexpr double kLargest = 1e100;
    lower = larger(lower, -kLargest);
    upper = smaller(upper, +kLargest);
    for (int round = 0; round < 60; ++round) {
      const double middle =
          kFinest * std::sinh(0.5 * (std::asinh(lower / kFinest) + std::asinh(upper / kFinest)));
      if (middle > lower && middle < upper) (odds(middle) < target ? lower : upper) = middle;
    }
    return isfinite(target) ? upper : kNaN;
  }

  CALIBRANT_HD void censor(const ResponseModel& response, int row, Responses data) const {
    double& y = data[response.data_column][row];
    const double left = design_.known_or(response.censoring_rule.lower, row, -kInfinity);
    const double right = design_.known_or(response.censoring_rule.upper, row, kInfinity);
    const double width = response.censoring_interval;
    const double code = y <= left ? -1 : y > right ? 1 : width > 0 ? 2 : 0;
    double end = y = code == -1 ? left : code == 1 ? right : y;
    if (code == 2) {
      const double multiple = std::ceil(y / width);
      y = larger((multiple - 1) * width, left);
      end = smaller(right, multiple * width);
    }
    data[response.data_column + 1][row] = code;
    data[response.data_column + 2][row] = end;
  }

  const Team& team_;
  const RegressionDesign& design_;
  const SlotArguments<double>& slots_;
  const double* parameters_;
  double* noise_;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
