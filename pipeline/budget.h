// Keeps a result within one Kafka message.
#pragma once

#include <cstddef>
#include <string_view>

#include "core/scrubbed.h"

namespace glovebox::pipeline {

// The size of `bytes` as the inside of a JSON string, where one byte may take six.
std::size_t json_size(std::string_view bytes);

// The size of a file's content in a result: as text if it is plain, and otherwise as base64.
std::size_t inline_size(std::string_view content);

struct Fitted {
  Scrubbed text;
  bool truncated = false;
};

// As much of the stream as takes no more than `room` in JSON.
Fitted fit(const Excerpt& stream, std::size_t room);

}  // namespace glovebox::pipeline
