// Writes the fixtures beside it, with Mono 6.8:  mcs -out:/tmp/Game.exe make.cs && mono /tmp/Game.exe
using System;
using System.Collections;
using System.Collections.Generic;
using System.IO;
using System.Runtime.Serialization.Formatters;
using System.Runtime.Serialization.Formatters.Binary;

enum Mode { Easy, Hard = 7 }
[Serializable] struct Vec { public float x, y, z; }
[Serializable] struct Cell { public int x, y; }
[Serializable] class Entity { int id = 9; public int Id { get { return id; } } }
[Serializable] class Item : Entity { public string Name { get; set; } }
[Serializable] class Link { public int n; public Link next; }
[Serializable] class Bag : List<int> { public string owner = "me"; }

[Serializable] class Primitives {
    public bool yes = true; public byte u8 = 200; public sbyte i8 = -100; public char letter = 'é';
    public short i16 = -300; public ushort u16 = 60000; public int i32 = -70000; public uint u32 = 4000000000;
    public long i64 = long.MinValue; public ulong u64 = ulong.MaxValue; public float f32 = 0.1f; public double f64 = 1e300;
    public decimal money = -12.50m; public string text = "naïve 😀", none = null;
    public DateTime utc = new DateTime(2024, 2, 29, 1, 2, 3, DateTimeKind.Utc).AddTicks(1), last = DateTime.MaxValue;
    public TimeSpan span = -new TimeSpan(1, 2, 3, 4, 500); public Guid guid = new Guid("00112233-4455-6677-8899-aabbccddeeff");
    public Mode mode = Mode.Hard; public int? some = 3, nothing = null; public object boxed = 5L;
    public Vec at = new Vec { x = 1, y = 2.5f, z = -3 }; public Item item = new Item { Name = "axe" };
}

[Serializable] class Arrays {
    public byte[] bytes = { 1, 2, 255 }; public char[] chars = "aé😀".ToCharArray(); public decimal[] prices = { 1.5m, 2m };
    public string[] strings = { "a", null, null, "a" }; public object[] mixed = { 1, "b", null, Mode.Hard };
    public int[,] grid = { { 1, 2, 3 }, { 4, 5, 6 } }; public string[,] names = { { "a", null }, { null, "d" } };
    public int[][] jagged = { new[] { 1 }, null, new int[0] }; public int[,] empty = new int[5, 0];
    public Array offset = Array.CreateInstance(typeof(int), new[] { 2 }, new[] { 5 });
    public Array offsetGrid = Array.CreateInstance(typeof(bool), new[] { 1, 2 }, new[] { 5, 5 });
    public Vec[] points = { new Vec { x = 1 }, new Vec { y = 1 } };
    public Item[] slots = new Item[300], vast = new Item[5000000];
}

[Serializable] class Collections {
    public List<int> list = new List<int>(100) { 1, 2, 3 }, empty = new List<int>(), alsoEmpty = new List<int>();
    public List<Item> items = new List<Item>(1000000) { new Item { Name = "axe" } };
    public List<byte> bytes = new List<byte>(8) { 1, 2 }; public List<char> chars = new List<char>(8) { 'h', 'i' };
    public ArrayList loose = new ArrayList { 1, "a" }; public Bag bag = new Bag { 4 };
    public Dictionary<string, int> byName = new Dictionary<string, int> { { "gold", 5 }, { "gems", 0 } }, none = new Dictionary<string, int>();
    public Dictionary<Mode, List<string>> byMode = new Dictionary<Mode, List<string>> { { Mode.Hard, new List<string> { "x" } } };
    public Dictionary<Cell, bool> byCell = new Dictionary<Cell, bool> { { new Cell { x = 1, y = 2 }, true } };
    public Dictionary<string, int> byEssay = new Dictionary<string, int> { { new string('k', 300), 1 } };
    public Hashtable table = new Hashtable { { "k", 1.5 } }; public SortedList<int, string> sorted = new SortedList<int, string> { { 2, "b" }, { 1, "a" } };
    public HashSet<string> set = new HashSet<string> { "p", "q" }, noSet = new HashSet<string>(); public SortedSet<int> sortedSet = new SortedSet<int> { 2, 1 };
    public Stack<int> stack = new Stack<int>(new[] { 1, 2 }); public LinkedList<int> linked = new LinkedList<int>(new[] { 1, 2 });
    public Queue<int> queue = new Queue<int>(4);
    public Collections() {
        for (int i = 1; i <= 6; i++) { queue.Enqueue(i); if (queue.Count > 3) queue.Dequeue(); }
    }
}

