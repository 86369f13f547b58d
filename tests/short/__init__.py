"""Each module here has `SHORT`: settings that cut one homework's presets down to a few steps."""
