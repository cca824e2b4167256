//go:build linux

package e2e

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	_ "modernc.org/sqlite"
)

// sqliteRows fills the table t, which a schema makes, with rows that each take about rowSize bytes of the file.
// In their values, i is the number of the row.
func sqliteRows(schema, values string, rowSize int) func(int) string {
	return func(size int) string {
		const fill = "with recursive n(i) as (select 1 union all select i + 1 from n where i < %d) " +
			"insert into t select %s from n"
		image, err := sqliteImage(schema + ";" + fmt.Sprintf(fill, size/rowSize, values))
		if err != nil {
			panic(err)
		}
		return string(image)
	}
}

func sqliteImage(statements string) (image []byte, err error) {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	conn, err := db.Conn(context.Background())
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, conn.Close()) }()
	if _, err := conn.ExecContext(context.Background(), statements); err != nil {
		return nil, err
	}
	err = conn.Raw(func(driver any) (err error) {
		image, err = driver.(interface{ Serialize() ([]byte, error) }).Serialize()
		return err
	})
	return image, err
}
