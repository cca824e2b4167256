-- Writes $SAVE, or checks it after the edits of edit_test.go, as $STEP says. Under LÖVE the save is deflated.
local function pack(value)
  if type(value) ~= "table" then
    return type(value) == "string" and ("%q"):format(value) or tostring(value)
  end
  local text = "{"
  for key, child in pairs(value) do
    text = text .. "[" .. pack(key) .. "]=" .. pack(child) .. ","
  end
  return text .. "}"
end

local function write()
  local data = "return " .. pack({gold = 4, name = "Bo\n", cards = {"a", "b", "c"}})
  local file = assert(io.open(os.getenv("SAVE"), "wb"))
  file:write(love and love.data.compress("string", "deflate", data, 1) or data)
  file:close()
end

local function check()
  local data = assert(io.open(os.getenv("SAVE"), "rb")):read("*a")
  local save = assert(load(love and love.data.decompress("string", "deflate", data) or data))()
  assert(save.gold == 999 and save.extra.a[1] == 1.5)
  assert(save.name == "\"]]'\\\r\n\0001é..os.exit(3)")
  assert(table.concat(save.cards, " ") == "b new c")
  print("as edited")
end

local done, why = pcall(os.getenv("STEP") == "write" and write or check)
if not done then
  print(why)
end
os.exit(done and 0 or 1)
