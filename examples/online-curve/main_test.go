package main

import (
	"log"
	"os"
	"path/filepath"
)

func Example() {
	folder, err := os.MkdirTemp("", "online-curve")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	if err := run(filepath.Join(folder, "plot.png")); err != nil {
		log.Panic(err)
	}
	// Output:
	// RMSE where there are data: 0.001
}
