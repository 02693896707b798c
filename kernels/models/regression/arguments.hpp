// From the predictors and parameters to what a family's passes read, and from their slopes back.
#pragma once

#include "kernels/families/passes.hpp"
#include "kernels/models/regression/predictors.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

template <class Real>
CALIBRANT_INLINE auto* as_scalars(Real* array) {
  using Scalar = ScalarOf<std::remove_const_t<Real>>;
  return reinterpret_cast<std::conditional_t<std::is_const_v<Real>, const Scalar, Scalar>*>(array);
}

template <class Real, class Team>
CALIBRANT_INLINE Share<WideOf<Team, Real>> share_of(const Team& team, int rows) {
  using Strip = StripOf<Team, Real>;
  using Wide = WideOf<Team, Real>;
  const int count = strips_in<Team, Real>(rows);
  return {team.rank(), team.size(), count,
          Strip{(count - 1) * Strip::kWidth}.within(rows, lift<Wide>(1), lift<Wide>(0))};
}

template <class Real>
class SlotArguments {
 public:
  CALIBRANT_INLINE SlotArguments(Arena& arena, const RegressionDesign& design)
      : design_(design),
        predictors_(arena, design),
        spares_(take_rows<Real>(arena, design.needs_spares ? 3 * design.slots.count() : 0, design)) {}

  [[nodiscard]] CALIBRANT_INLINE const Predictors<Real>& predictors() const { return predictors_; }
  // Each row's derivative on the working scale, for a response with row weights.
  [[nodiscard]] CALIBRANT_INLINE Real* row_slopes(int slot) const { return spares_[3 * slot]; }

  template <class Team>
  CALIBRANT_OUTLINE Argument<WideOf<Team, Real>> set(const Team& team, const ResponseModel& response,
                                                     int index, const Real* parameters) const {
    using Wide = WideOf<Team, Real>;
    const FamilySlot& slot = design_.slots[index];
    Argument<Wide> argument;
    if (slot.predictor >= 0) {
      argument.by_row = as_scalars(predictors_.values()[slot.predictor]);
      argument.slopes = as_scalars(predictors_.slopes()[slot.predictor]);
    } else {
      argument.constant =
          apply_link(LinkFunction::identity, slot.scale, Wide(parameters[slot.parameter])).value;
    }
    if (response.row_weights >= 0) argument.slopes = as_scalars(row_slopes(index));
    if (!is_converted(response, index)) return argument;
    predictors_.each(team, [&](auto rows) {
      Sloped<Wide> at{argument.constant, lift<Wide>(1)};
      if (slot.predictor >= 0)
        at = apply_link(slot.link, slot.scale, rows.load(predictors_.values()[slot.predictor]));
      if (takes_errors(response, index)) {
        const Wide own = exp(at.value + at.value);
        const Wide variance = own + square(rows.load(design_.known_row(response.errors)));
        at = {lift<Wide>(0.5) * log(variance), at.slope * own / variance};
      }
      rows.store(converted(index), at.value);
      rows.store(rates(index), rows.within(design_.shape.rows, at.slope, lift<Wide>(0)));
    });
    argument.by_row = as_scalars(converted(index));
    return argument;
  }

  template <class Team>
  CALIBRANT_INLINE Arguments<WideOf<Team, Real>> set_all(const Team& team, const ResponseModel& response,
                                                         const ComponentModel& component,
                                                         const Real* parameters) const {
    Arguments<WideOf<Team, Real>> arguments;
    for (int k = 0; k < component.slots.count; ++k) {
      arguments[k] = set(team, response, component.slots.first + k, parameters);
    }
    return arguments;
  }

  // Leaves the derivative in the slot's predictor, or sets the one in its parameter. `total` is the member's
  // sum of the rows' slopes, for a response with no row weights.
  template <class Team>
  CALIBRANT_OUTLINE void pull_back(const Team& team, const ResponseModel& response, int index,
                                   WideOf<Team, Real> total, const Real* parameters,
                                   Real* parameter_slopes) const {
    using Wide = WideOf<Team, Real>;
    const FamilySlot& slot = design_.slots[index];
    const bool scaled = is_converted(response, index);
    if (scaled || response.row_weights >= 0) {
      Real* out = slot.predictor < 0 ? nullptr : predictors_.slopes()[slot.predictor];
      const Real* from = response.row_weights >= 0 ? row_slopes(index) : out;
      total = lift<Wide>(0);
      predictors_.each(team, [&](auto rows) {
        const Wide slope = scaled ? rows.load(from) * rows.load(rates(index)) : rows.load(from);
        total += slope;
        if (out != nullptr) rows.store(out, slope);
      });
    }
    if (slot.predictor >= 0) return;
    const Real slope = team.total(
        total * apply_link(LinkFunction::identity, slot.scale, Wide(parameters[slot.parameter])).slope);
    once(team, [&] { parameter_slopes[slot.parameter] = slope; });
  }

 private:
  [[nodiscard]] CALIBRANT_INLINE Real* converted(int slot) const { return spares_[3 * slot + 1]; }
  [[nodiscard]] CALIBRANT_INLINE Real* rates(int slot) const { return spares_[3 * slot + 2]; }

  [[nodiscard]] CALIBRANT_INLINE bool takes_errors(const ResponseModel& response, int index) const {
    bool found = false;
    for (int k = 0; k < response.components.count && response.errors >= 0; ++k) {
      found = found || index == design_.component(response, k).slots.first + 1;
    }
    return found;
  }
  [[nodiscard]] CALIBRANT_INLINE bool is_converted(const ResponseModel& response, int index) const {
    const FamilySlot& slot = design_.slots[index];
    return (slot.predictor >= 0 && !is_native(slot.link, slot.scale)) || takes_errors(response, index);
  }

  const RegressionDesign& design_;
  Predictors<Real> predictors_;
  Matrix<Real> spares_;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
