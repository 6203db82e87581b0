"""The methods that ours and the papers' are compared with."""
