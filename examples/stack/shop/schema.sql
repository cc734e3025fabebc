CREATE TABLE product AS
SELECT name, 2.5 + length(name) * 0.85::float AS price, 1000000 AS stock
FROM unnest(ARRAY['tea', 'green tea', 'coffee', 'cocoa', 'mug', 'teapot', 'milk jug', 'honey']) AS name;

CREATE TABLE rate AS
SELECT country, carrier, 3 + random() * 5 AS price, true AS valid
FROM unnest(ARRAY['DE', 'FR', 'NL', 'PL', 'SE']) AS country, unnest(ARRAY['DHL', 'UPS', 'PostNord']) AS carrier;

CREATE TABLE setting (name, value) AS VALUES ('track_stock', 1), ('provider_busy_calls', 0);
