package main

import (
	"log"
	"os"
	"path/filepath"
)

func Example() {
	folder, err := os.MkdirTemp("", "tuning")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	if err := run(filepath.Join(folder, "plot.png")); err != nil {
		log.Panic(err)
	}
	// Output:
	// Before tuning: signal sd 0.32, lengthscale 1.00, noise sd 0.0316, log-likelihood 223.8
	// After tuning: signal sd 0.30, lengthscale 0.39, noise sd 0.0050, log-likelihood 367.5
}
