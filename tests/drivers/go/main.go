// The checks that tests/python/test_clients.py lists, by gocql.
package main

import (
	"fmt"
	"log"
	"math/big"
	"net"
	"os"
	"reflect"
	"strconv"
	"strings"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
	"gopkg.in/inf.v0"
)

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func equal(found, expected any) {
	if !reflect.DeepEqual(found, expected) {
		log.Panicf("found %#v, expected %#v", found, expected)
	}
}

func metadata(session *gocql.Session, nodes int) {
	table := must(session.KeyspaceMetadata("drivers")).Tables["events"]
	equal(len(session.GetHosts()), nodes)
	equal([]string{table.PartitionKey[0].Name, table.PartitionKey[1].Name}, []string{"source", "day"})
	equal([]string{table.ClusteringColumns[0].Name, table.ClusteringColumns[0].ClusteringOrder}, []string{"at", "desc"})
}

func types(session *gocql.Session) {
	type place struct {
		Street string `cql:"street"`
		Number int    `cql:"number"`
	}
	// The tuple counts as a value for each of its fields.
	values := []any{
		"go", "plain", int64(-9007199254740993), []byte{0, 255}, true, time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC),
		inf.NewDec(-12345, 3), 0.1, gocql.Duration{Months: 1, Days: 2, Nanoseconds: 3}, float32(1.5),
		net.ParseIP("2001:db8::1"), -7, []int{3, 1, 3}, map[string]int{"a": 1}, []string{"x", "y"}, int16(-300), "größe 漢",
		time.Duration(3723000000004), time.UnixMilli(1700000000123).UTC(),
		must(gocql.ParseUUID("e23f1e00-8311-11ee-8080-808080808080")), int8(-8), 1, "one", place{"High", 9},
		must(gocql.ParseUUID("0f8fad5b-d9cb-469f-a165-70867728950e")), new(big.Int).Lsh(big.NewInt(1), 64),
		[]float32{1, 0.5, -2},
	}
	var found []any
	for _, value := range values {
		found = append(found, reflect.New(reflect.TypeOf(value)).Interface())
	}
	rows := session.Query("SELECT * FROM types WHERE k = ?", "literal").Iter()
	rows.Scan(found...)
	var names, markers []string
	for _, column := range rows.Columns() {
		marker := "?"
		if column.TypeInfo.Type() == gocql.TypeTuple {
			marker = "(?, ?)"
		}
		names, markers = append(names, column.Name), append(markers, marker)
	}
	check(rows.Close())
	for at := 1; at < len(found); at++ {
		equal(reflect.ValueOf(found[at]).Elem().Interface(), values[at])
	}
	insert := fmt.Sprintf("INSERT INTO types (%s) VALUES (%s)", strings.Join(names, ","), strings.Join(markers, ","))
	check(session.Query(insert, values...).Exec())
}

func batchesAndPages(session *gocql.Session) {
	for half, kind := range []gocql.BatchType{gocql.LoggedBatch, gocql.UnloggedBatch} {
		batch := session.Batch(kind)
		for at := range 125 {
			batch.Query("INSERT INTO events (source, day, at) VALUES ('go', 1, ?)", 125*half+at)
		}
		check(batch.Exec())
	}
	rows := session.Query("SELECT at FROM events WHERE source = ? AND day = 1", "go").PageSize(100).Iter()
	equal(rows.NumRows(), 100)
	next := 249
	for at := 0; rows.Scan(&at); next-- {
		equal(at, next)
	}
	check(rows.Close())
	equal(next, -1)
	add, sum := "UPDATE counts SET n = n + ? WHERE k = 'go'", 0
	check(session.Batch(gocql.CounterBatch).Query(add, 2).Query(add, 3).Exec())
	check(session.Query("SELECT n FROM counts WHERE k = 'go'").Scan(&sum))
	equal(sum, 5)
}

func routing(session *gocql.Session) {
	owners := must(session.Query("SELECT k, owner FROM drivers_routed.owners").Iter().SliceMap())
	equal(len(owners), 40)
	for _, row := range owners {
		rows := session.Query("SELECT owner FROM drivers_routed.owners WHERE k = ?", row["k"]).Iter()
		equal(rows.Host().ConnectAddress().String(), row["owner"])
		check(rows.Close())
	}
}

func schemaChange(session *gocql.Session) {
	read := func() []map[string]any {
		return must(session.Query("SELECT * FROM changing_go WHERE k = ?", 1).Iter().SliceMap())
	}
	check(session.Query("CREATE TABLE changing_go (k int PRIMARY KEY, z text)").Exec())
	equal(len(read()), 0)
	check(session.Query("ALTER TABLE changing_go ADD a int").Exec())
	check(session.Query("INSERT INTO changing_go (k, a, z) VALUES (1, 2, 'last')").Exec())
	equal(read(), []map[string]any{{"k": 1, "a": 2, "z": "last"}})
}

func failover(session *gocql.Session) {
	fmt.Println("ready")
	must(fmt.Scanln(new(string)))
	for day, found := 2, 0; day < 50; day++ {
		check(session.Query("INSERT INTO events (source, day, at) VALUES ('go', ?, 0)", day).Idempotent(true).Exec())
		check(session.Query("SELECT day FROM events WHERE source = 'go' AND day = ?", day).Idempotent(true).Scan(&found))
		equal(found, day)
	}
}

func main() {
	cluster := gocql.NewCluster(os.Args[1])
	cluster.Port, cluster.Keyspace, cluster.Timeout = must(strconv.Atoi(os.Args[2])), "drivers", time.Minute
	cluster.PoolConfig.HostSelectionPolicy = gocql.TokenAwareHostPolicy(gocql.RoundRobinHostPolicy())
	cluster.RetryPolicy = &gocql.SimpleRetryPolicy{NumRetries: 2}
	session := must(cluster.CreateSession())
	defer session.Close()
	metadata(session, must(strconv.Atoi(os.Args[3])))
	for _, step := range []func(*gocql.Session){types, batchesAndPages, routing, schemaChange, failover} {
		step(session)
	}
	fmt.Println("done")
}
