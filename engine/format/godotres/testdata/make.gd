# Writes save.res here: godot3-server -s make.gd
extends SceneTree

func _init():
	var item = Gradient.new()
	item.resource_name = "sword"
	var save = Resource.new()
	save.set_meta("gold", 5)
	save.set_meta("bag", [item, item, null])
	save.set_meta("path", NodePath("/a/b:c"))
	ResourceSaver.save("save.res", save)
	quit()
