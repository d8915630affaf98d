// One call of a person who has signed in.
#pragma once

#include <optional>

#include "gateway/console/html.h"

namespace glovebox::gateway::console {

struct Visit {
  const Services& services;
  Exchange& exchange;
  AgentKey person;
  std::string form_token;  // another site cannot know it, and so cannot post a form for them
  Fields fields;           // the query, or the form that was posted

  void show(std::string_view title, std::string_view section, const Html& content) const;
  // The start of a form that posts to `action`.
  [[nodiscard]] Html form(std::string_view action) const;

  [[nodiscard]] auditor::Asker asker(std::string_view reason) const;
  // Returns once it is durable that they saw payloads. Nothing may be shown before that.
  void record_view(std::string_view what, const std::optional<RequestKey>& key,
                   const auditor::Filter& filter = {}) const;

  // From the fields `agent` and `id`. Throws Refusal.
  [[nodiscard]] RequestKey job() const;
  // From the fields, other than those that say what to do with the matches. Throws Refusal.
  [[nodiscard]] Fields filter_fields() const;
  [[nodiscard]] auditor::Filter filter() const;
};

Html page(std::string_view title, const Html& header, const Html& content);
void redirect(Exchange& exchange, const std::string& url);

// Each answers one route.
void overview(const Visit& visit);
void search(const Visit& visit);
void execution(const Visit& visit);
void approval_queue(const Visit& visit);
void held_job(const Visit& visit);
void decide(const Visit& visit);
void download_file(const Visit& visit);
void download_csv(const Visit& visit);
void download_proof(const Visit& visit);
void download_evidence(const Visit& visit);

}  // namespace glovebox::gateway::console
