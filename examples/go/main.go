// Writes a row and reads it back: go run . 127.0.0.1 9042
package main

import (
	"fmt"
	"log"
	"net"
	"os"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
)

func main() {
	session, err := gocql.NewCluster(net.JoinHostPort(os.Args[1], os.Args[2])).CreateSession()
	check(err)
	defer session.Close()
	check(session.Query("CREATE KEYSPACE IF NOT EXISTS hello WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}").Exec())
	check(session.Query("CREATE TABLE IF NOT EXISTS hello.greetings (sender text PRIMARY KEY, words text)").Exec())
	check(session.Query("INSERT INTO hello.greetings (sender, words) VALUES (?, ?)", "go", "Hello from go").Exec())
	var words string
	check(session.Query("SELECT words FROM hello.greetings WHERE sender = ?", "go").Scan(&words))
	fmt.Println(words)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
