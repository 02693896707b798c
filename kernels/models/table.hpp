// The kernels for each kind of description.
#pragma once

#include "kernels/models/regression/collapsed.hpp"
#include "kernels/models/regression/rows.hpp"
#include "kernels/models/sem/sem_model.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

inline CollapsedRegression model_for(const CollapsedRegressionDescription& description) {
  return {{description}};
}
inline RowRegression model_for(const RowRegressionDescription& description) { return {{description}}; }

inline SemModel<NormalMethod> model_for(const NormalSemDescription& description) { return {description}; }
inline SemModel<GridMethod> model_for(const GridSemDescription& description) { return {description}; }
inline SemModel<SequentialMethod> model_for(const SequentialSemDescription& description) {
  return {description};
}

// Whether a pack of chains can share one density, and whether one chain can fill the lanes alone.
template <class Model>
inline constexpr bool kPacksChains =
    !std::is_same_v<Model, SemModel<GridMethod>> && !std::is_same_v<Model, SemModel<SequentialMethod>>;
template <class Model>
inline constexpr bool kFillsLanes =
    std::is_base_of_v<RowRegressionDescription, Model> || std::is_base_of_v<SemDescription, Model>;

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
