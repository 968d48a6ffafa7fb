// Accounts answers balance queries from a database.
package main

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"time"
)

type toyDriver struct{}

type toyConn struct{ driver.Conn }

type toyRows struct{ done bool }

func (toyDriver) Open(string) (driver.Conn, error) { return toyConn{}, nil }

func (toyConn) Close() error { return nil }

func (toyConn) QueryContext(context.Context, string, []driver.NamedValue) (driver.Rows, error) {
	time.Sleep(4 * time.Millisecond)
	return &toyRows{}, nil
}

func (*toyRows) Columns() []string { return []string{"balance"} }

func (*toyRows) Close() error { return nil }

func (r *toyRows) Next(into []driver.Value) error {
	if r.done {
		return io.EOF
	}
	r.done, into[0] = true, int64(42)
	return nil
}

type Repo struct{ db *sql.DB }

func (r *Repo) Balance(ctx context.Context, id string) (cents int64, err error) {
	err = r.db.QueryRowContext(ctx, "select balance from accounts where id = ?", id).Scan(&cents)
	return
}

func (r *Repo) handleBalance(w http.ResponseWriter, req *http.Request) {
	json.NewEncoder(w).Encode(must(r.Balance(req.Context(), req.URL.Path)))
}

func main() {
	flag.Parse()
	sql.Register("toy", toyDriver{})
	repo := &Repo{must(sql.Open("toy", ""))}
	repo.db.SetMaxOpenConns(pick(2, 32))
	repo.db.SetMaxIdleConns(32)
	record(withSamples, Load{Users: 16, Each: 14, Pause: time.Millisecond, Path: func(n int) string { return fmt.Sprint("/", n) }}.against(serve(http.HandlerFunc(repo.handleBalance))))
}
