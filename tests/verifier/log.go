package main

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

func openCheckpoint(text string, keys []note.Verifier) (tlog.Tree, error) {
	opened, err := note.Open([]byte(text), note.VerifierList(keys...))
	if err != nil {
		return tlog.Tree{}, err
	}
	lines := strings.Split(opened.Text, "\n")
	if len(lines) < 4 {
		return tlog.Tree{}, errors.New("the note is not a checkpoint")
	}
	size, err := strconv.ParseInt(lines[1], 10, 64)
	if err != nil || size < 0 || strconv.FormatInt(size, 10) != lines[1] {
		return tlog.Tree{}, errors.New("the checkpoint has no size")
	}
	root, err := tlog.ParseHash(lines[2])
	return tlog.Tree{N: size, Hash: root}, err
}

func needsSignature(kind string) bool {
	switch kind {
	case "started", "finished", "rejected", "export", "lost", "cancel":
		return false
	}
	return true
}

func isSigned(body []byte, keys []note.Verifier) bool {
	const member, end = `,"signature":"`, `"}`
	cut := bytes.LastIndex(body, []byte(member))
	if cut < 0 || !bytes.HasSuffix(body[cut+len(member):], []byte(end)) {
		return false
	}
	signature, err := base64.StdEncoding.DecodeString(string(body[cut+len(member) : len(body)-len(end)]))
	if err != nil || len(signature) != 4+64 {
		return false
	}
	message := append([]byte("glovebox record\n"), body[:cut]...)
	for _, key := range keys {
		if key.KeyHash() == binary.BigEndian.Uint32(signature) && key.Verify(message, signature[4:]) {
			return true
		}
	}
	return false
}
