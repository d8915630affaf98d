#pragma once

#include <algorithm>
#include <utility>

#include "core/behaviour.h"

namespace glovebox {

inline constexpr const char* kUnknownTarget = "unknown";
inline constexpr const char* kOtherTargets = "others";

// Counts distinct events, in the order of their first time. Past its capacity it counts them as one. Each sort of
// event has a ledger of its own, so that a flood of one sort cannot crowd out another.
class Ledger {
 public:
  explicit Ledger(std::size_t capacity = 16) : capacity_(capacity) {}

  // `tag` is for `forget`.
  void add(Event event, std::string tag = {}) {
    const auto same = std::ranges::find_if(entries_, [&](const Entry& each) {
      return each.event.target == event.target && each.event.call == event.call && each.event.routine == event.routine;
    });
    if (same != entries_.end()) {
      ++same->event.count;
    } else if (entries_.size() < capacity_) {
      entries_.push_back({std::move(event), std::move(tag)});
    } else {
      others_ = {.act = event.act, .target = kOtherTargets, .count = others_.count + 1};
    }
  }

  void forget(const std::string& tag) {
    std::erase_if(entries_, [&](const Entry& each) { return each.tag == tag; });
  }

  void copy_to(Behaviour& behaviour) const {
    for (const Entry& entry : entries_) behaviour.events.push_back(entry.event);
    if (others_.count == 0) return;
    behaviour.events.push_back(others_);
    behaviour.overflow = true;
  }

 private:
  struct Entry {
    Event event;
    std::string tag;
  };

  std::size_t capacity_;
  std::vector<Entry> entries_;
  Event others_{.count = 0};
};

}  // namespace glovebox
