// Package load holds only a benchmark, which has "tenon serve" stream 200 sessions at once,
// kills it midway, and checks every prompt and event after the restart:
//
//	make load
package load
