// Strict parsing of requests, and lenient normalisation of the ways in which people and models spell them.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "core/error.h"
#include "core/request.h"

namespace glovebox::ingest {

inline constexpr std::size_t kMaxNesting = 8;
inline constexpr std::size_t kMaxIdLength = 128;
inline constexpr std::size_t kMaxFiles = 256;
inline constexpr std::size_t kMaxPathBytes = 1024;
inline constexpr std::size_t kMaxLabels = 64;
inline constexpr std::size_t kMaxSecrets = 64;
inline constexpr std::size_t kMaxNameBytes = 256;  // user_id, profile, language, a label's or secret's name
inline constexpr std::size_t kMaxLabelBytes = 4096;
inline constexpr std::size_t kMaxTaskBytes = 65536;

inline constexpr std::string_view kIdRule = "must be 1 to 128 characters from A-Za-z0-9._:@/-";
bool is_id(std::string_view text);

// A file's bytes from its `content` and `encoding`.
Expected<std::string> decode_content(std::string content, std::string_view encoding);

struct Parsed {
  // Set whenever both ids could be read and are well-formed, even if the rest is not. Not yet checked for secrets.
  std::optional<RequestKey> key;
  // An error quotes whole values or none, since the scrubber might not know part of a secret.
  Expected<Request> request;
  bool cancels = false;  // it is no request, but asks that the one with its key be stopped
};

Parsed parse_request(std::string_view message);

std::string cancel_message(const RequestKey& key);

// Version 00 of W3C Trace Context's header, or nothing if it is malformed. A later version is read as that one.
std::string parse_traceparent(std::string_view header);

// Bytes that are equal exactly when two requests ask for the same thing.
std::string canonical_content(const Request& request);

}  // namespace glovebox::ingest
