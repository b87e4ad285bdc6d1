package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/aethernet-go/aether"
)

// Limits on the schema that a file may hold.
const (
	maxSchema = 64 << 20
	maxTypes  = 1024
	maxFields = 4097
	maxDepth  = 16
)

// The types of this file are the stored form, kept apart from the API's so that no renaming can change it.
type storedSchema struct {
	// Version repeats the preamble's, which no checksum covers.
	Version  int             `json:"version"`
	Saved    bool            `json:"saved,omitempty"`
	Entity   bool            `json:"entity,omitempty"`
	TickRate int             `json:"tickRate"`
	Viewer   aether.ClientID `json:"viewer,omitempty,string"`
	Types    []storedType    `json:"types"`
	Effects  []storedType    `json:"effects,omitempty"`
}

type storedType struct {
	Name     string        `json:"name"`
	Resource bool          `json:"resource,omitempty"`
	Fields   []storedField `json:"fields"`
}

type storedField struct {
	Name          string        `json:"name"`
	Kind          string        `json:"kind"`
	Lo            int64         `json:"lo,omitempty"`
	Hi            int64         `json:"hi,omitempty"`
	Min           float64       `json:"min,omitempty"`
	Max           float64       `json:"max,omitempty"`
	Origin        float64       `json:"origin,omitempty"`
	Scale         float64       `json:"scale,omitempty"`
	NegativeScale float64       `json:"negativeScale,omitempty"`
	W             int           `json:"w,omitempty"`
	Element       []storedField `json:"element,omitempty"`
}

var kindNames = [...]string{
	aether.FieldBool: "bool", aether.FieldInt: "int", aether.FieldUint: "uint", aether.FieldFloat32: "float32",
	aether.FieldFloat64: "float64", aether.FieldFixed: "fixed", aether.FieldRotation: "rotation", aether.FieldEntity: "entity",
	aether.FieldString: "string", aether.FieldBytes: "bytes", aether.FieldSlice: "slice", aether.FieldMap: "map",
}

func writeSchema(frame *aether.StateFrame, of content) ([]byte, error) {
	text, err := json.Marshal(storedSchema{formatVersion, of == savedWorld, of == savedEntity,
		frame.TickRate, frame.Viewer, storeTypes(frame.Types), storeTypes(frame.EffectTypes)})
	if err == nil && len(text) > maxSchema {
		err = fmt.Errorf("record: the schema takes %d bytes, and the limit is %d; use slices for long arrays", len(text), maxSchema)
	}
	return text, err
}

func storeTypes(types []*aether.StateType) (stored []storedType) {
	for _, t := range types {
		stored = append(stored, storedType{t.Name, t.Resource, storeFields(t.Fields)})
	}
	return stored
}

func storeFields(fields []aether.StateField) []storedField {
	stored := make([]storedField, len(fields))
	for i, f := range fields {
		stored[i] = storedField{f.Name, kindNames[f.Kind], f.Lo, f.Hi, f.Min, f.Max, f.Origin, f.Scale, f.NegativeScale, f.W, storeFields(f.Element)}
	}
	return stored
}

func readSchema(text []byte, info *Info) (err error) {
	var s storedSchema
	if len(text) > maxSchema || json.Unmarshal(text, &s) != nil || s.TickRate < 1 || s.TickRate > 128 || len(s.Types) > maxTypes {
		return errors.New("it is not a schema")
	}
	if s.Version != 0 && s.Version != info.Version {
		return fmt.Errorf("it is of version %d, and the file starts with %d", s.Version, info.Version)
	}
	info.Saved, info.Entity, info.TickRate, info.Viewer = s.Saved, s.Entity, s.TickRate, s.Viewer
	if info.Types, err = loadTypes(s.Types); err == nil {
		info.EffectTypes, err = loadTypes(s.Effects)
	}
	return err
}

func loadTypes(stored []storedType) (types []*aether.StateType, err error) {
	for _, t := range stored {
		fields, ok := loadFields(t.Fields, maxDepth)
		if !ok {
			return nil, fmt.Errorf("the fields of %.100q make no sense", t.Name)
		}
		types = append(types, &aether.StateType{Name: t.Name, Resource: t.Resource, Fields: fields})
	}
	return types, nil
}

func loadFields(stored []storedField, depth int) (fields []aether.StateField, ok bool) {
	if len(stored) > maxFields || depth < 0 {
		return nil, false
	}
	for _, s := range stored {
		kind := slices.Index(kindNames[:], s.Kind)
		f := aether.StateField{Name: s.Name, Kind: aether.FieldKind(kind), Lo: s.Lo, Hi: s.Hi, Min: s.Min, Max: s.Max,
			Origin: s.Origin, Scale: s.Scale, NegativeScale: s.NegativeScale, W: s.W}
		f.Element, ok = loadFields(s.Element, depth-1)
		if f.Kind == aether.FieldMap {
			ok = ok && len(f.Element) > 0 && slices.Contains([]aether.FieldKind{aether.FieldInt, aether.FieldUint, aether.FieldString}, f.Element[0].Kind)
		}
		if !ok || kind < 0 || f.Kind == aether.FieldFixed && (f.Scale <= 0 || f.NegativeScale <= 0) || f.Kind == aether.FieldRotation && f.Hi <= 0 {
			return nil, false
		}
		fields = append(fields, f)
	}
	return fields, true
}
