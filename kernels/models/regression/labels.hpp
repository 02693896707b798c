// The order of a mixture's components.
//
// Where they have the same form, a chain ignores the order and each draw is relabelled, so it passes freely
// where two intercepts cross. The priors then belong to the sorted labels: a step in the density, with no
// gradient.
#pragma once

#include "kernels/models/regression/description.hpp"
#include "kernels/priors/prior.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

template <class Real>
struct ComponentLabels {
  const RegressionDesign& design;
  const ResponseModel& response;

  [[nodiscard]] CALIBRANT_INLINE int count() const { return response.components.count; }
  [[nodiscard]] CALIBRANT_INLINE int width() const { return response.labels.count / count(); }
  [[nodiscard]] CALIBRANT_INLINE int parameter(int component, int index) const {
    return design.labels[response.labels.first + component * width() + index];
  }

  // 0 where the intercepts ascend, and more elsewhere.
  [[nodiscard]] CALIBRANT_INLINE Real disorder(const Real* parameters) const {
    Real found = lift<Real>(0);
    for (int later = 1; later < count() && response.ordered; ++later) {
      found += select(
          parameters[design.intercept(response, later)] < parameters[design.intercept(response, later - 1)],
          lift<Real>(1), lift<Real>(0));
    }
    return found;
  }

  // How much higher the log prior is once the labels are sorted; NaN if they cannot be.
  [[nodiscard]] CALIBRANT_OUTLINE Real log_step(const Real* parameters) const {
    const auto unsorted = disorder(parameters) > lift<Real>(0);
    Real step = lift<Real>(response.labels.count == 0 ? kNaN : 0);
    for (int component = 0; component < count() && any(unsorted); ++component) {
      const Real rank = rank_of(parameters, component);
      for (int index = 0; index < width(); ++index) {
        if (parameter(component, index) >= design.parameters.count()) break;
        const Real value = parameters[parameter(component, index)];
        for (int label = 0; label < count(); ++label) {
          const Real share = select(rank == lift<Real>(label), lift<Real>(1), lift<Real>(0));
          step += (share - lift<Real>(label == component ? 1 : 0)) *
                  log_prior_of(design.parameters[parameter(label, index)], value).value;
        }
      }
    }
    return select(unsorted, step, lift<Real>(0));
  }

  // With their effects, which follow the parameters. By the calling member alone. Components of different
  // forms exchange only their intercepts.
  CALIBRANT_HD void sort(Real* parameters) const {
    const auto exchange_at = [&](int one, int other) {
      const Real held = parameters[one];
      parameters[one] = parameters[other];
      parameters[other] = held;
    };
    while (disorder(parameters) > 0) {
      for (int later = 1; later < count(); ++later) {
        const int high = design.intercept(response, later);
        const int low = design.intercept(response, later - 1);
        if (!(parameters[high] < parameters[low])) continue;
        if (width() == 0) exchange_at(low, high);
        for (int index = 0; index < width(); ++index)
          exchange_at(parameter(later - 1, index), parameter(later, index));
      }
    }
  }

 private:
  [[nodiscard]] CALIBRANT_INLINE Real rank_of(const Real* parameters, int component) const {
    const Real own = parameters[design.intercept(response, component)];
    Real rank = lift<Real>(0);
    for (int other = 0; other < count(); ++other) {
      const Real theirs = parameters[design.intercept(response, other)];
      rank += select(other < component ? theirs <= own : theirs < own, lift<Real>(1), lift<Real>(0));
    }
    return rank;
  }
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
