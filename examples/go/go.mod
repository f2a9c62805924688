module helenus/example

go 1.27

require github.com/apache/cassandra-gocql-driver/v2 v2.2.0

require gopkg.in/inf.v0 v0.9.1 // indirect