[Serializable] class Graph { public Graph self; public object[] deep; public int[] large, again; public Item small, twice; public Link ring; }

[Serializable] class Sword : Item { public int damage; public List<string> runes = new List<string>(); public Vec tip; }
[Serializable] class Chest { public int[] coins = new int[20]; public string label = "oak"; }

[Serializable] class Play {
    public int gold = 10; public string name = "Ann", alias = "Ann", title = null; public string[] titles = { "Ann", "Bo" };
    public string essay = new string('e', 300), copy; public object boxed = Mode.Hard, twin, any = null; public int? lives = null;
    public List<Item> items = new List<Item> { new Item { Name = "axe" }, new Sword { Name = "Bo", damage = 3 }, new Item { Name = "axe" } };
    public Item held, spare = null; public List<Item> lost = new List<Item>(); public int[] scores = null;
    public List<Chest> chests = new List<Chest> { new Chest(), new Chest { label = "pine" } }; public Chest opened;
    public List<Vec> path = new List<Vec> { new Vec { x = 1 } }; public List<Mode> modes = new List<Mode> { Mode.Easy };
    public Dictionary<string, Item> worn = new Dictionary<string, Item>(); public Dictionary<int, float> odds = new Dictionary<int, float>();
    public Dictionary<string, int> loose = new Dictionary<string, int>(StringComparer.OrdinalIgnoreCase) { { "a", 1 } };
    public Dictionary<string, object> bag = new Dictionary<string, object> { { "f", 1.5f }, { "s", "x" } };
    public SortedList<string, int> ranks = new SortedList<string, int> { { "a", 1 }, { "b", 2 } };
    public MemoryStream stream = new MemoryStream(), inner = new MemoryStream(); public byte[] none = Array.Empty<byte>(), neither = Array.Empty<byte>();
    public Play() {
        copy = essay; twin = boxed; held = items[0]; opened = chests[1]; stream.Write(new byte[] { 1, 2, 3 }, 0, 3);
        new BinaryFormatter().Serialize(inner, new Item { Name = "deep" });
    }
}

static class Make {
    static void Write(string name, FormatterTypeStyle style, params object[] roots) {
        using (var file = File.Create(name))
            foreach (var root in roots) new BinaryFormatter { TypeFormat = style }.Serialize(file, root);
    }

    static void Main() {
        var always = FormatterTypeStyle.TypesAlways;
        var graph = new Graph { large = new int[20], small = new Item { Name = "axe" }, ring = new Link { n = 1 } };
        graph.self = graph; graph.again = graph.large; graph.twice = graph.small; graph.deep = new object[] { graph.large };
        graph.ring.next = new Link { n = 2, next = graph.ring };
        Write("primitives.bin", always, new Primitives());
        Write("arrays.bin", always, new Arrays());
        Write("collections.bin", always, new Collections());
        Write("play.bin", always, new Play());
        Write("graph.bin", always, graph);
        Write("streams.bin", always, 3, "two", new List<int> { 1 }, new DateTime(2024, 2, 29, 0, 0, 0, DateTimeKind.Utc), TimeSpan.FromSeconds(90));
        Write("untyped.bin", FormatterTypeStyle.TypesWhenNeeded, new Link { n = 1000 });
    }
}
