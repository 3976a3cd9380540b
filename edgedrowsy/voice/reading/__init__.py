"""The errors that recognisers make on read speech."""
