-- Where a base row stands in its views: other orders, filters, spellings and empty values.

CREATE TABLE stock (shop int, aisle int, shelf int, note text STATIC, item text, price decimal, tags set<text>, PRIMARY KEY (shop, aisle, shelf)) WITH CLUSTERING ORDER BY (aisle DESC, shelf ASC);

INSERT INTO stock (shop, aisle, shelf, item, price, tags) VALUES (1, 1, 1, 'tea', 1.0, {'dry'});
INSERT INTO stock (shop, aisle, shelf, item, price) VALUES (1, 2, 1, 'tea', 2.50);
INSERT INTO stock (shop, aisle, shelf, item) VALUES (1, 2, 2, 'jam');
INSERT INTO stock (shop, aisle, shelf, price) VALUES (2, 1, 3, 1.00);
INSERT INTO stock (shop, note) VALUES (3, 'closed');

CREATE MATERIALIZED VIEW by_item AS SELECT item, shop, aisle, shelf, tags FROM stock WHERE item IS NOT NULL AND shop IS NOT NULL AND aisle IS NOT NULL AND shelf IS NOT NULL PRIMARY KEY (item, shop, aisle, shelf);
CREATE MATERIALIZED VIEW by_price AS SELECT price, shop, aisle, shelf FROM stock WHERE price IS NOT NULL AND shop IS NOT NULL AND aisle IS NOT NULL AND shelf IS NOT NULL PRIMARY KEY (price, shop, aisle, shelf);
CREATE MATERIALIZED VIEW dearest AS SELECT price, shop, aisle, shelf, item FROM stock WHERE price IS NOT NULL AND shop IS NOT NULL AND aisle IS NOT NULL AND shelf IS NOT NULL PRIMARY KEY (shop, price, aisle, shelf) WITH CLUSTERING ORDER BY (price DESC, aisle ASC, shelf DESC);
CREATE MATERIALIZED VIEW by_spot AS SELECT shop, aisle, shelf, item FROM stock WHERE shop IS NOT NULL AND aisle IS NOT NULL AND shelf IS NOT NULL PRIMARY KEY ((shelf, aisle), shop);
CREATE MATERIALIZED VIEW far AS SELECT shop, aisle, shelf, item FROM stock WHERE shop IN (1, 3) AND (aisle, shelf) > (1, 1) PRIMARY KEY (shelf, aisle, shop);
CREATE MATERIALIZED VIEW near AS SELECT shop, aisle, shelf, item FROM stock WHERE shop = 1 AND aisle >= 1 AND aisle < 3 AND shelf = 1 AND item IS NOT NULL PRIMARY KEY (shop, item, aisle, shelf);

-- sleep 3

SELECT * FROM by_item;
SELECT * FROM by_price;
SELECT * FROM dearest;
SELECT * FROM by_spot;
SELECT * FROM far;
SELECT * FROM near;

UPDATE stock SET note = 'open' WHERE shop = 4;
UPDATE stock SET note = 'busy', item = 'oil' WHERE shop = 3 AND aisle = 1 AND shelf = 2;
UPDATE stock SET price = 1.00, tags = tags + {'loose'} WHERE shop = 1 AND aisle = 1 AND shelf = 1;
INSERT INTO stock (shop, aisle, shelf, item, price) VALUES (1, 3, 1, '', 7);

-- instead SELECT price, shop, aisle, shelf FROM stock WHERE shop = 9
SELECT * FROM by_price WHERE price = 1.0;
SELECT * FROM by_price WHERE price = 1.00;
SELECT shop, aisle, shelf, item FROM dearest WHERE shop = 1 AND price <= 2.5;
SELECT * FROM by_item WHERE item = '';
SELECT * FROM by_spot;
SELECT * FROM far;
SELECT * FROM near;
SELECT * FROM by_item;

UPDATE stock SET item = 'salt' WHERE shop = 1 AND aisle = 3 AND shelf = 1;
UPDATE stock SET item = 'tea' WHERE shop = 1 AND aisle = 2 AND shelf = 2 IF item = 'jam';
UPDATE stock SET item = 'rum' WHERE shop = 1 AND aisle = 2 AND shelf = 2 IF item = 'jam';

SELECT * FROM by_item;
SELECT item, count(*) FROM by_item WHERE item IN ('tea', 'jam', 'rum') GROUP BY item;
SELECT * FROM by_item WHERE item = 'tea' ORDER BY shop DESC;

DELETE FROM stock WHERE shop = 1 AND aisle >= 2;

SELECT * FROM by_item;
SELECT * FROM by_spot;

DELETE FROM stock WHERE shop = 1;

SELECT * FROM by_item;
-- instead SELECT price, shop, aisle, shelf FROM stock WHERE shop = 2
SELECT * FROM by_price;
SELECT * FROM near;

TRUNCATE stock;

SELECT * FROM by_item;
SELECT * FROM by_spot;

INSERT INTO stock (shop, aisle, shelf, item) VALUES (5, 5, 5, 'tea');

SELECT * FROM by_item;
