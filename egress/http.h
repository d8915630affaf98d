// Reading HTTP/1.1. Whatever the proxy passes on it writes anew from these, so no two parsers can frame it differently.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "egress/channel.h"

namespace glovebox::egress {

// The bytes are not HTTP, or not of a kind that can be passed on.
class Malformed : public Broken {
 public:
  using Broken::Broken;
};

struct Field {
  std::string name;
  std::string value;
};

struct Head {
  std::string method;  // of a request, like the next
  std::string target;
  int status = 0;  // of a response, like the next
  std::string reason;
  bool knows_chunks = false;  // its sender speaks version 1.1
  std::vector<Field> fields;
  std::optional<std::uint64_t> length;
  bool chunked = false;

  // Every value of a field, in lower case and joined by commas.
  [[nodiscard]] std::string folded(std::string_view name) const;
  void remove(std::string_view name);
};

// Whether a field is about one connection or the framing of a message.
bool is_for_one_hop(std::string_view name);

// Reads one message. Throws Broken.
class MessageReader {
 public:
  enum class Kind { kRequest, kResponse, kResponseWithoutBody };

  // `buffer` holds what has been read of the channel and not used, before and after.
  MessageReader(Kind kind, Channel& channel, std::string& buffer);
  ~MessageReader();

  // Nothing if the stream ends before its first byte.
  std::optional<Head> head();
  // The next piece, or nothing after the last.
  std::optional<std::string> body();

  class Parser;

 private:
  void advance();

  std::unique_ptr<Parser> parser_;
  Channel& channel_;
  std::string& buffer_;
};

}  // namespace glovebox::egress
