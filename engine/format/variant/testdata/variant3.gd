# Writes variant3.save, variant3-several.save and ini-godot3.cfg here: godot3-server -s variant3.gd
extends SceneTree

func _init():
	var values = {
		"nil": null, "yes": true, "int": -7, "id": 9007199254740993, "half": 0.5, "tenth": 0.1,
		"text": "Zoë says \"hi\"\\\nbye", "v2": Vector2(1.5, -2), "rect": Rect2(1, 2, 3, 4), "v3": Vector3(1, 2, 3),
		"t2": Transform2D(Vector2(1, 2), Vector2(3, 4), Vector2(5, 6)), "plane": Plane(1, 2, 3, 4),
		"quat": Quat(1, 2, 3, 4), "box": AABB(Vector3(1, 2, 3), Vector3(4, 5, 6)),
		"basis": Basis(Vector3(1, 2, 3), Vector3(4, 5, 6), Vector3(7, 8, 9)),
		"t3": Transform(Vector3(1, 2, 3), Vector3(4, 5, 6), Vector3(7, 8, 9), Vector3(10, 11, 12)),
		"color": Color(1, 0.5, 0.25, 1), "path": NodePath("/root/Main:position:x"),
		"map": {1: "one", Vector2(1, 2): [{}, []]}, "bytes": PoolByteArray([1, 2, 255]), "ints": PoolIntArray([1, -2]),
		"reals": PoolRealArray([0.25]), "names": PoolStringArray(["a", "four"]),
		"v2s": PoolVector2Array([Vector2(1, 2), Vector2(3, 4)]), "v3s": PoolVector3Array([Vector3(1, 2, 3)]),
		"colors": PoolColorArray([Color(0, 0, 0, 1)]), "object": Reference.new(),
	}
	var file = File.new()
	file.open("variant3.save", File.WRITE)
	file.store_var(values, true)
	file.close()

	file.open("variant3-several.save", File.WRITE)
	for value in [3, "Ada", {"hp": INF}, RID(), Reference.new()]:
		file.store_var(value)
	file.close()

	var config = ConfigFile.new()
	for key in values:
		config.set_value("all", key, values[key])
	config.set_value("odd one", "a key", [INF, -INF, NAN])
	config.save("ini-godot3.cfg")
	quit()
