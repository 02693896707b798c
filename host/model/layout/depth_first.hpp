// An order for the nodes of a directed graph.
#pragma once

#include <utility>
#include <vector>

namespace calibrant {

// Visits what each node leads to before the node itself.
class DepthFirst {
 public:
  explicit DepthFirst(std::vector<std::vector<int>> successors)
      : successors_(std::move(successors)), begun_(successors_.size()), finished_(successors_.size()) {}

  void visit(int node) {
    if (begun_[node]) {
      cyclic_ = cyclic_ || !finished_[node];
      return;
    }
    begun_[node] = true;
    for (const int next : successors_[node]) visit(next);
    finished_[node] = true;
    order_.push_back(node);
  }

  [[nodiscard]] const std::vector<int>& order() const { return order_; }
  [[nodiscard]] bool cyclic() const { return cyclic_; }

 private:
  std::vector<std::vector<int>> successors_;
  std::vector<bool> begun_;
  std::vector<bool> finished_;
  std::vector<int> order_;
  bool cyclic_ = false;
};

}  // namespace calibrant
