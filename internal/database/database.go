// Package database opens tenon's SQLite files. It imports nothing else of ours but
// durable, and neither core nor tenon-mcp may import it.
package database

import (
	"database/sql"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // the driver

	"github.com/tenon/tenon/internal/durable"
)

// Open opens the file at path, and makes it if need be, readable by its owner alone.
// A transaction takes the write lock as it begins, and waits ten seconds for another
// process. No log outlives a transaction, so the one file holds all that there is.
func Open(path string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		err = durable.MakeDir(filepath.Dir(path))
	}
	if err != nil {
		return nil, err
	}
	if err := makePrivate(path); err != nil {
		return nil, err
	}
	name := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		// On macOS only a full sync outlasts a power cut, and SQLite must be asked for it.
		RawQuery: "mode=rw&_txlock=immediate&_pragma=fullfsync(on)" +
			"&_pragma=busy_timeout(10000)&_pragma=secure_delete(on)&_pragma=temp_store(memory)",
	}
	db, err := sql.Open("sqlite", name.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if err := db.Ping(); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

// makePrivate makes sure that the file exists and only its owner can read it; SQLite would make it readable by all.
// A file that exists is not opened here, since closing it would drop the locks that this process holds on it.
func makePrivate(path string) error {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if os.IsExist(err) {
		return os.Chmod(path, 0o600)
	}
	if err != nil {
		return err
	}
	return f.Close()
}
