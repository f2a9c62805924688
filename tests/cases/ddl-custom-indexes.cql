-- CREATE INDEX of the SAI and SASI classes, with their options.
CREATE TYPE u (a blob);
CREATE TABLE t (p text, q int, c text, s text static, v text, a ascii, i int, b blob, "Odd one" int, l list<text>,
    lb list<blob>, m map<text, text>, mb map<int, blob>, fl frozen<list<blob>>, tu tuple<blob>, fu frozen<u>, nu u,
    du duration, vec vector<float, 3>, v2 vector<float, 2>, one vector<float, 1>, vi vector<int, 2>,
    lf list<frozen<set<blob>>>, a234567890123456789012345678901234567890123456789 int, PRIMARY KEY ((p, q), c));
CREATE INDEX ON t (v) USING 'sai';
CREATE INDEX ON t (v) USING 'sai';
CREATE INDEX IF NOT EXISTS ON t (v) USING 'sai';
CREATE INDEX ON t (v) USING 'SAI';
CREATE INDEX IF NOT EXISTS ON t (v) USING 'StorageAttachedIndex';
CREATE INDEX ON t (v) USING 'sai' WITH options = {'ascii': 'true'};
CREATE INDEX ON t (v);
CREATE CUSTOM INDEX ON t (i) USING 'storageattachedindex' WITH OPTIONS = {};
CREATE CUSTOM INDEX ON t (p) USING 'org.apache.cassandra.index.sai.StorageAttachedIndex';
CREATE INDEX ON t (a) USING 'sai' WITH options = {'normalize': true, 'ascii': 'TRUE', 'case_sensitive': 'false'};
CREATE INDEX ON t (l) USING 'sai' WITH options = {'case_sensitive': 'false'};
CREATE INDEX ON t (keys(m)) USING 'sai' WITH options = {'case_sensitive': 'false'};
CREATE INDEX ON t (entries(m)) USING 'sai' WITH options = {'case_sensitive': 'false'};
CREATE INDEX ON t (entries(m)) USING 'sai';
CREATE INDEX ON t (m) USING 'sai';
CREATE INDEX ON t (full(fl)) USING 'sai' WITH options = {'ascii': 'true'};
CREATE INDEX ON t (full(fl)) USING 'sai';
CREATE INDEX ON t (tu) USING 'sai';
CREATE INDEX ON t (fu) USING 'sai';
CREATE INDEX ON t (lf) USING 'sai';
CREATE INDEX ON t (keys(mb)) USING 'sai';
CREATE INDEX ON t (mb) USING 'sai';
CREATE INDEX ON t (entries(mb)) USING 'sai';
CREATE INDEX ON t (lb) USING 'sai';
CREATE INDEX ON t (b) USING 'sai';
CREATE INDEX ON t (nu) USING 'sai';
CREATE INDEX ON t (du) USING 'sai';
CREATE INDEX ON t ("Odd one") USING 'sai';
CREATE INDEX ON t (a234567890123456789012345678901234567890123456789) USING 'sai';
CREATE INDEX ON t () USING 'sai';
CREATE INDEX ON t (q, keys(m)) USING 'sai';
CREATE INDEX ON t (q, q) USING 'sai';
CREATE INDEX ON t (c) USING 'sai' WITH options = {'case_sensitive': 'true', 'ascii': 'x'};
CREATE INDEX ON t (q) USING 'sai' WITH options = {'similarity_function': 'cosine'};
CREATE INDEX ON t (s) USING 'sai' WITH options = {'ascii': ''};
CREATE INDEX ON t (s) USING 'sai' WITH options = {'normalize': 'yes'};
CREATE INDEX ON t (s) USING 'sai' WITH options = {'mode': 'PREFIX'};
CREATE INDEX ON t (s) USING 'sai' WITH options = {'index_analyzer': 'standard', 'mode': 'PREFIX', 'a': 'b'};
CREATE INDEX ON t (s) USING 'sai' WITH options = {'target': 's'};
CREATE INDEX ON t (s) USING 'sai' WITH options = {'class_name': 'sai'};
CREATE INDEX ON t (s) USING 'sai' WITH options = 'a';
CREATE INDEX ON t (s) USING 'sai' WITH mode = 'a';

-- Vectors.
CREATE INDEX ON t (vi) USING 'sai';
CREATE INDEX ON t (one) USING 'sai';
CREATE INDEX ON t (one) USING 'sai' WITH options = {'similarity_function': 'euclidean'};
CREATE INDEX ON t (vec) USING 'sai' WITH options = {'similarity_function': 'manhattan'};
CREATE INDEX ON t (vec) USING 'sai' WITH options = {'optimize_for': 'speed'};
CREATE INDEX ON t (vec) USING 'sai' WITH options = {'maximum_node_connections': '32'};
CREATE INDEX ON t (vec) USING 'sai' WITH options = {'construction_beam_width': '200'};
CREATE INDEX ON t (vec) USING 'sai' WITH options = {'case_sensitive': 'false'};
CREATE INDEX ON t (vec) USING 'sai' WITH options = {'source_model': 'ada002'};
CREATE INDEX ON t (vec) USING 'sai' WITH options = {'similarity_function': 'Dot_Product', 'optimize_for': 'recall'};
CREATE INDEX ON t (vec) USING 'sai';
CREATE INDEX ON t (v2) USING 'sai';
ALTER TABLE t DROP v;
SELECT * FROM system_schema.indexes WHERE keyspace_name = 'replay';
DESCRIBE TABLE t;

