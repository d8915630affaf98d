#pragma once

#include <array>
#include <memory>

#include "executor/backend.h"
#include "executor/confine/plan.h"
#include "executor/observe/tripwires.h"

namespace glovebox::executor {

// The credentials in one sandbox's home. They are random bytes in the right shapes, and open nothing.
class Decoys {
 public:
  // What they take of the disk: a page for each file, and an inode for each file and folder.
  static constexpr std::int64_t kFiles = 4;
  static constexpr std::int64_t kInodes = kFiles + 2;

  // With no tripwires, there are no decoys.
  explicit Decoys(std::shared_ptr<Tripwires> tripwires) : tripwires_(std::move(tripwires)) {}
  Decoys(const Decoys&) = delete;
  Decoys& operator=(const Decoys&) = delete;
  ~Decoys();

  // Throws Failure.
  void plant(int disk, const Identity& owner);

  // Looks for them in the next piece of stdout (0) or stderr (1).
  void search_stream(std::size_t stream, std::string_view bytes);

  // After the job, adds those that it opened and those that it gave back.
  void report(Outcome& outcome);

 private:
  struct Planted {
    std::string path;
    std::string mark;  // a part of its secret
    int wire = 0;
    bool printed = false;
  };

  void search(std::string_view bytes);

  std::shared_ptr<Tripwires> tripwires_;
  std::vector<Planted> planted_;
  std::array<std::string, 2> tails_;
};

}  // namespace glovebox::executor
