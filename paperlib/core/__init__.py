"""What every other subpackage may use: arrays, devices, files and the training loop."""
