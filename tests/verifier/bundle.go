package main

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

type bundle struct {
	keys []note.Verifier

	// From the header.
	kind     string
	payloads bool
	tree     tlog.Tree

	records   int64
	digest    [sha256.Size]byte
	execution [2]string
	closed    bool           // by the export record
	bare      map[int64]bool // records that lack their payloads and await an erasure

	// Of the latest record.
	seq        int64
	awaited    map[string]string
	hasPayload bool
}

func (b *bundle) take(text []byte) error {
	line, err := parseObject(text)
	switch {
	case err != nil:
		return err
	case b.kind == "":
		return b.takeHeader(line)
	case line["payload"] != nil:
		return b.takePayload(line)
	default:
		return b.takeRecord(line)
	}
}

func (b *bundle) takeHeader(line object) error {
	var version int
	var checkpoint string
	err := line.readAll(into{"bundle": &version, "type": &b.kind, "payloads": &b.payloads, "checkpoint": &checkpoint})
	if err != nil {
		return err
	}
	if version != 1 || !(b.kind == "export" || b.kind == "proof" && !b.payloads) {
		return errors.New("not a header of version 1")
	}
	b.tree, err = openCheckpoint(checkpoint, b.keys)
	return err
}

func (b *bundle) takeRecord(line object) error {
	var seq int64
	var text string
	var proof tlog.RecordProof
	if err := line.readAll(into{"seq": &seq, "body": &text, "proof": &proof}); err != nil {
		return err
	}
	if err := b.endRecord(); err != nil {
		return err
	}
	if b.closed || seq <= b.seq {
		return fmt.Errorf("record %d is out of order", seq)
	}
	b.seq = seq
	hash := tlog.RecordHash([]byte(text))
	if err := tlog.CheckRecord(proof, b.tree.N, b.tree.Hash, seq, hash); err != nil {
		return fmt.Errorf("record %d: %w", seq, err)
	}
	return b.takeBody([]byte(text), hash)
}

func (b *bundle) takeBody(text []byte, hash tlog.Hash) error {
	body, err := parseObject(text)
	if err != nil {
		return err
	}
	var version, seq int64
	var kind string
	var facts object
	var digests map[string]string
	err = body.read(into{"version": &version, "seq": &seq, "kind": &kind, "facts": &facts, "payloads": &digests})
	if err != nil {
		return err
	}
	if version != 1 || seq != b.seq {
		return fmt.Errorf("record %d is of another version or place", b.seq)
	}
	if needsSignature(kind) && !isSigned(text, b.keys) {
		return fmt.Errorf("record %d is not signed", seq)
	}
	if b.kind == "proof" {
		return b.takeProved(facts)
	}
	if b.payloads || kind == "configuration" || kind == "export" {
		b.awaited = digests
	}
	if kind == "export" {
		return b.takeExport(facts)
	}
	b.records++
	b.digest = sha256.Sum256(append(b.digest[:], hash[:]...))
	if kind == "erasure" {
		return b.takeErasure(facts)
	}
	return nil
}

func (b *bundle) takeProved(facts object) error {
	var execution [2]string
	if err := facts.read(into{"agent_id": &execution[0], "id": &execution[1]}); err != nil {
		return err
	}
	if b.records > 0 && execution != b.execution {
		return errors.New("a proof is of one execution")
	}
	b.execution = execution
	b.records++
	return nil
}

func (b *bundle) takeExport(facts object) error {
	var records int64
	var digest string
	var payloads bool
	if err := facts.read(into{"records": &records, "digest": &digest, "payloads": &payloads}); err != nil {
		return err
	}
	if records != b.records || digest != hex.EncodeToString(b.digest[:]) || payloads != b.payloads {
		return errors.New("the export record describes another bundle")
	}
	b.closed = true
	return nil
}

func (b *bundle) takeErasure(facts object) error {
	var ranges [][2]int64
	if err := facts.read(into{"records": &ranges}); err != nil {
		return err
	}
	for _, ends := range ranges {
		for seq := ends[0]; seq <= ends[1] && seq < b.seq; seq++ {
			delete(b.bare, seq)
		}
	}
	return nil
}

func (b *bundle) takePayload(line object) error {
	var name, text string
	var salt, content []byte
	members := into{"payload": &name, "salt": &salt, "base64": &content}
	if line["text"] != nil {
		members = into{"payload": &name, "salt": &salt, "text": &text}
	}
	if err := line.readAll(members); err != nil {
		return err
	}
	digest := sha256.Sum256(append(append(salt, content...), text...))
	if len(salt) != 16 || hex.EncodeToString(digest[:]) != b.awaited[name] {
		return fmt.Errorf("record %d does not await this payload %q", b.seq, name)
	}
	delete(b.awaited, name)
	b.hasPayload = true
	return nil
}

func (b *bundle) endRecord() error {
	if len(b.awaited) > 0 {
		if b.hasPayload {
			return fmt.Errorf("record %d lacks a payload", b.seq)
		}
		b.bare[b.seq] = true
	}
	b.awaited, b.hasPayload = nil, false
	return nil
}

func (b *bundle) finish() error {
	if err := b.endRecord(); err != nil {
		return err
	}
	if !b.closed && !(b.kind == "proof" && b.records > 0) {
		return errors.New("the bundle ends early")
	}
	if len(b.bare) > 0 {
		return fmt.Errorf("%d records lack their payloads, with no erasure", len(b.bare))
	}
	return nil
}
