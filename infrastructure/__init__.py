"""What every homework stands on: environments, storage, the training loop, logging and the command line."""
