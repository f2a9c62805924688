-- A view keyed by a regular column follows that cell through late writes, ties, deletions and expiry.

CREATE TABLE parcel (id int, leg int, city text, weight int, stops list<text>, PRIMARY KEY (id, leg));
CREATE MATERIALIZED VIEW by_city AS SELECT * FROM parcel WHERE city IS NOT NULL AND id IS NOT NULL AND leg IS NOT NULL PRIMARY KEY (city, id, leg);

-- sleep 2

INSERT INTO parcel (id, leg, city, weight) VALUES (1, 1, 'Oslo', 5) USING TIMESTAMP 10;
UPDATE parcel USING TIMESTAMP 20 SET city = 'Rome' WHERE id = 1 AND leg = 1;
UPDATE parcel USING TIMESTAMP 15 SET city = 'Bern' WHERE id = 1 AND leg = 1;

SELECT city, id, leg, weight, writetime(weight) FROM by_city;

-- The older cells come back with the value.
UPDATE parcel USING TIMESTAMP 21 SET city = 'Oslo' WHERE id = 1 AND leg = 1;

SELECT city, id, leg, weight, writetime(weight) FROM by_city;

-- A cell that is deleted while the row is elsewhere stays deleted.
UPDATE parcel USING TIMESTAMP 30 SET city = 'Rome' WHERE id = 1 AND leg = 1;
DELETE weight FROM parcel USING TIMESTAMP 11 WHERE id = 1 AND leg = 1;
UPDATE parcel USING TIMESTAMP 31 SET city = 'Oslo' WHERE id = 1 AND leg = 1;

SELECT city, id, leg, weight FROM by_city;

-- On a tie the greater value wins, and then the one that expires.
UPDATE parcel USING TIMESTAMP 31 SET city = 'Riga' WHERE id = 1 AND leg = 1;
UPDATE parcel USING TIMESTAMP 31 SET city = 'Bern' WHERE id = 1 AND leg = 1;

SELECT city, id, leg FROM by_city;

UPDATE parcel USING TIMESTAMP 31 AND TTL 5000 SET city = 'Oslo' WHERE id = 1 AND leg = 1;

SELECT city, id, leg FROM parcel;

-- instead SELECT city, id, leg FROM parcel
SELECT city, id, leg FROM by_city;

DELETE city FROM parcel USING TIMESTAMP 31 WHERE id = 1 AND leg = 1;

SELECT city, id, leg FROM by_city;

-- A tombstone hides what comes later with a lower timestamp.
DELETE FROM parcel USING TIMESTAMP 100 WHERE id = 2 AND leg > 0;
INSERT INTO parcel (id, leg, city, weight) VALUES (2, 1, 'Kiel', 1) USING TIMESTAMP 100;
UPDATE parcel USING TIMESTAMP 101 SET city = 'Kiel' WHERE id = 2 AND leg = 2;
UPDATE parcel USING TIMESTAMP 99 SET weight = 2 WHERE id = 2 AND leg = 2;

SELECT * FROM by_city;

-- And takes only the older cells of a row.
UPDATE parcel USING TIMESTAMP 102 SET weight = 3, stops = ['a', 'b'] WHERE id = 2 AND leg = 3;
UPDATE parcel USING TIMESTAMP 110 SET city = 'Kiel', stops = stops + ['c'] WHERE id = 2 AND leg = 3;
DELETE FROM parcel USING TIMESTAMP 105 WHERE id = 2;

SELECT * FROM parcel WHERE id = 2;
SELECT * FROM by_city;

BEGIN BATCH
  INSERT INTO parcel (id, leg, city) VALUES (3, 1, 'Graz') USING TIMESTAMP 201;
  INSERT INTO parcel (id, leg, city) VALUES (3, 2, 'Graz') USING TIMESTAMP 199;
  UPDATE parcel USING TIMESTAMP 202 SET city = 'Linz' WHERE id = 3 AND leg = 1;
  DELETE FROM parcel USING TIMESTAMP 200 WHERE id = 3;
  UPDATE parcel USING TIMESTAMP 200 SET city = 'Linz' WHERE id = 2 AND leg = 3;
APPLY BATCH;

SELECT * FROM by_city;

-- The row goes when its key's cell expires, though other cells live on.
INSERT INTO parcel (id, leg, weight) VALUES (4, 1, 9);
UPDATE parcel USING TTL 3 SET city = 'Brno' WHERE id = 4 AND leg = 1;
INSERT INTO parcel (id, leg, city, weight) VALUES (5, 1, 'Brno', 8) USING TTL 3;
UPDATE parcel SET city = 'Brno' WHERE id = 5 AND leg = 1;

SELECT * FROM by_city WHERE city = 'Brno';

-- sleep 4

SELECT * FROM by_city WHERE city = 'Brno';

UPDATE parcel SET city = 'Brno' WHERE id = 4 AND leg = 1;

SELECT * FROM by_city WHERE city = 'Brno';

ALTER TABLE parcel ADD carrier text;
UPDATE parcel SET carrier = 'rail' WHERE id = 5 AND leg = 1;

SELECT * FROM by_city WHERE city = 'Brno';
