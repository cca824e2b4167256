function love.conf(t)
  for name in pairs(t.modules) do
    t.modules[name] = name == "data"
  end
end
