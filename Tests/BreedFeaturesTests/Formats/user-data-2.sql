-- A person's own data in version 2 of its store. Frozen: every later release must open it whole.
PRAGMA user_version = 2;
PRAGMA application_id = 1114793077;
CREATE TABLE favorite (
  position INTEGER PRIMARY KEY,
  breed TEXT NOT NULL,         -- JSON, as `Breed` encodes itself
  feed TEXT NOT NULL,          -- the key of the feed in which it was chosen; empty if that is not known
  former_ids TEXT              -- a JSON array
);
INSERT INTO favorite VALUES(1,'{"name":"Manx"}','https://test.breeds.invalid:443/e6d74e0ea2ff0fb7',NULL);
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
  claim TEXT, count INTEGER NOT NULL DEFAULT 0,                  -- JSON: who is sending which action, and until when
  PRIMARY KEY (account, name)
) WITHOUT ROWID;
INSERT INTO queue VALUES('ee758e040f56746-9e3fbf63d98992fb','outbox votes',1,NULL,1);
INSERT INTO queue VALUES('ee758e040f56746-9e3fbf63d98992fb','records',22,NULL,6);
CREATE TABLE sign_out (
  account TEXT PRIMARY KEY,
  count INTEGER NOT NULL
) WITHOUT ROWID;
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
INSERT INTO "action" VALUES(2,'ee758e040f56746-9e3fbf63d98992fb','records','5F78EF83-C4F5-4990-B8E7-0D252EA6661D','row~chv1djchq5z',NULL,0,'{"message":"Another device has changed \"text\" since this edit was made.","code":"transport","reason":"conflict"}',NULL,'{"row":45687982783424183,"state":{"conflict":{"server":{"id":3,"text":"theirs"}}},"format":2,"hasLeftList":false,"value":{"text":"mine"},"kind":"update","fileKeys":[],"omitsID":false,"parents":{},"hadOthers":false,"serverID":"3","wireKeys":{},"list":{"link":"https:\/\/test.breeds.invalid\/memos"},"edits":[{"replaced":["conflict"],"value":"mine","path":["text"],"original":"conflict"}],"idempotencyKey":"6126598E-3E60-4894-8DEB-E888A48CDF49"}','');
INSERT INTO "action" VALUES(3,'ee758e040f56746-9e3fbf63d98992fb','records','F249ADB2-B606-45C1-84DB-DDE335A0B37C','row~chv1djchq62',NULL,0,'{"code":"http_status","message":"test.breeds.invalid answered HTTP 422 (Unprocessable Entity): \"text: No.\".","reason":"unexpected_status","body":"eyJ0ZXh0IjpbIk5vLiJdfQ==","status":422}',NULL,'{"idempotencyKey":"CC0C14E0-672E-4DAF-9D8C-5F0BD67F3E02","hadOthers":false,"edits":[],"row":45687982783424186,"fileKeys":[],"parents":{},"wireKeys":{},"hasLeftList":false,"format":2,"list":{"link":"https:\/\/test.breeds.invalid\/memos"},"omitsID":false,"kind":"create","state":{"unsent":{}},"value":{"text":"refused"}}','');
INSERT INTO "action" VALUES(4,'ee758e040f56746-9e3fbf63d98992fb','records','C625863F-D6F2-4919-8901-073A55567DCE','row~chv1djchq63',NULL,1,NULL,'{"writes":[{"method":"POST","path":"https:\/\/test.breeds.invalid:443\/c41e8c2f952a575b\/","key":"c2f4da835e6ce50e"}],"serverErrorCount":0,"letsOthersPass":false,"isRestored":false,"isReplaced":false}','{"omitsID":false,"fileKeys":[],"list":{"link":"https:\/\/test.breeds.invalid\/memos"},"kind":"create","parents":{},"edits":[],"value":{"text":"lost"},"state":{"posted":{"post":{"lastKnownRow":45687982783424187,"knownCount":5,"matches":[],"settlingTime":10,"date":788918400,"number":16,"hasSucceeded":false,"hasFiles":false,"missedAt":788918400}}},"format":2,"hasLeftList":false,"wireKeys":{},"row":45687982783424187,"hadOthers":false,"idempotencyKey":"C7C361C6-5B42-47B4-B207-565AD19F645D"}','');
INSERT INTO "action" VALUES(5,'ee758e040f56746-9e3fbf63d98992fb','records','7C49F5E0-E779-4310-9440-1363DAD478C3','row~chv1djchq60',NULL,0,NULL,NULL,'{"kind":"update","row":45687982783424184,"hasLeftList":false,"state":{"unsent":{}},"edits":[{"value":"was edited","path":["text"],"original":"edited","replaced":["edited"]}],"list":{"link":"https:\/\/test.breeds.invalid\/memos"},"format":2,"idempotencyKey":"7D0E0538-39AC-4B05-A291-DA4E783A40E9","value":{"text":"was edited"},"wireKeys":{},"omitsID":false,"serverID":"4","hadOthers":false,"parents":{},"fileKeys":[]}','');
INSERT INTO "action" VALUES(6,'ee758e040f56746-9e3fbf63d98992fb','records','0876DB87-DF1C-413B-A6C1-7B95E1BEBF34','row~chv1djchq61',NULL,0,NULL,NULL,'{"wireKeys":{},"edits":[],"idempotencyKey":"C2CEACED-D5E5-44F1-BC04-1203975E055D","fileKeys":[],"serverID":"5","hasLeftList":false,"state":{"unsent":{}},"format":2,"value":{"text":"deleted","id":5},"hadOthers":true,"row":45687982783424185,"parents":{},"omitsID":false,"list":{"link":"https:\/\/test.breeds.invalid\/memos"},"kind":"delete"}','');
INSERT INTO "action" VALUES(7,'ee758e040f56746-9e3fbf63d98992fb','records','66C94DEB-3325-45FB-8908-CD9102F6F8D5','row~chv1djchq64','row~chv1djchq63',0,NULL,NULL,'{"parents":{},"wireKeys":{},"kind":"create","edits":[],"hasLeftList":false,"state":{"unsent":{}},"fileKeys":["photo"],"row":45687982783424188,"format":2,"hadOthers":false,"value":{"text":"child","parent":"row~chv1djchq63","photo":"file~847B7289-15AE-43B0-B6A0-188C0E5760E6\/a.txt"},"omitsID":false,"idempotencyKey":"E9FB7585-F30E-4F8E-AFE2-F4686D2D6E7D","list":{"link":"https:\/\/test.breeds.invalid\/memos"}}','');
INSERT INTO "action" VALUES(8,'ee758e040f56746-9e3fbf63d98992fb','outbox votes','657C8A59-8803-4B0C-AE68-390B4E3362F6',NULL,NULL,0,NULL,NULL,'"waiting"','');
CREATE TABLE old_result (      -- changes that release 2.0 had sent, and that its cached lists may lack
  position INTEGER PRIMARY KEY,
  body TEXT NOT NULL
);
CREATE TABLE setting (
  name TEXT PRIMARY KEY,
  value
) WITHOUT ROWID;
INSERT INTO setting VALUES('has_marker',1);
INSERT INTO setting VALUES('last_row',45687982783424188);
INSERT INTO setting VALUES('last_sweep',788918400);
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
INSERT INTO kind VALUES(1,'https://test.breeds.invalid/memos',9,0,0);
CREATE TABLE record (
  row INTEGER PRIMARY KEY,     -- the number in its row's id
  kind INTEGER NOT NULL,
  segment TEXT,                -- the end of its URL; NULL once it is gone
  server_id TEXT,              -- a number, or a text after a quotation mark
  is_own INTEGER NOT NULL,     -- whether this queue created it
  changed INTEGER NOT NULL,
  settles_at REAL              -- until when an update that may have arrived can still take effect
);
INSERT INTO record VALUES(45687982783424181,1,'1','1',0,2,NULL);
INSERT INTO record VALUES(45687982783424182,1,'2','2',0,9,NULL);
INSERT INTO record VALUES(45687982783424183,1,'3','3',0,6,NULL);
INSERT INTO record VALUES(45687982783424184,1,'4','4',0,2,NULL);
INSERT INTO record VALUES(45687982783424185,1,'5','5',0,2,NULL);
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
INSERT INTO list VALUES(1,'2369bbb029c94b47',1,'https://test.breeds.invalid/memos','','https://test.breeds.invalid:443/c41e8c2f952a575b/',-1,788918400.0,'{"count":5,"requestCount":1,"isUnsettled":false,"completedNumber":17,"hasOtherTotal":false,"probedPagingNumber":-1,"completedAt":788918400,"longest":5,"readAt":788918400,"firstPageNumber":17,"knownAt":788918400}');
CREATE TABLE list_order (
  list INTEGER PRIMARY KEY,
  changed INTEGER NOT NULL,
  rows BLOB NOT NULL           -- 64-bit numbers, little-endian
);
INSERT INTO list_order VALUES(1,2,X'b5664f70fa50a200b6664f70fa50a200b7664f70fa50a200b8664f70fa50a200b9664f70fa50a200');
CREATE TABLE copy (            -- a record as one list has it
  id INTEGER PRIMARY KEY,
  list INTEGER NOT NULL,
  row INTEGER NOT NULL,
  changed INTEGER NOT NULL,
  read_at REAL NOT NULL,
  json TEXT,                   -- NULL once it has left the list
  given TEXT                   -- what the list last gave, if that differs; once it has left, digests of its texts
);
INSERT INTO copy VALUES(1,1,45687982783424181,2,788918400.0,'{"id":1,"text":"kept"}',NULL);
INSERT INTO copy VALUES(2,1,45687982783424182,9,788918400.0,'{"id":2,"text":"was sent"}',NULL);
INSERT INTO copy VALUES(3,1,45687982783424183,6,788918400.0,'{"id":3,"text":"theirs"}',NULL);
INSERT INTO copy VALUES(4,1,45687982783424184,2,788918400.0,'{"id":4,"text":"edited"}',NULL);
INSERT INTO copy VALUES(5,1,45687982783424185,2,788918400.0,'{"id":5,"text":"deleted"}',NULL);
CREATE TABLE write (           -- the latest write to a record, which a lagging read must not undo
  kind INTEGER NOT NULL,
  segment TEXT NOT NULL,
  number INTEGER NOT NULL,
  ended_at REAL NOT NULL,
  is_shown INTEGER NOT NULL,
  effect TEXT NOT NULL,        -- JSON
  PRIMARY KEY (kind, segment)
);
INSERT INTO write VALUES(1,'2',9,788918400.0,1,'{"isDelete":false,"replaced":{"text":["u60yxttx2fkk"]},"joined":[],"isCreate":false}');
CREATE TABLE file (            -- a file of an unsent change
  id TEXT PRIMARY KEY,
  bytes BLOB NOT NULL
);
INSERT INTO file VALUES('847B7289-15AE-43B0-B6A0-188C0E5760E6',X'6279746573');
CREATE INDEX action_by_queue ON action (queue);
CREATE INDEX action_by_key ON action (key, queue) WHERE key IS NOT NULL;
CREATE INDEX action_by_need ON action (needs, queue) WHERE needs IS NOT NULL;
CREATE INDEX action_in_doubt ON action (is_in_doubt, queue) WHERE is_in_doubt = 1;
CREATE UNIQUE INDEX record_by_url ON record (kind, segment);
CREATE INDEX list_by_path ON list (path);
CREATE UNIQUE INDEX copy_by_row ON copy (row, list);
CREATE INDEX copy_by_list ON copy (list, changed);
CREATE INDEX write_not_shown ON write (kind, ended_at) WHERE is_shown = 0;
