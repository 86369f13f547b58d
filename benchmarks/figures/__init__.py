"""The handouts' figures. Each module here has `FIGURES`: for a file's path, the function that draws it."""
