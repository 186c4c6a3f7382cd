package main

import (
	"log"
	"os"
	"path/filepath"
)

func Example() {
	folder, err := os.MkdirTemp("", "friction")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	if err := run(filepath.Join(folder, "plot.png")); err != nil {
		log.Panic(err)
	}
	// Output:
	// friction: RMSE 0.82 N, 98% within 2 sd
	// velocity after training: RMSE 0.08 m/s with the learned friction, 6.64 m/s with none
}
