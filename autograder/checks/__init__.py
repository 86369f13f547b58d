"""The probes, a package for each homework. They make inputs and call the exercises, and compute no answer."""
