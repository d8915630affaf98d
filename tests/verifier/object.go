package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// An object is read member by member, because decoding into a struct would pass over repeated and unknown names, and
// over their letter case.
type object map[string]json.RawMessage

// The variables that are to take an object's members, by name.
type into map[string]any

func parseObject(text []byte) (object, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	if first, _ := decoder.Token(); first != json.Delim('{') || !json.Valid(text) {
		return nil, errors.New("not a JSON object")
	}
	members := object{}
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return nil, err
		}
		name := token.(string)
		if members[name] != nil {
			return nil, fmt.Errorf("member %q is repeated", name)
		}
		members[name] = value
	}
	return members, nil
}

func (o object) read(variables into) error {
	for name, variable := range variables {
		if string(o[name]) == "null" || json.Unmarshal(o[name], variable) != nil {
			return fmt.Errorf("member %q is missing, or of the wrong type", name)
		}
	}
	return nil
}

func (o object) readAll(variables into) error {
	if len(o) != len(variables) {
		return errors.New("a member is missing or unknown")
	}
	return o.read(variables)
}
