// One chain from start to finish: the search for the mode, warm-up, then draws for as long as it is asked.
// It knows no model. It emits positions and takes densities, and so compiles once for each team.
#pragma once

#include "kernels/samplers/fisher_metric.hpp"
#include "kernels/samplers/mirror_moves.hpp"
#include "kernels/samplers/mode_search.hpp"
#include "kernels/samplers/nuts.hpp"
#include "kernels/samplers/sprint.hpp"
#include "kernels/samplers/step_size.hpp"
#include "kernels/tasks/records.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

enum class ChainEvent : std::uint8_t {
  position,  // the target's position awaits its density
  draw,      // it holds a draw; `resume` goes on
  no_finite_density,
};

struct Tuning {
  int warmup;
  double target_accept;
  bool doubt_any_start;
  Algorithm algorithm = Algorithm::automatic;
};

template <class Team>
class Chain {
 public:
  CALIBRANT_HD Chain(Arena& arena, const Target& target, int max_depth)
      : metric_(arena, target),
        point_(arena, target.dimension),
        nuts_(arena, target.dimension, max_depth),
        sprint_(arena, target.dimension),
        search_(arena, target),
        fisher_(arena, target),
        scratch_(arena, target.dense) {}

  [[nodiscard]] CALIBRANT_INLINE const Transition& transition() const {
    return sprinting_ ? sprint_.transition() : nuts_.transition();
  }
  // Of a draw, until `resume`.
  [[nodiscard]] CALIBRANT_INLINE double log_density(const Team& team) const {
    return point_.density.log_density + point_.density.log_support - metric_.log_jacobian(team);
  }
  [[nodiscard]] CALIBRANT_INLINE Density<double> density() const { return point_.density; }

  // Emits the first position. Where the start is in doubt, the chain searches from its rival too, and samples
  // around the higher mode.
  CALIBRANT_OUTLINE void begin(const Team& team, Random random, Tuning tuning, Start start) {
    random_ = random;
    tuning_ = tuning;
    start_ = start;
    iteration_ = 0;
    window_end_ = next_window_end();
    rival_peak_ = -kInfinity;
    mirrors_ = {};
    const bool doubted =
        tuning.doubt_any_start || sum(team, metric_.dimension(), [&](int i) { return start.doubt[i]; }) > 0;
    if (doubted && metric_.target().has_mode) {
      search_from(team, Phase::rival_search, start.rival, 0);
    } else {
      search_from(team, Phase::last_search, start.position, 0);
    }
  }

  CALIBRANT_OUTLINE ChainEvent advance(const Team& team, Density<double> density) {
    density.log_density += metric_.log_jacobian(team);
    if (phase_ == Phase::trajectory) {
      const bool ended = sprinting_ ? sprint_.advance(team, metric_, density, point_)
                                    : nuts_.advance(team, metric_, density, point_, random_);
      if (!ended) return ChainEvent::position;
      if (iteration_ < tuning_.warmup) {
        mirrors_.plan_trial(metric_.target(), iteration_);
      } else {
        mirrors_.plan_promising();
      }
    } else if (phase_ == Phase::mirror) {
      mirrors_.decide(team, metric_, density, point_, random_);
    } else {
      return search(team, density);
    }
    return end_iteration(team);
  }

  CALIBRANT_OUTLINE void resume(const Team& team) {
    phase_ = Phase::trajectory;
    const double step_size = step_size_.value();
    sprinting_ = tuning_.algorithm == Algorithm::automatic &&
                 Sprint<Team>::longest(step_size) <= smaller(nuts_.longest(), +kLongestSprint);
    if (sprinting_) {
      sprint_.begin(team, metric_, point_, step_size, random_);
    } else {
      nuts_.begin(team, metric_, point_, smaller(step_size, +kLargestTreeStep), random_);
    }
  }

 private:
  using Search = ModeSearch<Team>;

  enum class Phase : std::uint8_t { rival_search, jittered_search, last_search, trajectory, mirror };

  static constexpr int kFirstWindow = 30;
  // Short steps mean that the metric fits badly, and then only a U-turn tells how long to run.
  static constexpr double kLongestSprint = 127;
  static constexpr double kLargestStep = 2.4;
  static constexpr double kGainFromWarp = 1.25;  // in step size, which falls faster than it rises
  // Beyond a quarter turn, a tree could come full circle between two checks.
  static constexpr double kLargestTreeStep = 1.4;

