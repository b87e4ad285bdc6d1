package main

import (
	"encoding/json"
	"io"
	"math"
	"strconv"

	"github.com/aethernet-go/aether"
)

// dumpJSON writes a frame as one line. It is built by hand, so that fields keep their order.
func dumpJSON(out io.Writer, frame *aether.StateFrame) error {
	line := strconv.AppendUint([]byte(`{"tick":`), uint64(frame.Tick), 10)
	line = strconv.AppendBool(append(line, `,"whole":`...), frame.Whole)
	line = appendJSONText(append(line, `,"level":`...), frame.Level)
	line = strconv.AppendBool(append(line, `,"paused":`...), frame.Paused)
	line = append(line, `,"removed":[`...)
	for _, id := range frame.Removed {
		line = appendJSONText(nextJSONItem(line), id.String())
	}
	line = append(line, `],"entities":{`...)
	var resources *aether.EntityState
	for i := range frame.Entities {
		if entity := &frame.Entities[i]; entity.ID == 0 {
			resources = entity
		} else {
			line = appendJSONTypes(appendJSONKey(line, entity.ID.String()), entity)
		}
	}
	if line = append(line, '}'); resources != nil {
		line = appendJSONTypes(appendJSONKey(line, "resources"), resources)
	}
	if len(frame.Effects) > 0 {
		line = appendJSONEffects(appendJSONKey(line, "effects"), frame.Effects)
	}
	_, err := out.Write(append(line, "}\n"...))
	return err
}

func nextJSONItem(line []byte) []byte {
	if last := line[len(line)-1]; last == '{' || last == '[' {
		return line
	}
	return append(line, ',')
}

func appendJSONKey(line []byte, key string) []byte {
	return append(appendJSONText(nextJSONItem(line), key), ':')
}

func appendJSONText[T string | []byte](line []byte, text T) []byte {
	quoted, _ := json.Marshal(text) // neither type can fail
	return append(line, quoted...)
}

func appendJSONNumber(line []byte, v float64, bits int) []byte {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return append(line, "null"...)
	}
	return strconv.AppendFloat(line, v, 'g', -1, bits)
}

func appendJSONTypes(line []byte, entity *aether.EntityState) []byte {
	line, values := append(line, '{'), entity.StateValues
	for _, t := range entity.Layout.Types {
		line = appendJSONFields(appendJSONKey(line, t.Name), t.Fields, &values)
	}
	return append(line, '}')
}

func appendJSONEffects(line []byte, effects []aether.EffectState) []byte {
	line = append(line, '[')
	for _, effect := range effects {
		line = appendJSONKey(append(nextJSONItem(line), '{'), effect.Type.Name)
		line = append(appendJSONFields(line, effect.Type.Fields, &effect.StateValues), '}')
	}
	return append(line, ']')
}

// appendJSONFields takes the fields' values off the front of values.
func appendJSONFields(line []byte, fields []aether.StateField, values *aether.StateValues) []byte {
	if len(fields) == 1 && fields[0].Name == "" {
		return appendJSONValue(line, &fields[0], values)
	}
	line = append(line, '{')
	for i := range fields {
		line = appendJSONValue(appendJSONKey(line, fields[i].Name), &fields[i], values)
	}
	return append(line, '}')
}

func appendJSONValue(line []byte, f *aether.StateField, values *aether.StateValues) []byte {
	lanes, lane := values.Lanes, values.Lanes[0]
	var blob aether.StateBlob
	if values.Lanes = lanes[f.Lanes():]; f.HasBlob() {
		blob, values.Blobs = values.Blobs[0], values.Blobs[1:]
	}
	switch f.Kind {
	case aether.FieldBool:
		return strconv.AppendBool(line, lane != 0)
	case aether.FieldInt:
		return strconv.AppendInt(line, lane, 10)
	case aether.FieldUint:
		return strconv.AppendUint(line, uint64(lane), 10)
	case aether.FieldFloat32:
		return appendJSONNumber(line, f.Float(lane), 32)
	case aether.FieldEntity:
		if lane == 0 {
			return append(line, "null"...)
		}
		return appendJSONText(line, aether.NetworkID(lane).String())
	case aether.FieldString:
		return appendJSONText(line, string(blob.Bytes))
	case aether.FieldBytes:
		return appendJSONText(line, append([]byte{}, blob.Bytes...))
	case aether.FieldRotation:
		x, y, z, w := f.Rotation(lanes)
		line = append(line, '[')
		for _, v := range [...]float64{x, y, z, w} {
			line = appendJSONNumber(nextJSONItem(line), v, 32)
		}
		return append(line, ']')
	case aether.FieldMap:
		line = append(line, '{')
		for range lane {
			key := appendJSONValue(nil, &f.Element[0], &blob.Elements)
			if key[0] != '"' {
				key = strconv.AppendQuote(nil, string(key))
			}
			line = appendJSONFields(append(append(nextJSONItem(line), key...), ':'), f.Element[1:], &blob.Elements)
		}
		return append(line, '}')
	case aether.FieldSlice:
		line = append(line, '[')
		for range lane {
			line = appendJSONFields(nextJSONItem(line), f.Element, &blob.Elements)
		}
		return append(line, ']')
	}
	return appendJSONNumber(line, f.Float(lane), 64)
}
