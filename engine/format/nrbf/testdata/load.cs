// Loads saves as a game would, and prints each on a line, with a tab between its fields:
//   mcs -main:Load -out:/tmp/Game.exe make.cs load.cs && mono /tmp/Game.exe FILE...
using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Runtime.Serialization;
using System.Runtime.Serialization.Formatters.Binary;

static class Load {
    static IEnumerable<string> Fields(object o, int depth) {
        var members = FormatterServices.GetSerializableMembers(o.GetType());
        var values = FormatterServices.GetObjectData(o, members);
        return members.Select((m, i) => m.Name.Split('+').Last().Replace("k__BackingField", "") + "=" + Show(values[i], depth + 1));
    }

    static string Show(object o, int depth) {
        if (o == null) return "null";
        if (depth > 4) return "...";
        if (o is string) return "'" + ((string)o).Replace("\n", "\\n") + "'";
        if (o is DateTime) return ((DateTime)o).ToString("yyyy-MM-dd HH:mm:ss.FFF ") + ((DateTime)o).Kind;
        if (o is IConvertible || o is IFormattable) return o.GetType().Name + ":" + Convert.ToString(o, CultureInfo.InvariantCulture);
        if (o is char[]) return new string((char[])o);
        var stream = o as MemoryStream;
        if (stream != null && stream.Length > 17 && stream.ToArray()[0] == 0)
            return Show(new BinaryFormatter().Deserialize(new MemoryStream(stream.ToArray())), depth);
        if (stream != null) {
            stream.WriteByte(255);
            return stream.Length + " bytes, ending " + BitConverter.ToString(stream.ToArray().Skip((int)stream.Length - 3).ToArray());
        }
        var table = o as IDictionary;
        if (table != null)
            return "{" + string.Join(" ", table.Keys.Cast<object>().Select(k => Show(k, depth) + "=" + Show(table[k], depth)).OrderBy(s => s, StringComparer.Ordinal)) + "}";
        if (o is Queue<int>) ((Queue<int>)o).Enqueue(99);
        if (o is Array && ((Array)o).Length > 30)
            return ((Array)o).Length + " with " + Show(((Array)o).Cast<object>().Take(300).Where(e => e != null).ToList(), depth);
        if (o is IEnumerable) return "[" + string.Join(" ", ((IEnumerable)o).Cast<object>().Select(e => Show(e, depth))) + "]";
        return o.GetType().Name + "(" + string.Join(" ", Fields(o, depth)) + ")";
    }

    static void Main(string[] paths) {
        Console.OutputEncoding = new System.Text.UTF8Encoding(false);
        foreach (var path in paths)
            using (var file = File.OpenRead(path)) {
                var fields = new List<string>();
                try {
                    for (int i = 0; file.Position < file.Length; i++) {
                        var root = new BinaryFormatter().Deserialize(file);
                        if (root.GetType().Namespace == null) fields.AddRange(Fields(root, 0));
                        else fields.Add(i + "=" + Show(root, 0));
                        if (root is Play) fields.Add("holds=" + ((Play)root).items.IndexOf(((Play)root).held));
                    }
                } catch (Exception e) {
                    fields.Add(e.Message.Replace("\n", " "));
                }
                Console.Write(string.Join("\t", fields) + "\n");
            }
    }
}
