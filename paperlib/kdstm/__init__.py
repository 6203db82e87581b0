"""KDSTM: a von Mises-Fisher topic model that learns classes from a few labels."""
