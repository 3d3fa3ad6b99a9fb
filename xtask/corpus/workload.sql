-- Work for SQLite that reaches its parser, planner, B-trees, sorter and built-in functions. The output is fixed.
PRAGMA foreign_keys = ON;
CREATE TABLE kind(id INTEGER PRIMARY KEY, name TEXT UNIQUE COLLATE NOCASE);
CREATE TABLE item(id INTEGER PRIMARY KEY, kind REFERENCES kind ON DELETE CASCADE, label TEXT, price REAL, data BLOB,
                  size INTEGER GENERATED ALWAYS AS (length(label)) STORED, CHECK (price >= 0));
CREATE TABLE log(item, old, new, PRIMARY KEY(item, old)) WITHOUT ROWID;
CREATE INDEX by_label ON item(label, price DESC);
CREATE INDEX dear ON item(kind, round(price)) WHERE price > 500;
CREATE TRIGGER priced AFTER UPDATE OF price ON item BEGIN INSERT OR REPLACE INTO log VALUES (old.id, old.price, new.price); END;
CREATE VIEW totals AS SELECT name, count(*) AS n, total(price) AS sum FROM item JOIN kind ON kind.id = item.kind GROUP BY name;

WITH RECURSIVE n(i) AS (VALUES (0) UNION ALL SELECT i + 1 FROM n WHERE i < 36)
INSERT INTO kind SELECT i, printf('Kind %02d%s', i, char(65 + i % 26, 228 + i)) FROM n;
BEGIN;
WITH RECURSIVE n(i, x) AS (VALUES (1, 12345) UNION ALL SELECT i + 1, (x * 1103515245 + 12345) % 2147483648 FROM n WHERE i < 20000)
INSERT INTO item(id, kind, label, price, data)
SELECT i, x % 37, printf('%x-%.*c', x, x % 23, 'q'), x % 100000 / 100.0, zeroblob(x % 7 * (x % 400)) FROM n;
COMMIT;
ANALYZE;

SELECT * FROM totals ORDER BY sum DESC;
UPDATE item SET price = price * 1.5, label = upper(label) WHERE id % 7 = 0;
SAVEPOINT trial;
DELETE FROM kind WHERE id % 2 = 0;
SELECT count(*), avg(price), min(label), max(label) FROM item;
ROLLBACK TO trial;
RELEASE trial;
DELETE FROM item WHERE label LIKE '%a%b%' OR label GLOB '[1-2]*qqq';
INSERT INTO kind VALUES (3, 'again') ON CONFLICT(id) DO UPDATE SET name = name || excluded.name RETURNING *;
SELECT count(*), sum(new - old), sum(length(data)) FROM log LEFT JOIN item ON item.id = log.item;
SELECT id, rank() OVER w, lag(price) OVER w, sum(size) OVER (w ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING)
FROM item WHERE id % 211 = 0 WINDOW w AS (PARTITION BY kind % 3 ORDER BY price, id);
SELECT a.id, b.id, a.price FROM item a JOIN item b ON a.price = b.price AND a.id < b.id ORDER BY 3, 1, 2 LIMIT 50;
SELECT size FROM item WHERE kind IN (SELECT id FROM kind WHERE name > 'kind 20') EXCEPT SELECT id * 3 FROM kind ORDER BY 1;
SELECT kind, group_concat(DISTINCT size ORDER BY size), count(*) FILTER (WHERE price > 900) FROM item GROUP BY kind;
SELECT hex(substr(label, 2, 3)), replace(label, 'q', 'é'), instr(label, '-'), quote(price), trim(label, 'q1'),
       CAST(label AS INTEGER), printf('%10.3e %,d', price, id * 1000) FROM item ORDER BY label LIMIT 60;
SELECT date('2000-01-31', id || ' days'), strftime('%j %W %H:%M', id * 987654, 'unixepoch') FROM kind;
SELECT fullkey, type, atom FROM json_tree(json_set('{"a":[1,2.5,{"b":null}],"c":"\u00e9"}', '$.d', json_array(1, 'x')));
SELECT json_group_object(name, id) ->> '$."Kind 01Bå"', length(jsonb_group_array(name)) FROM kind;
ALTER TABLE item RENAME COLUMN label TO title;
ALTER TABLE kind ADD COLUMN note DEFAULT 'none';
SELECT sql FROM sqlite_schema ORDER BY name;
REINDEX;
VACUUM;
PRAGMA integrity_check;
PRAGMA page_count;
