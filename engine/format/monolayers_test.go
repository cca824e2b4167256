package format_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
)

// unitySaver saves a text in the ways that Unity's developers often do or, with no text, loads and prints each file.
const unitySaver = `
using System; using System.IO; using System.IO.Compression; using System.Linq; using System.Text;
class Saver {
	const string Key = "word";
	static string Chars(string s) { return new string(s.Select((c, i) => (char)(c ^ Key[i % 4])).ToArray()); }
	static string Chars129(string s) { return new string(s.Select(c => (char)(c ^ 129)).ToArray()); }
	static byte[] Bytes(byte[] b) { return b.Select((c, i) => (byte)(c ^ Key[i % 4])).ToArray(); }
	static void Save(string json) {
		var utf8 = Encoding.UTF8;
		File.WriteAllText("chars", Chars(json));
		File.WriteAllText("marked", Chars129(json), utf8);
		File.WriteAllText("base64", Convert.ToBase64String(utf8.GetBytes(Chars(json))));
		File.WriteAllBytes("bytes", Bytes(utf8.GetBytes(json)));
		using (var w = new BinaryWriter(File.Create("string"))) w.Write(Convert.ToBase64String(utf8.GetBytes(json)));
		var packed = new MemoryStream();
		using (var w = new StreamWriter(new GZipStream(packed, CompressionMode.Compress))) w.Write(json);
		using (var w = new BinaryWriter(File.Create("counted"))) {
			w.Write(packed.ToArray().Length);
			w.Write(packed.ToArray());
		}
	}
	static void Main(string[] args) {
		var utf8 = Console.OutputEncoding = new UTF8Encoding(false);
		if (args.Length > 0) { Save(File.ReadAllText(args[0])); return; }
		Console.WriteLine(Chars(File.ReadAllText("chars")));
		Console.WriteLine(Chars129(File.ReadAllText("marked")));
		Console.WriteLine(Chars(utf8.GetString(Convert.FromBase64String(File.ReadAllText("base64")))));
		Console.WriteLine(utf8.GetString(Bytes(File.ReadAllBytes("bytes"))));
		var text = new BinaryReader(File.OpenRead("string")).ReadString();
		Console.WriteLine(utf8.GetString(Convert.FromBase64String(text)));
		var r = new BinaryReader(File.OpenRead("counted"));
		var packed = new MemoryStream(r.ReadBytes(r.ReadInt32()));
		Console.WriteLine(new StreamReader(new GZipStream(packed, CompressionMode.Decompress)).ReadToEnd());
	}
}`

func TestMonoLoadsItsWrappedSavesAfterAnEdit(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	run := func(program string, args ...string) string {
		testkit.Need(t, program)
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", program, err, out)
		}
		return string(out)
	}
	write := func(name string, data []byte) { testkit.Must(t, os.WriteFile(filepath.Join(dir, name), data, 0o600)) }
	write("saver.cs", []byte(unitySaver))
	write("save.json", []byte(strings.Replace(heroJSON, "Robin", "Zoë", 1)))
	run("mcs", "saver.cs")
	run("mono", "saver.exe", "save.json")
	const name = "Åsa 剣 the Bold, who has a name of some length"
	files := []string{"chars", "marked", "base64", "bytes", "string", "counted"}
	for _, file := range files {
		doc := format.Open(testkit.Read(t, filepath.Join(dir, file)), layer.Options{})
		if doc.Format != "json" {
			t.Fatalf("%s opens as %s", file, doc.Kind())
		}
		edited, err := doc.Set(formattest.TrailTo(t, doc, "name"), name)
		testkit.Must(t, err)
		write(file, edited)
	}
	want := strings.Repeat(strings.Replace(heroJSON, "Robin", name, 1)+"\n", len(files))
	if got := run("mono", "saver.exe"); got != want {
		t.Errorf("Mono loads\n%s", got)
	}
}
