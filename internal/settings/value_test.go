package settings

import "testing"

// FuzzTypedValues checks that a value which `hench config` accepts is written in a form that reads back the same.
func FuzzTypedValues(f *testing.F) {
	keys := Defaults().Keys()
	for i := range keys {
		for _, text := range []string{"90s", "2d", "20%", "$2.50", "claude, exec:a,b", `{"input":1}`, "7", "on"} {
			f.Add(uint8(i), text)
		}
	}
	f.Fuzz(func(t *testing.T, index uint8, text string) {
		key, err := LookUp(keys[int(index)%len(keys)])
		if err != nil {
			t.Fatal(err)
		}
		written, err := key.Parse(text)
		if err != nil || written == "null" {
			return
		}
		if again, err := key.check(written); again != written || err != nil {
			t.Fatalf("%s: %q is written as %s, which reads back as %s, %v", key, text, written, again, err)
		}
	})
}

func FuzzTimeOfDay(f *testing.F) {
	for _, text := range []string{"07:00", "7 AM", "11:30pm", "24:00"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if at, err := parseTimeOfDay(text); err == nil {
			if again, err := parseTimeOfDay(at.String()); again != at || err != nil {
				t.Fatalf("%q is %v, which reads back as %v, %v", text, at, again, err)
			}
		}
	})
}
