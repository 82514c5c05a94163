extension UserSchema {
  /// The step to each version, from the one before. A released step never changes: append one, and add a dump to the
  /// tests.
  static let migrations: [@Sendable (Database) throws -> Void] = [
    { try $0.execute(version1) },
    { database in
      try database.execute(version2)
      try Release2Changes.convert(in: database)
    },
  ]

  private static let version1: String = """
    CREATE TABLE favorite (
      position INTEGER PRIMARY KEY,
      breed TEXT NOT NULL,         -- JSON, as `Breed` encodes itself
      feed TEXT NOT NULL,          -- the key of the feed in which it was chosen; empty if that is not known
      former_ids TEXT              -- a JSON array
    );
    CREATE TABLE feed_names (      -- the ids of a feed's breeds, as last seen
      feed TEXT PRIMARY KEY,
      ids TEXT                     -- a JSON array
    ) WITHOUT ROWID;
    CREATE TABLE cookie (
      domain TEXT NOT NULL,
      path TEXT NOT NULL,
      name TEXT NOT NULL,
      value TEXT NOT NULL,
      is_secure INTEGER NOT NULL,
      expires_at REAL NOT NULL,    -- seconds since 2001, on the system's clock
      PRIMARY KEY (domain, path, name)
    ) WITHOUT ROWID;
    CREATE TABLE queue (
      account TEXT NOT NULL,       -- a digest of the backend's origin and the scope
      name TEXT NOT NULL,
      revision INTEGER NOT NULL,   -- changes with the queue's actions and its claim
      claim TEXT,                  -- JSON: who is sending which action, and until when
      PRIMARY KEY (account, name)
    ) WITHOUT ROWID;
    CREATE TABLE action (
      position INTEGER PRIMARY KEY,
      account TEXT NOT NULL,
      queue TEXT NOT NULL,
      id TEXT NOT NULL,
      key TEXT,
      is_done INTEGER NOT NULL,    -- the result of a change to a record, which is kept for older reads
      error TEXT,                  -- JSON, once it has failed
      progress TEXT,               -- JSON: what its attempts have done
      body TEXT NOT NULL           -- JSON
    );
    CREATE TABLE sign_out (
      account TEXT PRIMARY KEY,
      count INTEGER NOT NULL
    ) WITHOUT ROWID;
    """

  /// A column named `changed` or `number` holds a revision of the queue of records, which every transaction on records
  /// increments. Dates are seconds since 2001, on the world's clock.
  private static let version2: String = """
    ALTER TABLE action RENAME TO old_action;
    CREATE TABLE action (
      position INTEGER PRIMARY KEY,
      account TEXT NOT NULL,
      queue TEXT NOT NULL,
      id TEXT NOT NULL,
      key TEXT,                    -- what an outbox replaces by, or a row's id
      needs TEXT,                  -- the key of an action that must succeed first
      is_in_doubt INTEGER NOT NULL, -- a create that may have arrived
      error TEXT,                  -- JSON, once it has failed
      progress TEXT,               -- JSON: what its attempts have done
      body TEXT NOT NULL,          -- JSON
      login TEXT                   -- who made it; NULL if an earlier release did
    );
    INSERT INTO action SELECT position, account, queue, id, key, NULL, 0, error, progress, body, NULL FROM old_action
      WHERE NOT is_done;
    CREATE TABLE old_result (      -- changes that release 2.0 had sent, and that its cached lists may lack
      position INTEGER PRIMARY KEY,
      body TEXT NOT NULL
    );
    INSERT INTO old_result SELECT position, body FROM old_action WHERE is_done;
    DROP TABLE old_action;
    CREATE INDEX action_by_queue ON action (queue);
    CREATE INDEX action_by_key ON action (key, queue) WHERE key IS NOT NULL;
    CREATE INDEX action_by_need ON action (needs, queue) WHERE needs IS NOT NULL;
    CREATE INDEX action_in_doubt ON action (is_in_doubt, queue) WHERE is_in_doubt = 1;
    ALTER TABLE queue ADD COLUMN count INTEGER NOT NULL DEFAULT 0;
    UPDATE queue SET revision = revision + 1,
      count = (SELECT count(*) FROM action WHERE action.account = queue.account AND action.queue = queue.name);
    CREATE TABLE setting (
      name TEXT PRIMARY KEY,
      value
    ) WITHOUT ROWID;
    CREATE TABLE key_spelling (    -- how the backend spells the key of a property
      property TEXT PRIMARY KEY,
      key TEXT NOT NULL
    ) WITHOUT ROWID;
    CREATE TABLE kind (            -- the records below one URL
      id INTEGER PRIMARY KEY,
      url TEXT NOT NULL UNIQUE,
      last_write INTEGER NOT NULL DEFAULT 0,
      needs_put INTEGER NOT NULL DEFAULT 0,
      needs_etag INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE record (
      row INTEGER PRIMARY KEY,     -- the number in its row's id
      kind INTEGER NOT NULL,
      segment TEXT,                -- the end of its URL; NULL once it is gone
      server_id TEXT,              -- a number, or a text after a quotation mark
      is_own INTEGER NOT NULL,     -- whether this queue created it
      changed INTEGER NOT NULL,
      settles_at REAL              -- until when an update that may have arrived can still take effect
    );
    CREATE UNIQUE INDEX record_by_url ON record (kind, segment);
    CREATE TABLE list (
      id INTEGER PRIMARY KEY,
      key TEXT NOT NULL UNIQUE,    -- a digest of its arguments
      kind INTEGER NOT NULL,
      path TEXT,                   -- its URL with no query; NULL for a record's own URL
      filter TEXT NOT NULL,        -- its query
      endpoint TEXT NOT NULL,      -- its path, in the form in which a write's is compared with it
      invalidated INTEGER NOT NULL,
      opened_at REAL NOT NULL,
      state TEXT NOT NULL          -- JSON: what its reads have found
    );
    CREATE INDEX list_by_path ON list (path);
    CREATE TABLE list_order (
      list INTEGER PRIMARY KEY,
      changed INTEGER NOT NULL,
      rows BLOB NOT NULL           -- 64-bit numbers, little-endian
    );
    CREATE TABLE copy (            -- a record as one list has it
      id INTEGER PRIMARY KEY,
      list INTEGER NOT NULL,
      row INTEGER NOT NULL,
      changed INTEGER NOT NULL,
      read_at REAL NOT NULL,
      json TEXT,                   -- NULL once it has left the list
      given TEXT                   -- what the list last gave, if that differs; once it has left, digests of its texts
    );
    CREATE UNIQUE INDEX copy_by_row ON copy (row, list);
    CREATE INDEX copy_by_list ON copy (list, changed);
    CREATE TABLE write (           -- the latest write to a record, which a lagging read must not undo
      kind INTEGER NOT NULL,
      segment TEXT NOT NULL,
      number INTEGER NOT NULL,
      ended_at REAL NOT NULL,
      is_shown INTEGER NOT NULL,
      effect TEXT NOT NULL,        -- JSON
      PRIMARY KEY (kind, segment)
    );
    CREATE INDEX write_not_shown ON write (kind, ended_at) WHERE is_shown = 0;
    CREATE TABLE file (            -- a file of an unsent change
      id TEXT PRIMARY KEY,
      bytes BLOB NOT NULL
    );
    """
}
