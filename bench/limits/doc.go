// Package limits ties each row of docs/limits.md to the tests that go past its edge, and runs those under caps.
// README.md says how to add a row.
package limits
