-- A ledger in format 1, on generated data. Every release must open it: never edit this file.
PRAGMA application_id = 1886809698;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE answers (name TEXT PRIMARY KEY, time TEXT NOT NULL, arguments TEXT NOT NULL, answer TEXT NOT NULL);
INSERT INTO "answers" VALUES('pay by team','2026-12-25T21:07:24+00:00','{"function": "laplace", "eps": "1", "delta": "1/10000000", "stat": ["sum"], "columns": [["text", "pay"]], "by": [["text", "team"]], "bounds": [[0.0, 100.0]], "keys": null, "person": ["void"], "max_rows": 1, "max_groups": 1, "confidence": 0.95}','{"keys": [[["text", "a"]], [["text", "b"]]], "figures": [[5006.9330677986145, 4407.786612987518, 5606.079522609711], [5132.251798152924, 4533.105343341827, 5731.39825296402]], "notices": []}');
CREATE TABLE charges (id INTEGER PRIMARY KEY, time TEXT NOT NULL, query TEXT NOT NULL, epsilon TEXT NOT NULL, delta TEXT NOT NULL, rho TEXT NOT NULL, threshold_delta TEXT NOT NULL);
INSERT INTO "charges" VALUES(1,'2026-12-25T21:07:24+00:00','laplace: count','1/10','0','1/200','0');
INSERT INTO "charges" VALUES(2,'2026-12-25T21:07:24+00:00','gaussian: count','1/2','1/100000000','18312724161/4000000000000','0');
INSERT INTO "charges" VALUES(3,'2026-12-25T21:07:24+00:00','pay by team (laplace: sum of ''pay'' by ''team'')','1','1/10000000','1/2','1/10000000');
CREATE TABLE limits (epsilon TEXT NOT NULL, delta TEXT NOT NULL, accounting TEXT NOT NULL);
INSERT INTO "limits" VALUES('2.0','1e-06','basic');
CREATE TABLE spent (epsilon TEXT NOT NULL, delta TEXT NOT NULL, rho TEXT NOT NULL, threshold_delta TEXT NOT NULL);
INSERT INTO "spent" VALUES('8/5','11/100000000','2038312724161/4000000000000','1/10000000');
COMMIT;
