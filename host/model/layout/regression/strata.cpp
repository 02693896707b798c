// Rotates a normal regression's rows so that its group effects can be integrated out.
#include <Eigen/QR>
#include <cmath>
#include <map>

#include "host/model/layout/regression/layout.hpp"

namespace calibrant {
namespace {

using Eigen::MatrixXd;
using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// Replaces a matrix by R, and returns Q's leading columns. These only have to contain its span, so its rank
// need not be known. R's diagonal is not negative, so that equal designs give equal factors.
MatrixXd factorise(MatrixXd& matrix) {
  const Eigen::Index axes = std::min(matrix.rows(), matrix.cols());
  MatrixXd basis = MatrixXd::Identity(matrix.rows(), axes);
  if (axes == 0) return basis;
  const Eigen::HouseholderQR<Eigen::Ref<MatrixXd>> factors(matrix);
  factors.householderQ().applyThisOnTheLeft(basis);
  matrix = MatrixXd(matrix.topRows(axes).triangularView<Eigen::Upper>());
  for (Eigen::Index axis = 0; axis < axes; ++axis) {
    if (matrix(axis, axis) >= 0) continue;
    matrix.row(axis) *= -1;
    basis.col(axis) *= -1;
  }
  return basis;
}

// Equal for designs that differ only by rounding, but for a rare few that then cost a stratum more.
std::vector<double> key_of(const RowMajor& design) {
  constexpr int kBits = 42;
  std::vector<double> key;
  for (Eigen::Index column = 0; column < design.cols(); ++column) {
    int exponent = 0;
    std::frexp(1.3 * design.col(column).norm(), &exponent);
    key.push_back(exponent);
    for (const double entry : design.col(column))
      key.push_back(std::round(std::ldexp(entry, kBits - exponent)));
  }
  return key;
}

class Collapser {
 public:
  explicit Collapser(const kernels::RegressionDesign& design)
      : design_(&design),
        columns_(design.predictors[0].columns.count),
        size_(design.largest_term),
        within_(design.shape.rows, columns_),
        level_bases_(design.members.size * size_),
        level_designs_(kernels::offset(design.effects, columns_)) {}

  kernels::CollapsedRegressionDescription run(CompiledModel& model) && {
    kernels::CollapsedRegressionDescription collapsed;
    static_cast<kernels::RegressionDesign&>(collapsed) = *design_;
    collapsed.size = size_;
    if (design_->responses[0].errors < 0) collapsed.sigma = design_->slots[1].parameter;
    for (int column = 0; column < columns_; ++column) {
      for (int row = 0; row < design_->shape.rows; ++row) within_(row, column) = scaled(column, row);
    }
    collapsed.within_degrees = design_->shape.rows;
    for (int level = 0; size_ > 0 && level < design_->terms[0].levels.count; ++level) {
      collapsed.within_degrees -= add_level(level);
    }
    collapsed.within = add_lines(within_, 1);
    std::vector<kernels::Stratum> strata;
    std::vector<int> stratum_levels;
    std::vector<double> stratum_designs;
    for (const auto& [key, alike] : alike_) {
      MatrixXd units(std::ssize(alike.levels), size_ * columns_);
      for (Eigen::Index unit = 0; const int level : alike.levels)
        units.row(unit++) = level_design(level).reshaped<Eigen::RowMajor>().transpose();
      strata.push_back(add_lines(units, size_));
      strata.back().first_unit = append(stratum_levels, alike.levels).first;
      stratum_designs.insert(stratum_designs.end(), alike.design.data(),
                             alike.design.data() + alike.design.size());
    }
    collapsed.strata = keep(model, std::move(strata));
    collapsed.stratum_levels = keep(model, std::move(stratum_levels));
    collapsed.stratum_designs = keep(model, std::move(stratum_designs));
    collapsed.bases = keep(model, std::move(bases_));
    collapsed.line_designs = keep(model, std::move(line_designs_));
    collapsed.line_starts = keep(model, std::move(line_starts_));
    collapsed.level_bases = keep(model, std::move(level_bases_));
    collapsed.level_designs = keep(model, std::move(level_designs_));
    return collapsed;
  }

