"""UNREAL's three auxiliary tasks, and the replay that feeds them."""
