// Package bench holds the benchmarks that docs/performance.md publishes. They time the public API on data
// of the same shapes as the Python baselines in the folder baseline. The command in compare runs both side by side.
package bench
