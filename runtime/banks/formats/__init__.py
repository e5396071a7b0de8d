"""A reader for each format. Each gives `Record`s, whose cells are still as the file has them."""
