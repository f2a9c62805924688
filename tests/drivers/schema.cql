CREATE TYPE drivers.place (street text, number int);
CREATE TABLE drivers.types (
    k text PRIMARY KEY, a_ascii ascii, a_bigint bigint, a_blob blob, a_boolean boolean, a_date date, a_decimal decimal,
    a_double double, a_duration duration, a_float float, a_inet inet, a_int int, a_list list<int>, a_map map<text, int>,
    a_set set<text>, a_smallint smallint, a_text text, a_time time, a_timestamp timestamp, a_timeuuid timeuuid,
    a_tinyint tinyint, a_tuple tuple<int, text>, a_udt frozen<place>, a_uuid uuid, a_varint varint,
    a_vector vector<float, 3>
);
INSERT INTO drivers.types (
    k, a_ascii, a_bigint, a_blob, a_boolean, a_date, a_decimal, a_double, a_duration, a_float, a_inet, a_int, a_list,
    a_map, a_set, a_smallint, a_text, a_time, a_timestamp, a_timeuuid, a_tinyint, a_tuple, a_udt, a_uuid, a_varint, a_vector
) VALUES (
    'literal', 'plain', -9007199254740993, 0x00ff, true, '2024-02-29', -12.345, 0.1, 1mo2d3ns, 1.5, '2001:db8::1', -7,
    [3, 1, 3], {'a': 1}, {'x', 'y'}, -300, 'größe 漢', '01:02:03.000000004', 1700000000123,
    e23f1e00-8311-11ee-8080-808080808080, -8, (1, 'one'), {street: 'High', number: 9},
    0f8fad5b-d9cb-469f-a165-70867728950e, 18446744073709551616, [1, 0.5, -2]
);
CREATE TABLE drivers.events (source text, day int, at int, note text, PRIMARY KEY ((source, day), at))
    WITH CLUSTERING ORDER BY (at DESC);
CREATE TABLE drivers.counts (k text PRIMARY KEY, n counter);
CREATE TABLE drivers_routed.owners (k text PRIMARY KEY, owner text);
