// Verifier checks a Glovebox bundle as docs/audit-formats.md describes it, and shares no code with Glovebox.
//
//	verifier PUBLIC_KEYS BUNDLE
//
// It exits with 0 if the bundle is good, 1 if it is not, and 2 if a file cannot be used.
package main

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"strings"

	"golang.org/x/mod/sumdb/note"
)

const longestLine = 256 << 20

func readKeys(path string) ([]note.Verifier, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var keys []note.Verifier
	for _, line := range strings.Split(string(text), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		key, err := note.NewVerifier(line)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func verify(file *os.File, b *bundle) error {
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, longestLine)
	for number := 1; lines.Scan(); number++ {
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			if err := b.take(line); err != nil {
				return fmt.Errorf("line %d: %w", number, err)
			}
		}
	}
	if err := lines.Err(); err != nil {
		return err
	}
	return b.finish()
}

func stopAt(err error, code int) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "verifier:", err)
		os.Exit(code)
	}
}

func main() {
	if len(os.Args) != 3 {
		stopAt(fmt.Errorf("usage: verifier PUBLIC_KEYS BUNDLE"), 2)
	}
	keys, err := readKeys(os.Args[1])
	stopAt(err, 2)
	file, err := os.Open(os.Args[2])
	stopAt(err, 2)
	b := &bundle{keys: keys, seq: -1, bare: map[int64]bool{}}
	stopAt(verify(file, b), 1)
	fmt.Printf("OK: %s of %d records in a log of %d\n", b.kind, b.records, b.tree.N)
}
