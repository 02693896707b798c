// Sparse linear equations, solved one at a time.
#pragma once

#include <cstddef>
#include <map>

namespace calibrant {

// constant + the sum of weight * unknown
struct LinearForm {
  double constant = 0;
  std::map<std::size_t, double> weights;  // none is 0

  // What cancels to within rounding becomes exactly 0.
  void add(const LinearForm& other, double factor = 1);
};

class LinearSystem {
 public:
  // The form in the unknowns that are not yet solved for.
  [[nodiscard]] LinearForm reduced(const LinearForm& form) const;
  // Adds the equation `form` = 0. The form is reduced, and has `unknown`.
  void solve(LinearForm form, std::size_t unknown);
  // Adds the equation, or returns false if its weights follow from those of the earlier ones.
  bool add_if_independent(const LinearForm& form);

  [[nodiscard]] const std::map<std::size_t, LinearForm>& solutions() const { return solutions_; }

 private:
  std::map<std::size_t, LinearForm> solutions_;
};

}  // namespace calibrant