  // Windows double, and the last runs on to where only the step size is tuned. Zero if none is left.
  [[nodiscard]] CALIBRANT_HD int next_window_end() const {
    const int last = tuning_.warmup - larger(tuning_.warmup / 5, +kFirstWindow);
    if (last - iteration_ < kFirstWindow) return 0;
    const int end = 2 * iteration_ + kFirstWindow;
    return 2 * end + kFirstWindow > last ? last : end;
  }

  // Emits a position `jitter` scales away from `origin`, at random.
  CALIBRANT_OUTLINE void search_from(const Team& team, Phase phase, const double* origin, double jitter) {
    phase_ = phase;
    metric_.reset(team, origin, start_.scale);
    random_.fill_normal(team, point_.position, metric_.dimension());
    if (metric_.target().noise > 0) {
      // The same in every search, so that their peaks can be compared.
      random_.branch(0).fill_normal(team, point_.gradient, metric_.dimension());
    }
    for_each(team, metric_.dimension(), [&](int i) {
      point_.position[i] = i < metric_.searched() ? jitter * point_.position[i] : point_.gradient[i];
    });
    metric_.move_origin(team, point_.position);
    search_.begin({team, metric_, scratch_, point_, random_});
  }

  // Between two modes of similar height the chains choose at random, so that R-hat shows both.
  CALIBRANT_HD bool prefers_rival() {
    constexpr double kSamePeak = 0.5;
    constexpr double kPeakNoise = 2;
    const double lead = rival_peak_ - search_.peak();
    return abs(lead) > kSamePeak && lead > kPeakNoise * random_.normal();
  }

  CALIBRANT_OUTLINE ChainEvent search(const Team& team, Density<double> density) {
    const auto status = search_.advance({team, metric_, scratch_, point_, random_}, density);
    if (status == Search::Status::searching) return ChainEvent::position;
    const bool found = status == Search::Status::found;
    if (phase_ == Phase::rival_search) {
      if (found) rival_peak_ = search_.peak();
      search_from(team, Phase::jittered_search, start_.position, 1);
    } else if (phase_ == Phase::jittered_search && !found) {
      search_from(team, Phase::last_search, rival_peak_ > -kInfinity ? start_.rival : start_.position, 0);
    } else if (phase_ == Phase::jittered_search && prefers_rival()) {
      search_from(team, Phase::last_search, start_.rival, 0);
    } else if (found) {
      step_size_.begin(tuning_.target_accept, kLargestStep);
      sprint_.restart(team, metric_.dimension(), random_);
      fisher_.restart(team, metric_, scratch_);
      resume(team);
    } else {
      return ChainEvent::no_finite_density;
    }
    return ChainEvent::position;
  }

  CALIBRANT_OUTLINE ChainEvent end_iteration(const Team& team) {
    if (mirrors_.propose(team, metric_, point_)) {
      phase_ = Phase::mirror;
      return ChainEvent::position;
    }
    if (iteration_ == tuning_.warmup) {
      metric_.emit(team, point_.position);
      return ChainEvent::draw;
    }
    adapt(team);
    resume(team);
    return ChainEvent::position;
  }

  CALIBRANT_OUTLINE void adapt(const Team& team) {
    step_size_.update(transition().accept_stat);
    if (++iteration_ <= window_end_) fisher_.observe(team, metric_, scratch_, point_);
    if (iteration_ == window_end_) {
      window_end_ = next_window_end();
      fisher_.apply(team, metric_, scratch_, point_, window_end_ == 0);
      fisher_.restart(team, metric_, scratch_);
      step_size_.restart(window_end_ == 0 ? +kGainFromWarp : 1);
      mirrors_.reconsider();
    }
    if (iteration_ == tuning_.warmup) step_size_.settle();
  }

  Metric<Team> metric_;
  ChainPoint point_;
  Nuts<Team> nuts_;
  Sprint<Team> sprint_;
  Search search_;
  FisherMetric<Team> fisher_;
  MetricScratch scratch_;
  StepSize step_size_;
  MirrorMoves<Team> mirrors_;
  Random random_;
  Tuning tuning_{};
  int iteration_ = 0;  // of the warm-up
  int window_end_ = 0;
  Start start_{};
  double rival_peak_ = 0;
  Phase phase_ = Phase::last_search;
  bool sprinting_ = false;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
