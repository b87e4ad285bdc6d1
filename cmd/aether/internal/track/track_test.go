package track

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/aethernet-go/aether/components"
)

const (
	head    = "time,entity,x,y,z\n"
	body    = "0,2,1.5,2,-3\n0,10,4,5,6\n0.05,2,1.25,2,-3\n"
	plain   = head + body
	turning = "time,entity,x,y,z,qx,qy,qz,qw\n0,left hand,1,2,3,0,0.6,0,0.8\n"
)

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func utf16(text string, order unicode.Endianness, bom unicode.BOMPolicy) string {
	out, _ := unicode.UTF16(order, bom).NewEncoder().String(text)
	return out
}

func replaced(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(plain) }

func savedForms() map[string]string {
	return map[string]string{
		"plain":                 plain,
		"gzipped":               zipped(plain),
		"BOM":                   "\ufeff" + plain,
		"CRLF":                  replaced("\n", "\r\n"),
		"CR":                    replaced("\n", "\r"),
		"no last line end":      strings.TrimSpace(plain),
		"semicolons":            replaced(",", ";"),
		"tabs":                  replaced(",", "\t"),
		"aligned with spaces":   replaced(",", "   "),
		"padded":                replaced(",", " , "),
		"decimal commas":        replaced(",", ";", ".", ","),
		"quoted decimal commas": replaced("1.5", `"1,5"`, "1.25", `"1,25"`, "0.05", `"0,05"`),
		"entity with a point":   replaced("0.05,2", "0.05,2.0"),
		"typeset minus":         replaced("-", "\u2212"),
		"exponents":             replaced("0.05", "5.00E-02"),
		"UTF-16":                utf16(replaced(",", "\t", "\n", "\r\n"), unicode.LittleEndian, unicode.UseBOM),
		"title in Windows-1252": "M\xfcnchen\n" + plain,
		"gzipped UTF-16":        zipped(utf16(plain, unicode.BigEndian, unicode.UseBOM)),
		"header case":           "Time,ENTITY,X,Y,Z\n" + body,
		"header as a comment":   "# " + plain,
		"comments":              plain + "# end of the take\n",
		"titles":                "sep=,\nMatch 3, first half\n\n" + plain,
		"blank rows":            replaced("\n", "\n\n,,,,\n  \n"),
		"trailing delimiters":   replaced("\n", ",,\n"),
		"unsorted rows":         head + "0.05,2,1.25,2,-3\n0,10,4,5,6\n0.0,2,1.5,2,-3\n",
		"other columns":         "z,note,y,x,entity,time\n-3,\"a,\nb\",2,1.5,2,0\n6,,5,4,10,0\n-3,,2,1.25,2,0.05\n",
	}
}

func TestEverySavedFormGivesTheSameTrack(t *testing.T) {
	at := func(entity int, x, y, z float64) Sample {
		return Sample{entity, components.Vec3{X: x, Y: y, Z: z}, components.Identity()}
	}
	want := &Track{Entities: []string{"2", "10"}, Frames: []Frame{
		{0, []Sample{at(0, 1.5, 2, -3), at(1, 4, 5, 6)}},
		{0.05, []Sample{at(0, 1.25, 2, -3)}},
	}}
	assert.InDelta(t, 20, want.StepsPerSecond(), 1e-9)
	for name, text := range savedForms() {
		got, err := Read(strings.NewReader(text))
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}
}

func TestRotationsAreReadAndWrittenBack(t *testing.T) {
	got, err := Read(strings.NewReader(turning))
	require.NoError(t, err)
	assert.Equal(t, components.Quat{Y: 0.6, W: 0.8}, got.Frames[0].Samples[0].Rotation)
	var out strings.Builder
	require.NoError(t, Write(&out, got))
	assert.Equal(t, turning, out.String())
}

func TestBrokenFileNamesItsLineAndCause(t *testing.T) {
	for want, text := range map[string]string{
		"the file is empty":                    " \n",
		"save the sheet as CSV":                "PK\x03\x04",
		"cannot unzip":                         zipped(plain)[:30],
		"line 1: no header row":                body,
		"line 1: no rows":                      head,
		"line 2: the header lacks y, z":        "title\ntime,entity,x\n",
		"line 1: the header lacks qw":          "time,entity,x,y,z,qx,qy,qz\n",
		"line 1: the header names x twice":     "time,entity,x,y,z,X\n",
		"line 5: z: the cell is empty":         plain + "1,2,3,4",
		"line 5: entity: the cell is empty":    plain + "1,,3,4,5",
		`line 6: y: "abc" is not a number`:     plain + "\n1,2,3,abc,5",
		`line 5: x: "NaN" is not a number`:     plain + "1,2,NaN,4,5",
		`line 5: time: "#N/A" is not a number`: plain + "#N/A,2,3,4,5",
		`line 5: x: "1,234.5" is not a number`: plain + `1,2,"1,234.5",4,5`,
		`line 5: x: "Inf" is outside`:          plain + "1,2,Inf,4,5",
		`line 5: x: "2e9" is outside`:          plain + "1,2,2e9,4,5",
		"line 5: the row has 6 cells":          plain + "1,2,3,5,4,5",
		`"1,234" (line 5) use different marks`: plain + `1,2,"1,234",4,5`,
		`line 2: "1,234" could be a decimal`:   head + `1,2,"1,234",4,5`,
		`line 5: entity "2" already has a row`: plain + "0,2,0,0,0",
		"line 6: extraneous or missing":        plain + "\n1,\"2,3,4,5\n2,2,3,4,5\n",
		`line 5: entity: "a\tb" holds`:         plain + "1,a\tb,3,4,5",
		"line 3: qx,qy,qz,qw has length 0":     turning + "1,a,0,0,0,0,0,0,0",
		"line 5: the row is over 64 KiB":       plain + strings.Repeat(",", 2*MaxRowBytes),
		"line 1: the row is over 64 KiB":       strings.Repeat(",", 2*MaxRowBytes),
	} {
		_, err := Read(strings.NewReader(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestWhatIsNotTextSaysToSaveAsUTF8(t *testing.T) {
	for text, want := range map[string]string{
		utf16(plain, unicode.LittleEndian, unicode.IgnoreBOM): "line 1: the byte 0x00",
		utf16(plain, unicode.BigEndian, unicode.IgnoreBOM):    "line 1: the byte 0x00",
		"\xff\xfe\x00\x00t\x00\x00\x00":                       "line 1: the byte 0x00", // UTF-32
		plain + "\x1a":                                        "line 5: the byte 0x1a",
	} {
		_, err := Read(strings.NewReader(text))
		assert.EqualError(t, err, want+" is not text; save the file as UTF-8")
	}
}

func TestSmallZipCannotUnpackPastTheLimit(t *testing.T) {
	_, err := readText(strings.NewReader(zipped(strings.Repeat("0", 2<<20))), 1<<20)
	assert.ErrorContains(t, err, "over 1 MiB")
}

func TestErrorNamesTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "walk.csv")
	_, err := ReadFile(path)
	require.ErrorIs(t, err, os.ErrNotExist)
	require.NoError(t, os.WriteFile(path, []byte(plain+"oops"), 0o600))
	_, err = ReadFile(path)
	assert.ErrorContains(t, err, "walk.csv: line 5")
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(turning))
	for _, text := range savedForms() {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		first, err := Read(bytes.NewReader(data))
		if err != nil {
			return
		}
		var out bytes.Buffer
		require.NoError(t, Write(&out, first))
		second, err := Read(&out)
		require.NoError(t, err)
		require.Equal(t, first, second)
	})
}
