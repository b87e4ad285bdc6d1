package schema

import (
	"reflect"
	"unsafe"
)

func (f *Field) loadFloat(value unsafe.Pointer, index uintptr) float64 {
	at := unsafe.Add(value, f.Offset+index*f.Size)
	if f.Size == 4 {
		return float64(*(*float32)(at))
	}
	return *(*float64)(at)
}

func (f *Field) storeFloat(value unsafe.Pointer, index uintptr, v float64) {
	at := unsafe.Add(value, f.Offset+index*f.Size)
	if f.Size == 4 {
		*(*float32)(at) = float32(v)
	} else {
		*(*float64)(at) = v
	}
}

func (f *Field) loadRotation(value unsafe.Pointer) [4]float64 {
	return [4]float64{f.loadFloat(value, 0), f.loadFloat(value, 1), f.loadFloat(value, 2), f.loadFloat(value, 3)}
}

func (f *Field) storeRotation(value unsafe.Pointer, q [4]float64) {
	for i, v := range q {
		f.storeFloat(value, uintptr(i), v)
	}
}

func (f *Field) loadInteger(value unsafe.Pointer, signed bool) int64 {
	at := unsafe.Add(value, f.Offset)
	var v int64
	switch f.Size {
	case 1:
		v = int64(*(*uint8)(at))
	case 2:
		v = int64(*(*uint16)(at))
	case 4:
		v = int64(*(*uint32)(at))
	default:
		return *(*int64)(at)
	}
	if signed {
		spare := 64 - 8*f.Size
		return v << spare >> spare
	}
	return v
}

func (f *Field) storeInteger(value unsafe.Pointer, v int64) {
	switch at := unsafe.Add(value, f.Offset); f.Size {
	case 1:
		*(*uint8)(at) = uint8(v)
	case 2:
		*(*uint16)(at) = uint16(v)
	case 4:
		*(*uint32)(at) = uint32(v)
	default:
		*(*int64)(at) = v
	}
}

// In returns the field's place in value.
func (f *Field) In(value unsafe.Pointer) unsafe.Pointer { return unsafe.Add(value, f.Offset) }

// Clear sets the field to its zero value.
func (f *Field) Clear(value unsafe.Pointer) { reflect.NewAt(f.GoType, f.In(value)).Elem().SetZero() }

// Assign copies src, a value of the field's own type, into value.
func (f *Field) Assign(value, src unsafe.Pointer) {
	reflect.NewAt(f.GoType, f.In(value)).Elem().Set(reflect.NewAt(f.GoType, src).Elem())
}

// New allocates a zero value of the type.
func (t *Type) New() unsafe.Pointer { return reflect.New(t.GoType).UnsafePointer() }

// NewArray allocates n zero values of the type, side by side.
func (t *Type) NewArray(n int) unsafe.Pointer {
	return reflect.MakeSlice(reflect.SliceOf(t.GoType), n, n).UnsafePointer()
}

// Copy copies a value; the copy shares any slices with it.
func (t *Type) Copy(dst, src unsafe.Pointer) {
	if t.HasPointers {
		reflect.NewAt(t.GoType, dst).Elem().Set(reflect.NewAt(t.GoType, src).Elem())
		return
	}
	copy(unsafe.Slice((*byte)(dst), t.Size), unsafe.Slice((*byte)(src), t.Size))
}

// Clone copies a value with its slices and maps. Pointers still point at the same things.
func (t *Type) Clone(dst, src unsafe.Pointer) {
	t.Copy(dst, src)
	if t.HasPointers {
		unshare(reflect.NewAt(t.GoType, dst).Elem())
	}
}

// Opaque describes a type that is copied but never sent.
func Opaque(goType reflect.Type) *Type {
	return &Type{Name: NameOf(goType), GoType: goType, Size: goType.Size(), HasPointers: hasPointers(goType)}
}

func unshare(v reflect.Value) {
	v = reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem() // reaches unexported fields
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			unshare(v.Field(i))
		}
	case reflect.Slice:
		if v.IsNil() {
			return
		}
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		fallthrough
	case reflect.Array:
		if hasPointers(v.Type().Elem()) {
			for i := range v.Len() {
				unshare(v.Index(i))
			}
		}
	case reflect.Map:
		if v.IsNil() {
			return
		}
		own, deep := reflect.MakeMapWithSize(v.Type(), v.Len()), hasPointers(v.Type().Elem())
		key, element := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		for next := v.MapRange(); next.Next(); {
			key.SetIterKey(next)
			if element.SetIterValue(next); deep {
				unshare(element)
			}
			own.SetMapIndex(key, element)
		}
		v.Set(own)
	}
}
