# With no argument, writes the fixtures beside it. With files, loads each as a game would and prints it on a line,
# with a tab between its fields.
class Actor
  def initialize(name, hp) = (@name, @hp, @speed, @skills = name, hp, 1.5, [1, 2])
  def inspect = "Actor(#{instance_variables.map { "#{_1}=#{instance_variable_get(_1).inspect}" }.join(" ")})"
end

# Like the classes of RPG Maker that are written in C.
class Dumped
  def initialize(*numbers) = @numbers = numbers
  def _dump(_) = @numbers.pack(self.class::LAYOUT)
  def self._load(data) = new(*data.unpack(self::LAYOUT))
  def inspect = "#{self.class}#{@numbers}"
end
class Color < Dumped; LAYOUT = "E4"; end
class Rect < Dumped; LAYOUT = "l<4"; end
class Table < Dumped; LAYOUT = "l<5s<*"; end
class Blob < Dumped; LAYOUT = "C*"; end
class Bag < Array; end
module Cursed; end
Point = Struct.new(:x, :y)

def play
  ann, bo, name = Actor.new("Ann", 10), Actor.new("Bo", 20), "Ann"
  {
    gold: 5, rate: 1.5, same: 1.5, name: name, alias: name, mode: :easy, also: :easy, on: true, none: nil,
    ascii: 12.to_s, sjis: "日本".encode("Shift_JIS"), again: "語".encode("Shift_JIS"), raw: "\xff\0".b, big: 2**70,
    time: Time.utc(2020, 1, 2), list: ["a", name, nil], party: [ann, bo, Actor.new("Cy", 30)], leader: bo,
    switches: { [1, 2, "A"] => true }, items: { 1 => 3 }, empty: {}, counts: Hash.new(0).update(a: 1),
    tone: Color.new(1, 2, 3, 255), area: Rect.new(0, 1, 2, 3), map: Table.new(1, 2, 1, 1, 2, 7, -8), blob: Blob.new(9),
    point: Point.new(1, 2), bag: Bag[1], last: name
  }
end

def kinds
  ring = []
  ring << ring
  [
    0, 122, 123, -123, -124, 256, -257, 2**30 - 1, -2**30, 2**30, -2**64, 0.1, 1e100, -0.0, 1 / 0.0, "é", :é, /a/i,
    1..2, Actor, Cursed, Rational(1, 3), Object.new.extend(Cursed), { Point.new(1, 2) => 1 }, ring,
    "x".encode("UTF-16LE"), "tagged".tap { _1.instance_variable_set(:@a, 1) }
  ]
end

if ARGV.empty?
  File.binwrite("#{__dir__}/play.bin", Marshal.dump(play))
  File.binwrite("#{__dir__}/kinds.bin", Marshal.dump(kinds))
  File.binwrite("#{__dir__}/streams.bin", [{ title: "One" }, 7, %w[a b]].map { Marshal.dump(_1) }.join)
end

Encoding.default_external = "UTF-8"
ARGV.each do |path|
  File.open(path, "rb") do |file|
    save = Marshal.load(file)
    save[:rest] = [*save[:rest], Marshal.load(file)] until file.eof?
    save[:leads] = save[:party].index { _1.equal?(save[:leader]) } if save[:party]
    show = ->(v) { v.is_a?(String) ? "#{v.encoding}:#{(v.encoding.name == "Shift_JIS" ? v.encode("UTF-8") : v).inspect}" : v.inspect }
    $stdout.binmode.puts save.map { |key, value| "#{key}=#{show[value]}" }.join("\t")
  end
end
