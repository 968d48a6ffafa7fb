"""Named commands, by topic. Menus, keys, the palette, `render --do`, `ctl` and tests all run these."""
