-- Files too large for a message: uploads, which are raw, and outputs, which are scrubbed. Both are encrypted.
CREATE TABLE glovebox.files (
  ref        text COLLATE "C" PRIMARY KEY,         -- an HMAC of the agent and the content
  agent_id   text COLLATE "C" NOT NULL,
  size       bigint NOT NULL,
  expires_at timestamptz NOT NULL
);
CREATE INDEX ON glovebox.files (expires_at);

CREATE TABLE glovebox.file_chunks (
  ref    text COLLATE "C" NOT NULL REFERENCES glovebox.files ON DELETE CASCADE,
  start  bigint NOT NULL,
  sealed bytea NOT NULL,
  PRIMARY KEY (ref, start)
);
ALTER TABLE glovebox.file_chunks ALTER sealed SET STORAGE EXTERNAL;
