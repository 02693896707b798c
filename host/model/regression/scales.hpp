// How large a regression's parameters can plausibly be, judged from its responses.
#pragma once

#include <string>

#include "host/model/priors/book.hpp"
#include "host/model/regression/family.hpp"
#include "host/model/regression/spec.hpp"

namespace calibrant {

// On the scale of a linear predictor.
struct PredictorScales {
  double centre = 0;
  double intercept = 0;  // the SDs of the default priors; the last two are for a step in a column
  double slope = 0;
  double spread = 0;
  // The SD that the slopes and group effects may add up to in any row, where simulations would otherwise
  // leave the range of doubles.
  double reach = kernels::kInfinity;
  // Whether `slope` and `spread` already cover `centre` in a formula with no intercept.
  bool covers_centre = false;
};

// One component of a response.
class ResponseScales {
 public:
  // A planned response has no values to go by, and gets unit scales. `offset` is that of mu.
  ResponseScales(const ComponentChoice& component, const RegressionResponse& response,
                 std::span<const double> offset, bool has_intercept, bool is_planned);

  // For the linear predictor of one of the family's parameters; -1 is the share in a mixture.
  [[nodiscard]] PredictorScales predictor(int parameter) const;
  // For a parameter without a predictor. Empty where the data do not vary enough to give one.
  [[nodiscard]] std::string prior(int parameter) const;

 private:
  struct Guess {
    std::string prior;
    double typical = 1;  // on the parameter's own scale
    double width = 1;    // on its working scale
  };

  void summarise(const RegressionResponse& response, std::span<const double> offset);
  [[nodiscard]] Guess guess(int parameter) const;
  [[nodiscard]] PredictorScales mean_scales() const;
  [[nodiscard]] PredictorScales log_scales(double centre) const;
  [[nodiscard]] double linear_size() const;

  const ComponentChoice* component_;
  const kernels::FamilyInfo* family_;
  bool in_mixture_;
  bool has_intercept_;
  MeanAndSd working_{0, 1};    // of rough guesses at mu on its working scale, less any offset on that scale
  MeanAndSd natural_{1, 0.5};  // of the responses on the scale of mu
  double offset_ = 0;          // a typical one
  double least_ = 0.5;
};

// Of the values that are not NaN.
MeanAndSd moments_of_present(std::vector<double> values);

}  // namespace calibrant
