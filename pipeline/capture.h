#pragma once

#include <vector>

#include "executor/backend.h"
#include "scrubber/scrubber.h"

namespace glovebox::pipeline {

// One output stream, scrubbed as it arrives and cut only afterwards, so that no cut can hide a secret's shape.
class CapturedStream {
 public:
  CapturedStream(const scrubber::Scrubber& scrubber, std::size_t capacity)
      : stream_(scrubber.stream()), excerpt_(capacity) {}

  void write(std::string_view bytes) { excerpt_.append(stream_.write(bytes)); }
  void finish() { excerpt_.append(stream_.finish()); }

  [[nodiscard]] const Excerpt& excerpt() const { return excerpt_; }
  [[nodiscard]] std::vector<Secret> secrets() const { return stream_.secrets(); }

 private:
  scrubber::Scrubber::Stream stream_;
  Excerpt excerpt_;
};

// A job's stdout and stderr, in memory that does not grow with them.
class Capture final : public executor::OutputSink {
 public:
  Capture(const scrubber::Scrubber& scrubber, std::size_t capacity)
      : out(scrubber, capacity), err(scrubber, capacity) {}

  void on_stdout(std::string_view bytes) override { out.write(bytes); }
  void on_stderr(std::string_view bytes) override { err.write(bytes); }

  void finish() {
    out.finish();
    err.finish();
  }

  CapturedStream out;
  CapturedStream err;
};

}  // namespace glovebox::pipeline
