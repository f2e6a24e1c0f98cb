package rawjson

import (
	"strings"
	"testing"
)

func TestEditKeepsTheRest(t *testing.T) {
	object, err := ParseObject([]byte(` {"z":9007199254740993,"\u0061":1.0,"s":"\ud800<","n":{ "k" : 1e2 },"z2":null} `))
	if err != nil {
		t.Fatal(err)
	}
	got := string(object.With("new", Quote("é\n")).Without("z2").JSON())
	want := `{"z":9007199254740993,"\u0061":1.0,"s":"\ud800<","n":{ "k" : 1e2 },"new":"é\n"}`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if string(object.Get("a")) != "1.0" || object.Has("z2") || string(object.Object("n").Get("k")) != "1e2" {
		t.Errorf("look-ups fail on %s", object.JSON())
	}
}

func TestWithReplacesEveryRepeatedName(t *testing.T) {
	object := AsObject(Value(`{"name":"a","name":"b"}`))
	if got := object.Text("name"); got != "b" {
		t.Errorf("read %q, want the last", got)
	}
	if got := string(object.With("name", Quote("c")).JSON()); got != `{"name":"c","name":"c"}` {
		t.Errorf("got %s", got)
	}
}

func TestParseRefusesWhatIsNoObject(t *testing.T) {
	for _, text := range []string{``, `[]`, `{"a":}`, `{"a":1`, `{"a":1} x`, `{"a":1,}`, `{"a":` + strings.Repeat("[", 20000)} {
		if _, err := ParseObject([]byte(text)); err == nil {
			t.Errorf("%.20q was accepted", text)
		}
	}
}

func TestFormattingKeepsSpelling(t *testing.T) {
	value := Value(`{"b": 1.0, "a": "\u00e9\/"}`)
	if got := string(Minify(Indent(value))); got != `{"b":1.0,"a":"\u00e9\/"}` {
		t.Errorf("got %s", got)
	}
}

func FuzzScannerAgreesWithJSONText(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-0.5e+3,true,false,null,"\u00E9\ud800\/ a text of more than eight bytes, é\\"],"":{}} `, `[01]`, `[1.]`, `-`, `[1e]`, `[1,]`, `{"a" 1}`,
		`"tab	inside, after eight bytes"`, `"\u12g4"`, `"\x"`, `"open\`, "1\x00", `truefalse`, `{"a":1,"a":2}`, "\"\xff\xa2\xdc\x80\x9f 12345678\"",
		strings.Repeat("[", maxDepth) + strings.Repeat("]", maxDepth), strings.Repeat("[", maxDepth+1) + strings.Repeat("]", maxDepth+1),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		want := Value(data).IsValid(Lenient)
		object, err := ParseObject(data)
		if Valid(data) != want || (err == nil) != (want && Value(data).Kind() == '{') {
			t.Fatalf("%q: jsontext says %t, the scanner %t and %v", data, want, Valid(data), err)
		}
		if err == nil && string(Minify(object.JSON())) != string(Minify(data)) {
			t.Fatalf("%q came out as %q", data, object.JSON())
		}
	})
}
