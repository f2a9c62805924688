// The load that scripts/comparison/clients.py describes, by gocql.
package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
)

const inFlight = 256

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

func read(session *gocql.Session, row string) {
	key, _, _ := strings.Cut(row, ",")
	found := make([]string, 6)
	err := session.Query("SELECT * FROM clients.points WHERE k = ?", key).
		Scan(&found[0], &found[1], &found[2], &found[3], &found[4], &found[5])
	if must(strings.Join(found, ","), err) != row {
		log.Panicf("found %v, expected %s", found, row)
	}
}

func main() {
	session := must(gocql.NewCluster(os.Args[1]).CreateSession())
	defer session.Close()
	rows := strings.Fields(string(must(os.ReadFile(os.Args[2]))))
	fmt.Println("ready")
	var next atomic.Int64
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); fmt.Println("done") {
		var left atomic.Int64
		left.Store(int64(must(strconv.Atoi(lines.Text()))))
		var readers sync.WaitGroup
		for range inFlight {
			readers.Go(func() {
				for left.Add(-1) >= 0 {
					read(session, rows[next.Add(1)%int64(len(rows))])
				}
			})
		}
		readers.Wait()
	}
}