 private:
  struct Alike {
    RowMajor design;
    std::vector<int> levels;
  };

  [[nodiscard]] double scaled(int known, int row) const {
    return design_->known_or(known, row, 1) / design_->known_or(design_->responses[0].errors, row, 1);
  }
  Eigen::Map<RowMajor> level_design(int level) {
    return {level_designs_.data() + kernels::offset(level * size_, columns_), size_, columns_};
  }

  // A level with fewer rows than effects is padded with zeros. Returns how many rows its unit takes.
  int add_level(int level) {
    const kernels::TermModel& term = design_->terms[0];
    const kernels::Range members = design_->members_of(term, level);
    const kernels::Span<int> rows = members.of(design_->members);
    MatrixXd effects(members.count, size_);
    for (int i = 0; i < size_; ++i) {
      for (int member = 0; member < members.count; ++member)
        effects(member, i) = scaled(design_->effect(term, i).column, rows[member]);
    }
    const MatrixXd basis = factorise(effects);
    Eigen::Map<RowMajor>(level_bases_.data() + kernels::offset(members.first, size_), members.count, size_)
        .leftCols(basis.cols()) = basis;
    for (int column = 0; column < columns_; ++column) {
      for (int i = 0; i < basis.cols(); ++i) {
        double& length = level_design(level)(i, column);
        for (int member = 0; member < members.count; ++member)
          length += basis(member, i) * within_(rows[member], column);
        for (int member = 0; member < members.count; ++member)
          within_(rows[member], column) -= basis(member, i) * length;
      }
    }
    RowMajor unit = RowMajor::Zero(size_, size_);
    unit.topRows(effects.rows()) = effects;
    alike_.try_emplace(key_of(unit), Alike{unit, {}}).first->second.levels.push_back(level);
    return static_cast<int>(basis.cols());
  }

  // Each row of `units` has the predictors of a unit's `size` numbers, one after another.
  kernels::Stratum add_lines(MatrixXd& units, int size) {
    const int count = static_cast<int>(units.rows());
    const MatrixXd basis = factorise(units);
    const kernels::Stratum stratum{0, count, static_cast<int>(line_starts_.size()),
                                   static_cast<int>(basis.cols()), std::ssize(bases_)};
    for (int axis = 0; axis < stratum.axes; ++axis) {
      bases_.insert(bases_.end(), basis.col(axis).begin(), basis.col(axis).end());
      bases_.resize(bases_.size() + kernels::padded(count) - count);
      line_designs_.insert(line_designs_.end(), units.row(axis).begin(), units.row(axis).end());
      for (int i = 0; i < size; ++i) line_starts_.push_back(std::clamp(axis - i * columns_, 0, columns_));
    }
    return stratum;
  }

  const kernels::RegressionDesign* design_;
  int columns_;
  int size_;
  MatrixXd within_;
  std::vector<double> level_bases_;
  std::vector<double> level_designs_;
  std::map<std::vector<double>, Alike> alike_;
  std::vector<double> bases_;
  std::vector<double> line_designs_;
  std::vector<int> line_starts_;
};

}  // namespace

bool can_collapse(const kernels::RegressionDesign& design) {
  const kernels::ResponseModel& response = design.responses[0];
  if (design.components.size > 1 || !design.components[0].traits.normal || design.slots[1].parameter < 0)
    return false;
  const kernels::Parameter& sigma = design.parameters[design.slots[1].parameter];
  return design.slots[0].link == kernels::LinkFunction::identity && response.weights < 0 &&
         response.gaps.count == 0 && response.censored.lower < 0 && response.truncated.lower < 0 &&
         design.terms.size <= 1 && design.member_weights.size == 0 &&
         (response.errors < 0 || (sigma.is_constant() && sigma.centre == 0));
}

kernels::CollapsedRegressionDescription collapse(const kernels::RegressionDesign& design,
                                                 CompiledModel& model) {
  return Collapser(design).run(model);
}

}  // namespace calibrant
