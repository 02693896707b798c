#include "host/study/lavaan_options.hpp"

#include <algorithm>
#include <array>
#include <string>

namespace calibrant {
namespace {

struct Advice {
  std::string_view names;  // each between spaces
  std::string_view text;
};

constexpr auto kAdvice = std::to_array<Advice>({
    {" missing ", "Leave it out: missing cells are always handled by full information."},
    {" fixed_x conditional_x ",
     "Covariates are fixed. To model one, give it a variance in the syntax: x ~~ x."},
    {" estimator se test bootstrap likelihood information ",
     "Leave it out: every estimate and interval comes from the posterior."},
    {" parameterization parameterisation ",
     "Leave it out: ordinal variables always have the theta parameterisation."},
    {" link ", "Leave it out: ordinal variables always have the probit link."},
    {" std_ov ", "Standardise the columns in the data, or read the standardised values that fit reports."},
    {" effect_coding ",
     "Write the constraint in the syntax: f =~ NA*a*x1 + b*x2 + c*x3, and a == 3 - b - c."},
    {" constraints ", "Write constraints in the syntax, such as a == b."},
    {" int_ov_free int_lv_free auto_fix_first auto_fix_single auto_var auto_cov_lv_x auto_cov_y ",
     "The defaults are those of sem(), or of growth() with growth = true. Change them in the syntax."},
    {" sampling_weights ", "Sampling weights are not supported."},
    {" dp ", "Give blavaan's classes their priors under [priors], such as lambda = \"normal(0, 1)\"."},
    {" n_chains burnin sample ",
     "The sampler is set on the command line, with --chains, --warmup and --draws."},
    {" save_lvs ", "The predict command gives factor scores."},
});

}  // namespace

std::string_view lavaan_option_advice(std::string_view name) {
  if (name.find(' ') != std::string_view::npos) return {};
  std::string word = " " + std::string(name) + " ";
  std::ranges::replace(word, '.', '_');
  for (const Advice& advice : kAdvice) {
    if (advice.names.find(word) != std::string_view::npos) return advice.text;
  }
  return {};
}

}  // namespace calibrant
