"""The length in tokens of each document of a data set, such as each row of a JSON Lines file."""