-- SASI.
CREATE TABLE s (p text, q int, c text, d text, s text static, v text, w text, a ascii, i int, b blob, l list<text>,
    fl frozen<list<int>>, PRIMARY KEY ((p, q), c, d)) WITH CLUSTERING ORDER BY (c ASC, d DESC);
CREATE CUSTOM INDEX ON s (v) USING 'org.apache.cassandra.index.sasi.SASIIndex';
CREATE CUSTOM INDEX ON s (v) USING 'org.apache.cassandra.index.sasi.SASIIndex';
CREATE CUSTOM INDEX ON s (v) USING 'org.apache.cassandra.index.sasi.SASIIndex' WITH options = {'mode': 'contains', 'it''s': 'unknown'};
CREATE INDEX ON s (i) USING 'org.apache.cassandra.index.sasi.SASIIndex' WITH options = {'mode': 'SPARSE', 'max_compaction_flush_memory_in_mb': 10};
CREATE INDEX ON s (b) USING 'org.apache.cassandra.index.sasi.SASIIndex' WITH options = {'analyzed': 'true'};
CREATE INDEX ON s (c) USING 'org.apache.cassandra.index.sasi.SASIIndex' WITH options = {'analyzer_class': 'org.apache.cassandra.index.sasi.analyzer.NonTokenizingAnalyzer', 'case_sensitive': 'false'};
CREATE INDEX ON s (s) USING 'org.apache.cassandra.index.sasi.SASIIndex' WITH options = {'analyzer_class': 'org.apache.cassandra.index.sasi.analyzer.DelimiterAnalyzer', 'delimiter': '░'};
CREATE INDEX ON s (a) USING 'org.apache.cassandra.index.sasi.SASIIndex' WITH options = {'analyzer_class': 'org.apache.cassandra.index.sasi.analyzer.StandardAnalyzer', 'tokenization_locale': 'en',
    'tokenization_enable_stemming': 'true', 'tokenization_skip_stop_words': 'true', 'tokenization_normalize_lowercase': 'true'};
CREATE INDEX ON s (full(fl)) USING 'org.apache.cassandra.index.sasi.SASIIndex' WITH options = {'analyzer_class': 'org.apache.cassandra.index.sasi.analyzer.NoOpAnalyzer'};
CREATE INDEX ON s (d) USING 'org.apache.cassandra.index.sasi.SASIIndex';
CREATE INDEX ON s (p) USING 'org.apache.cassandra.index.sasi.SASIIndex';
CREATE INDEX ON s (l) USING 'org.apache.cassandra.index.sasi.SASIIndex';
CREATE INDEX ON s () USING 'org.apache.cassandra.index.sasi.SASIIndex';
CREATE INDEX ON s (v, w) USING 'org.apache.cassandra.index.sasi.SASIIndex';
CREATE INDEX ON s (w) USING 'org.apache.cassandra.index.sasi.SASIIndex' WITH options = {'mode': 'suffix'};
CREATE INDEX ON s (w) USING 'org.apache.cassandra.index.sasi.SASIIndex' WITH options = {'mode': 'SPARSE'};
CREATE INDEX ON s (i) USING 'org.apache.cassandra.index.sasi.SASIIndex' WITH options = {'mode': 'SPARSE', 'is_literal': 'true'};
CREATE INDEX ON s (i) USING 'org.apache.cassandra.index.sasi.SASIIndex' WITH options = {'mode': 'SPARSE', 'analyzed': 'true'};
CREATE INDEX ON s (i) USING 'org.apache.cassandra.index.sasi.SASIIndex' WITH options = {'analyzer_class': 'org.apache.cassandra.index.sasi.analyzer.StandardAnalyzer'};
CREATE INDEX ON s (i) USING 'org.apache.cassandra.index.sasi.SASIIndex' WITH options = {'analyzer_class': 'org.apache.cassandra.index.sasi.analyzer.DelimiterAnalyzer', 'analyzed': 'false'};
CREATE INDEX ON s (w) USING 'org.apache.cassandra.index.sasi.SASIIndex' WITH options = {'analyzer_class': 'StandardAnalyzer'};
CREATE INDEX ON s (w) USING 'org.apache.cassandra.index.sasi.SASIIndex' WITH options = {'analyzer_class': 'org.apache.cassandra.index.sasi.analyzer.NonTokenizingAnalyzer',
    'case_sensitive': 'false', 'normalize_lowercase': 'true'};
-- instead error 0x2300
CREATE INDEX ON s (w) USING 'org.apache.cassandra.index.sasi.SASIIndex' WITH options = {'max_compaction_flush_memory_in_mb': 'many'};
SELECT * FROM system_schema.indexes WHERE keyspace_name = 'replay' AND table_name = 's';
DESCRIBE s;
