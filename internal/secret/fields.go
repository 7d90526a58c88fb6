package secret

import "reflect"

// Redact returns a copy of value with the secrets removed from the strings of its exported fields, at any depth.
// It skips strings of a named type, such as hashes and ids, and the contents of interfaces and maps.
func Redact[T any](r *Redactor, value T) T {
	if r == nil || r.index.Load() == nil {
		return value
	}
	if changed := r.redacted(reflect.ValueOf(&value).Elem()); changed.IsValid() {
		value, _ = reflect.TypeAssert[T](changed)
	}
	return value
}

// redacted returns a changed copy of v, or the zero Value if v holds no secret.
func (r *Redactor) redacted(v reflect.Value) (changed reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		if text := r.Replace(v.String()); text != v.String() && v.Type() == reflect.TypeFor[string]() {
			changed = reflect.ValueOf(text)
		}
	case reflect.Pointer:
		if target := r.redacted(v.Elem()); target.IsValid() {
			changed = reflect.New(target.Type())
			changed.Elem().Set(target)
		}
	case reflect.Slice:
		for i := range v.Len() {
			if item := r.redacted(v.Index(i)); item.IsValid() {
				if !changed.IsValid() {
					changed = reflect.AppendSlice(reflect.Zero(v.Type()), v)
				}
				changed.Index(i).Set(item)
			}
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if !v.Field(i).CanInterface() {
				continue
			}
			if field := r.redacted(v.Field(i)); field.IsValid() {
				if !changed.IsValid() {
					changed = reflect.New(v.Type()).Elem()
					changed.Set(v)
				}
				changed.Field(i).Set(field)
			}
		}
	default:
	}
	return changed
}
