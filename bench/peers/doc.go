// Package peers holds only benchmarks, which time grep beside ripgrep, and glob and start-up
// beside the reference MCP file server, on the Go source tree:
//
//	go test -run '^$' -bench . -benchtime 21x ./bench/peers
//
// The peers are rg and mcp-server-filesystem on PATH, or the programs that BENCH_RG
// and BENCH_SERVER_FILESYSTEM name. tenon's tools run in this process, as they do
// in a server that has started.
//
// The two sides take turns and must find the same. Times are medians, in ms.
package peers
