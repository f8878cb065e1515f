package protocol

import (
	"time"

	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/protocol/internal/catalog"
)

// KnownAsOf is the day on which the table of known models was made.
func KnownAsOf() string { return catalog.Date() }

// known returns what the table says of "provider/model" now, or the zero Info. It leaves ID empty.
func known(name string) model.Info { return catalog.Find(name, time.Now()) }
