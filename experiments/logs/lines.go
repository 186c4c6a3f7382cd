package logs

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gopilco/pilco/internal/files"
)

// lines returns a file as UTF-8 with plain line ends. It stops at the first limit that is passed.
func (p *parser) lines(file []byte) (string, error) {
	scanner := bufio.NewScanner(transform.NewReader(bytes.NewReader(file), unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	scanner.Buffer(nil, maxLineBytes)
	scanner.Split(splitLines)
	var text strings.Builder
	text.Grow(min(len(file), maxBytes))
	line := 1
	for ; scanner.Scan(); line++ {
		content := bytes.TrimRight(scanner.Bytes(), "\r\n")
		switch {
		case line > maxRows:
			return "", p.errorf(line, "there are more than the %d lines allowed; split the file", maxRows)
		case text.Len()+len(content) > maxBytes:
			return "", fmt.Errorf("%s: %w; split it", p.name, files.TooLarge(maxBytes))
		}
		if text.Write(content); len(content) < len(scanner.Bytes()) {
			text.WriteByte('\n')
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return "", p.errorf(line, "the line is longer than the %d KiB allowed; a log has one row on each line", maxLineBytes>>10)
	}
	return text.String(), scanner.Err()
}

// splitLines is a [bufio.SplitFunc] for lines, which keep their end: LF, CR or both.
func splitLines(data []byte, atEOF bool) (n int, line []byte, _ error) {
	switch i := bytes.IndexAny(data, "\r\n"); {
	case i >= 0 && bytes.HasPrefix(data[i:], []byte("\r\n")):
		n = i + 2
	case i >= 0 && (data[i] == '\n' || i+1 < len(data)):
		n = i + 1
	case atEOF && len(data) > 0:
		n = len(data)
	default:
		return 0, nil, nil
	}
	return n, data[:n], nil
}
