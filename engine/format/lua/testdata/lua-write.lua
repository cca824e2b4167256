-- lua5.4 lua-write.lua > lua-5.4.txt; luajit lua-write.lua > lua-jit.txt
local bytes = {}
for i = 0, 255 do bytes[#bytes + 1] = string.char(i) end
local values = { table.concat(bytes), 'Zoë says "hi"\\\r\n\0001' }
if math.mininteger then -- before Lua 5.3, %q takes only strings
  for _, v in ipairs { 1.5, -0.1, math.maxinteger, math.mininteger, 1 / 0, -1 / 0, 0 / 0, true } do values[#values + 1] = v end
end
io.write("return {\n")
for i = #values, 1, -1 do io.write(string.format("[%d]=%q,\n", i, values[i])) end
io.write("}")
